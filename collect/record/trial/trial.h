/*
 * Measures what contention costs. A counter, or else a profile, tells how fast a thread works:
 * first alone (a solo run), while breakpoints hold its rivals back for a moment, then over a span
 * among them.
 */
#pragma once

#include "collect/record/live/live_resolver.h"
#include "collect/record/trial/profile.h"
#include "collect/record/trial/savings.h"
#include "collect/record/trial/selection.h"
#include "collect/record/watch/hit_interval.h"

struct trials {
	const struct host *host;
	struct live_resolver *resolver;
	struct perf_event_attr hit_attr;
	struct watch_timing *timing;
	uint64_t span_start_ns;
	struct stall_log log;
	struct trial_turns turns;
	struct trial_savings savings;
	struct trial_group group;       /* of the current span; it may be empty */
	int clocks[TRIAL_THREAD_LIMIT]; /* count the members' CPU time */
	unsigned looks_left; /* for a measured thread that is on a CPU; 0 once the solo is over */
	size_t measured;
	struct trial_readings readings;
	struct solo_profile profile;
	bool rate_changed;           /* so the readings of the span are final */
	struct map last_measured_ns; /* by thread id */
	uint64_t due_ns;
	unsigned solos;
};

/*
 * Observes the samples of RESOLVER, so TRIALS must not move. TIMING keeps the cost of a hit, which
 * is measured with HIT_ATTR, from watch_hit_attr.
 */
void trials_start(struct trials *trials, const struct host *host, struct live_resolver *resolver,
                  struct perf_event_attr hit_attr, struct watch_timing *timing);

/*
 * Call between watchpoint bursts, when the log has all stalls up to now. If it starts a trial, it
 * takes about a millisecond, and adds that time to SIDE's bursts. Returns how long the next call
 * may wait.
 */
uint64_t trials_step(struct trials *trials, struct side_file *side);

/* Releases everything, and gives SIDE its discounts. */
void trials_finish(struct trials *trials, struct side_file *side);
