/*
 * Measures what contention for counters costs. A counter tells how fast its thread works: first
 * in a solo, while breakpoints hold its rivals back for a moment, then over a span among them.
 */
#pragma once

#include "collect/host/host.h"
#include "collect/record/trial/log.h"
#include "collect/record/watch/hit_interval.h"

/* Set the first four members and log.tick_ns, and the rest to zero. Stalls are added to log. */
struct trials {
	const struct host *host;
	const struct perf_event_attr *hit_attr; /* from watch_hit_attr; NULL for no trials */
	struct watch_timing *timing;            /* for the cost of a hit, which bursts need too */
	uint64_t span_start_ns;
	struct trial_log log;
	struct trial_group group;       /* of the current span; it may be empty */
	int clocks[TRIAL_THREAD_LIMIT]; /* count the players' CPU time */
	unsigned looks_left; /* for a soloist that is on a CPU; 0 once the solo is over */
	size_t measured;
	struct trial_readings readings;
	bool pace_changed;       /* so the readings of the span are final */
	struct map last_solo_ns; /* by thread id */
	uint64_t due_ns;
	unsigned solos;
};

/*
 * Call between watchpoint bursts, when the log has all stalls up to now. If it starts a trial, it
 * takes about a millisecond, and adds that time to SIDE's bursts. Returns how long the next call
 * may wait.
 */
uint64_t trials_step(struct trials *trials, struct side_file *side);

/* Releases everything, and gives SIDE its discounts. */
void trials_finish(struct trials *trials, struct side_file *side);
