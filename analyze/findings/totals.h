/* The whole that counts and costs are shares of. */
#pragma once

#include "c2cdb/census.h"

/* Sums of the census; only hardware samples and ticks count. */
struct totals {
	uint64_t samples, with_address, loads, stores;
	uint64_t load_levels[LEVEL_COUNT];
	uint64_t watch_hits; /* which are no samples */
	uint64_t costed;     /* samples that carry a cost */
	double cost;
	double kernel_cost,
		lock_wait_cost;   /* of ticks in the kernel, and in its locks' slow paths */
	double unplaced_cost;     /* of ticks at an access whose address was not recovered */
	double greatest_discount; /* the largest share of a tick that trials took off */
	bool has_levels;          /* if not, HITM and level counts were not measured */
};

struct totals totals_sum(const struct census *census);

/* COST as a share of the whole; NAN when too few samples carry a cost. */
double totals_cost_percent(const struct totals *totals, double cost);
