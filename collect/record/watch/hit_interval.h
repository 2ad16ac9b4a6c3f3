/* How often a thread writes a word when nothing watches it, from the times of its hits. No I/O. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * A burst looks at its words twice. A flurry of writes has gaps as short as a steady writer's, but
 * is hardly ever under way at the start of both looks.
 */
enum {
	WATCH_LOOKS = 2,
	WATCH_LOOK_NS = 1000000,
	HITS_PER_LOOK = 5, /* for each word and thread */
	HITS_PER_WORD = WATCH_LOOKS * HITS_PER_LOOK,
};

struct watch_timing {
	uint64_t armed_ns[WATCH_LOOKS];
	uint64_t hit_cost_ns;                /* for how long a hit holds its thread up */
	uint64_t cost_due_ns, cost_pause_ns; /* of its next measurement */
};

struct timed_hit {
	uint64_t time_ns, address;
};

/*
 * A busy host can treble the cost of a hit on one CPU for a while, and a cost that is too high
 * makes a slow writer look busy. So it is measured again, ever more seldom, and the least counts.
 */
void watch_timing_add_cost(struct watch_timing *timing, uint64_t cost_ns, uint64_t now_ns);

/* The nanoseconds between writes to ADDRESS, at least 1. HITS are one thread's, in time order. */
uint64_t hit_interval_estimate(const struct watch_timing *timing, const struct timed_hit *hits,
                               size_t count, uint64_t address);

/* The lower quartile, since interruptions only ever add time. Sorts them; COUNT is not 0. */
uint64_t hit_interval_quartile(uint64_t *values, size_t count);
