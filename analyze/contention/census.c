#include "c2cdb/census.h"

static void latency_count(struct census *census, const struct access *access)
{
	bool store = access->flags & FLAG_SAMPLED_STORE;
	uint64_t key = (uint64_t)access->latency << 16 | (uint64_t)access->level << 1 | store;
	struct map_entry *entry = map_entry(&census->latency_numbers, key);
	if (!entry->value) {
		vector_push(&census->latencies, {access->latency, access->level, store, 0});
		entry->value = census->latencies.count;
	}
	census->latencies.items[entry->value - 1].count++;
}

void census_add(struct census *census, const struct access *access, bool has_address)
{
	uint64_t key = (uint64_t)access->flags << 32 | (uint64_t)access->kind << 24 |
	               (uint64_t)access->op << 16 | (uint64_t)access->level << 8 | has_address;
	struct map_entry *entry = map_entry(&census->row_numbers, key);
	if (!entry->value) {
		vector_add(&census->rows)->class = (struct census_class){
			access->flags, access->kind, access->op, access->level, has_address};
		entry->value = census->rows.count;
	}
	struct census_row *row = &census->rows.items[entry->value - 1];
	double cost = access_cost(access);
	row->count++;
	row->costed += cost > 0;
	row->cost += cost;
	if (access->latency)
		latency_count(census, access);
}

void census_free(struct census *census)
{
	vector_free(&census->rows);
	vector_free(&census->latencies);
	map_free(&census->row_numbers);
	map_free(&census->latency_numbers);
}
