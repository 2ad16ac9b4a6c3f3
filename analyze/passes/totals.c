/* Every counter, for the whole recording and for its shared lines. */
#include "analyze/passes/cells.h"

enum operation {
	ANY,
	LOADS,
	STORES,
	NEITHER
};

#define LEVEL(name) (1U << LEVEL_##name)
#define HITM (LEVEL(LOCAL_HITM) | LEVEL(REMOTE_HITM))
#define BEYOND_LLC                                                                                 \
	(LEVEL(REMOTE_HITM) | LEVEL(REMOTE_CACHE) | LEVEL(LOCAL_DRAM) | LEVEL(REMOTE_DRAM) |       \
	 LEVEL(CXL_PMEM))

/* It counts the samples that meet all of its conditions. */
static const struct counter {
	const char *name;
	enum operation operation;
	uint32_t levels, flags; /* any of these, if there are some */
	bool no_address, missed_l1;
} counters[] = {
	{"samples", .operation = ANY},
	{"no_memory_access", .operation = NEITHER},
	{"locked", .flags = FLAG_LOCKED},
	{"blocked_by_data", .flags = FLAG_BLOCKED_DATA},
	{"blocked_by_address", .flags = FLAG_BLOCKED_ADDRESS},
	{"tlb_miss", .flags = FLAG_TLB_MISS | FLAG_TLB_WALK},
	{"loads", .operation = LOADS},
	{"loads_no_address", LOADS, .no_address = true},
	{"loads_uncached", LOADS, .flags = FLAG_UNCACHED},
	{"loads_l1", LOADS, .levels = LEVEL(L1)},
	{"loads_lfb", LOADS, .levels = LEVEL(LFB)},
	{"loads_l2", LOADS, .levels = LEVEL(L2)},
	{"loads_l3", LOADS, .levels = LEVEL(L3)},
	{"loads_local_hitm", LOADS, .levels = LEVEL(LOCAL_HITM)},
	{"loads_remote_hitm", LOADS, .levels = LEVEL(REMOTE_HITM)},
	{"loads_peer", LOADS, .levels = LEVEL(PEER)},
	{"loads_remote_cache", LOADS, .levels = LEVEL(REMOTE_CACHE)},
	{"loads_local_dram", LOADS, .levels = LEVEL(LOCAL_DRAM)},
	{"loads_remote_dram", LOADS, .levels = LEVEL(REMOTE_DRAM)},
	{"loads_cxl_pmem", LOADS, .levels = LEVEL(CXL_PMEM)},
	{"loads_io", LOADS, .levels = LEVEL(IO)},
	{"loads_unknown", LOADS, .levels = LEVEL(UNKNOWN) | LEVEL(NONE)},
	{"loads_llc_miss", LOADS, .levels = BEYOND_LLC},
	{"loads_remote_peer", LOADS, .levels = LEVEL(PEER), .flags = FLAG_REMOTE},
	{"loads_cross_complex", LOADS, .flags = FLAG_CROSS_COMPLEX},
	{"stores", .operation = STORES},
	{"stores_no_address", STORES, .no_address = true},
	{"stores_uncached", STORES, .flags = FLAG_UNCACHED},
	{"stores_l1_hit", STORES, .levels = LEVEL(L1)},
	{"stores_l1_miss", STORES, .levels = ~0U, .missed_l1 = true},
	{"stores_hitm", STORES, .levels = HITM},
};

static bool counter_takes(const struct counter *counter, const struct census_class *class)
{
	enum operation operation =
		access_counts_as_load(class->kind, class->op, class->flags)    ? LOADS
		: access_counts_as_store(class->kind, class->op, class->flags) ? STORES
									       : NEITHER;
	return (class->kind == KIND_HARDWARE || class->kind == KIND_TICK) &&
	       (counter->operation == ANY || counter->operation == operation) &&
	       (!counter->levels || counter->levels & 1U << class->level) &&
	       (!counter->flags || counter->flags & class->flags) &&
	       (!counter->no_address || !class->has_address) &&
	       (!counter->missed_l1 || access_missed_l1(class->level, class->flags));
}

static uint64_t counter_sum(const struct counter *counter, const struct census *census)
{
	uint64_t sum = 0;
	vector_for_each(row, &census->rows)
		sum += counter_takes(counter, &row->class) ? row->count : 0;
	return sum;
}

struct line_counts {
	uint32_t last_line;
	const struct analysis *analysis;
	struct map shared_ids;
	struct census shared;
	uint64_t lines, unmapped, shared_unmapped;
};

static void *totals_start(const struct analysis *analysis)
{
	struct line_counts *counts = memory_zeroed(1, sizeof(*counts));
	counts->analysis = analysis;
	vector_for_each(line, &analysis->lines)
		if ((*line)->stored.summary.shared)
			map_entry(&counts->shared_ids, (*line)->stored.id)->value = true;
	return counts;
}

static void run_count(void *context, const struct line_run *run)
{
	struct line_counts *counts = context;
	if (run->line_id == LINE_NONE)
		return;
	counts->lines += run->line_id != counts->last_line;
	counts->last_line = run->line_id;
	bool shared = map_get(&counts->shared_ids, run->line_id);
	for (size_t i = 0; i < run->count; i++) {
		bool unmapped =
			!run->mapping && !run->kernel && access_is_counted(&run->accesses[i]);
		counts->unmapped += unmapped;
		counts->shared_unmapped += unmapped && shared;
		if (shared)
			census_add(&counts->shared, &run->accesses[i], true);
	}
}

static const struct column columns[] = {
	COLUMN("counter"),
	COLUMN("recording", "whole recording"),
	COLUMN("shared_lines", "shared lines"),
	COLUMN("llc_miss_percent", "of LLC misses", COLUMN_SPARSE),
};

static struct table *totals_finish(void *state)
{
	AUTO_FREE struct line_counts *counts = state;
	const struct analysis *analysis = counts->analysis;
	uint64_t llc_misses = counter_sum(
		&(struct counter){.operation = LOADS, .levels = BEYOND_LLC}, &analysis->census);
	struct table *table = table_new(columns);
	table_add(table, cell_text("cachelines"), cell_count(counts->lines),
	          cell_count(counts->shared_ids.count));
	for (const struct counter *counter = counters; counter < counters + ARRAY_COUNT(counters);
	     counter++) {
		if ((counter->levels || counter->flags) && !analysis->totals.has_levels)
			continue;
		uint64_t count = counter_sum(counter, &analysis->census);
		bool beyond_llc = counter->levels && !(counter->levels & ~BEYOND_LLC);
		table_add(table, cell_text(counter->name), cell_count(count),
		          cell_count(counter_sum(counter, &counts->shared)),
		          cell_if(beyond_llc, cell_share(count, llc_misses)));
	}
	table_add(table, cell_text("address_in_no_mapping"), cell_count(counts->unmapped),
	          cell_count(counts->shared_unmapped));
	map_free(&counts->shared_ids);
	census_free(&counts->shared);
	return table;
}

const struct pass totals_pass = {"totals", "Totals",
                                 .survey = {totals_start, run_count, .finish = totals_finish}};
