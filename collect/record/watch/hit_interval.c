#include "collect/record/watch/hit_interval.h"

#include "c2cdb/memory.h"

enum {
	/* The recorder may have the writer's CPU for this long after it has armed the watchpoints.
	 */
	RESUME_NS = 200000,
	FIRST_COST_PAUSE_NS = 15000000,
};

static int value_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

uint64_t hit_interval_quartile(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), value_compare);
	return values[count / 4];
}

void watch_timing_add_cost(struct watch_timing *timing, uint64_t cost_ns, uint64_t now_ns)
{
	/* The margin is for a thread on a busier core, which also has its samples written. */
	timing->hit_cost_ns = MINIMUM(timing->hit_cost_ns ?: UINT64_MAX, cost_ns * 7 / 4);
	timing->cost_pause_ns = 4 * timing->cost_pause_ns ?: FIRST_COST_PAUSE_NS;
	timing->cost_due_ns = now_ns + timing->cost_pause_ns;
}

static uint64_t time_since(uint64_t time_ns, uint64_t start_ns)
{
	return time_ns - MINIMUM(time_ns, start_ns);
}

uint64_t hit_interval_estimate(const struct watch_timing *timing, const struct timed_hit *hits,
                               size_t count, uint64_t address)
{
	uint64_t gaps_ns[HITS_PER_WORD], since_ns = 0, waited_ns = 0;
	size_t writes = 0, gap_count = 0;
	for (const struct timed_hit *hit = hits; hit < hits + count && writes < HITS_PER_WORD;
	     hit++) {
		if (hit->address == address) {
			uint64_t resumed_ns = timing->armed_ns[writes / HITS_PER_LOOK] + RESUME_NS;
			if (writes++ % HITS_PER_LOOK)
				gaps_ns[gap_count++] = time_since(hit->time_ns, since_ns);
			else
				waited_ns += time_since(hit->time_ns, resumed_ns);
			since_ns = hit->time_ns;
		}
		since_ns += timing->hit_cost_ns;
	}
	if (writes < HITS_PER_WORD)
		return WATCH_LOOKS * WATCH_LOOK_NS / MAXIMUM(writes, 1);
	return MAXIMUM(waited_ns / writes + hit_interval_quartile(gaps_ns, gap_count), 1);
}
