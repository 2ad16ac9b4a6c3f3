#include "analyze/contention/usage.h"

#include <math.h>

static uint64_t usage_key(uint32_t party, size_t range)
{
	return (uint64_t)party * PAGE_BYTES + range;
}

static struct party_usage *entry_for(struct usage_table *table, uint32_t party, size_t range)
{
	struct map_entry *number = map_entry(&table->numbers, usage_key(party, range));
	if (!number->value) {
		struct party_total *total = &table->parties.items[party];
		vector_push(&table->entries, {.range = (uint32_t)range, .next = total->first});
		number->value = total->first = (uint32_t)table->entries.count;
	}
	return &table->entries.items[number->value - 1];
}

/* A sample counts once for a range, however many of its sightings lie there. */
static void sample_add(struct party_usage *entry, const struct weighted_access *access, bool writes)
{
	entry->store_uses += access->store_use;
	entry->samples += entry->used_in != access->visit + 1;
	entry->usage.uses += !(access->store_use > 0) && entry->used_in != access->visit + 1;
	entry->used_in = access->visit + 1;
	if (writes) {
		entry->usage.writes += entry->written_in != access->visit + 1;
		entry->written_in = access->visit + 1;
	}
}

static void access_add(struct usage_table *table, const struct weighted_access *access,
                       const range_list *ranges)
{
	struct party_total *party = &table->parties.items[access->party];
	if (access->sampled && party->last_visit != access->visit + 1) {
		party->last_visit = access->visit + 1;
		party->visits++;
		table->visits++;
	}
	access_for_each_range(range, access)
	{
		struct party_usage *entry = entry_for(table, access->party, range);
		entry->usage.pace += access->pace;
		entry->usage.wait +=
			(double)access->wait / (access->end_range - access->first_range);
		/* Whoever touches a lock goes on to write it. */
		if (access->sampled)
			sample_add(entry, access, access->writes || ranges->items[range].is_lock);
	}
}

void usage_table_fill(struct usage_table *table, const weighted_accesses *accesses,
                      const range_list *ranges, size_t party_count)
{
	table->entries.count = table->parties.count = table->ranges.count = table->visits = 0;
	map_free(&table->numbers);
	while (table->parties.count < party_count)
		vector_add(&table->parties);
	while (table->ranges.count < ranges->count)
		vector_add(&table->ranges);
	vector_for_each(access, accesses)
		access_add(table, access, ranges);
	vector_for_each(entry, &table->entries) {
		struct range_total *total = &table->ranges.items[entry->range];
		/* An update is one use, though both its load and its store can be sampled. */
		entry->usage.uses = fmax(entry->usage.uses, entry->store_uses);
		total->usage.uses += entry->usage.uses;
		total->usage.writes += entry->usage.writes;
		total->usage.pace += entry->usage.pace;
		total->usage.wait += entry->usage.wait;
		total->samples += entry->samples;
		total->writers += entry->usage.writes > 0 || entry->usage.pace > 0;
	}
}

void usage_table_free(struct usage_table *table)
{
	vector_free(&table->entries);
	vector_free(&table->parties);
	vector_free(&table->ranges);
	map_free(&table->numbers);
}

struct party_usage *usage_table_find(const struct usage_table *table, uint32_t party, size_t range)
{
	return usage_table_entry(table, map_get(&table->numbers, usage_key(party, range)));
}

struct usage usage_table_get(const struct usage_table *table, uint32_t party, size_t range)
{
	const struct party_usage *entry = usage_table_find(table, party, range);
	return entry ? entry->usage : (struct usage){0};
}
