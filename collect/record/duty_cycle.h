/*
 * A running timer is stopped and started at each context switch of its thread. While the workload
 * switches often, the steady clocks rest, and a fast one takes as many ticks in short windows.
 */
#pragma once

#include "collect/record/sampler.h"

enum {
	SWITCH_PROBE_THREADS = 16
};

struct duty_cycle {
	const struct host *host;
	struct sampler *sampler;
	uint32_t steady_index, window_index; /* of the plan's events */
	uint64_t factor;                     /* of the fast clock's rate; 0 if there is none */
	/* Threads that had ticks since the last review, and what all had used at their latest. */
	struct ticked_thread {
		int32_t pid, tid;
	} ticked[SWITCH_PROBE_THREADS];
	size_t ticked_count;
	struct map cpu_ns_by_tid, switches_by_tid;
	double switches, cpu_ns; /* of late */
	uint64_t reviewed_ns;
	bool in_windows;
	bool ending;            /* the steady clocks take over at paid_until_ns */
	uint64_t paid_until_ns; /* the windows so far stand for the time up to here */
	uint64_t next_ns, windows;
	bool too_many_events; /* so the clocks ran on, at the workload's expense */
};

/* Observes the records of OUTPUT, so CYCLE must not move. */
void duty_cycle_start(struct duty_cycle *cycle, const struct plan *plan, struct sampler *sampler,
                      struct output *output);
void duty_cycle_free(struct duty_cycle *cycle);

/* Call in each round but those of a burst. A window that is due takes a few milliseconds. */
void duty_cycle_step(struct duty_cycle *cycle);

/* Says if the clocks had to run on although the workload switched often. */
void duty_cycle_note(const struct duty_cycle *cycle, string_list *notes);

/* How long the next step may wait. */
uint64_t duty_cycle_wait_ns(const struct duty_cycle *cycle);
