/* How much each party uses each range of a line. */
#pragma once

#include "analyze/contention/ranges.h"

struct usage {
	double uses, writes; /* samples that show it */
	double pace;         /* how often watchpoints saw it written */
	double wait;
};

struct party_usage {
	struct usage usage;
	double store_uses;
	double lasting; /* the share of its wait that would stay, once the verdict has found it */
	uint32_t samples;
	uint32_t range;
	uint32_t next;                /* of the same party, counted from 1; 0 ends the list */
	uint32_t used_in, written_in; /* the last visit that was counted, plus 1 */
};

struct party_total {
	uint32_t first; /* of its list, as in party_usage.next */
	uint32_t visits, last_visit;
};

struct range_total {
	struct usage usage;
	uint32_t samples, writers;
};

/* All zeroes is an empty one; it keeps its memory from one use to the next. */
struct usage_table {
	VECTOR(struct party_usage) entries;
	VECTOR(struct party_total) parties;
	VECTOR(struct range_total) ranges;
	struct map numbers; /* of entries, by party and range */
	uint32_t visits;    /* the sampled ones */
};

void usage_table_fill(struct usage_table *table, const weighted_accesses *accesses,
                      const range_list *ranges, size_t party_count);
void usage_table_free(struct usage_table *table);

/* NULL if the party does not use the range. */
struct party_usage *usage_table_find(const struct usage_table *table, uint32_t party, size_t range);

/* All zeroes in that case. */
struct usage usage_table_get(const struct usage_table *table, uint32_t party, size_t range);

#define party_for_each_usage(entry, table, party)                                                  \
	for (struct party_usage * (entry) =                                                        \
	             usage_table_entry(table, (table)->parties.items[party].first);                \
	     (entry); (entry) = usage_table_entry(table, (entry)->next))

static inline struct party_usage *usage_table_entry(const struct usage_table *table,
                                                    uint64_t number)
{
	return number ? &table->entries.items[number - 1] : NULL;
}
