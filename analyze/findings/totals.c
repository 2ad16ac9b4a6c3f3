#include "analyze/findings/totals.h"

#include <math.h>

#include "analyze/findings/access_groups.h"

enum {
	/* Below this many samples with a cost, a share of it is mostly chance. */
	ENOUGH_COSTED_SAMPLES = 100
};

struct totals totals_sum(const struct census *census)
{
	struct totals totals = {0};
	vector_for_each(row, &census->rows) {
		const struct census_class *class = &row->class;
		totals.greatest_discount =
			fmax(totals.greatest_discount, 1 - flags_kept_share(class->flags));
		totals.watch_hits += class->kind == KIND_WATCH ? row->count : 0;
		if (class->kind != KIND_HARDWARE && class->kind != KIND_TICK)
			continue;
		totals.samples += row->count;
		totals.has_levels |= class->level != LEVEL_NONE;
		totals.with_address += class->has_address ? row->count : 0;
		totals.costed += row->costed;
		totals.cost += row->cost;
		if (class->kind == KIND_TICK && class->op && !class->has_address)
			totals.unplaced_cost += row->cost;
		if (class->flags & FLAG_IN_KERNEL) {
			totals.kernel_cost += row->cost;
			totals.lock_wait_cost += class->flags & FLAG_LOCK_WAIT ? row->cost : 0;
		}
		if (access_counts_as_store(class->kind, class->op, class->flags))
			totals.stores += row->count;
		if (!access_counts_as_load(class->kind, class->op, class->flags))
			continue;
		totals.loads += row->count;
		totals.load_levels[class->level < LEVEL_COUNT ? class->level : LEVEL_UNKNOWN] +=
			row->count;
	}
	return totals;
}

double totals_cost_percent(const struct totals *totals, double cost)
{
	if (totals->costed < ENOUGH_COSTED_SAMPLES || !(totals->cost > 0))
		return NAN;
	return 100 * cost / totals->cost;
}
