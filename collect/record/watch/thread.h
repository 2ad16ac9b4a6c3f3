/* The watchpoints of one thread during a burst, and the hits that they take. */
#pragma once

#include "collect/host/ring.h"
#include "collect/record/watch/choice.h"
#include "collect/record/watch/hit_interval.h"

enum {
	THREAD_HIT_LIMIT = WATCH_SLOTS * HITS_PER_WORD
};

/* A sample of watch_hit_attr. */
struct watch_hit {
	struct perf_event_header header;
	uint64_t identifier, ip, pid_and_tid, time_ns, address, cpu, period;
	uint64_t abi, registers[32];
};

/* Set tid and addresses, and the rest to zero. */
struct watched_thread {
	int tid;
	uint64_t addresses[WATCH_SLOTS]; /* 0 for a slot that is not used */
	int events[WATCH_SLOTS];
	size_t event_count;
	struct ring ring;
	struct watch_hit hits[THREAD_HIT_LIMIT];
	struct timed_hit hit_times[THREAD_HIT_LIMIT];
	size_t hit_count;
};

/* A write watchpoint that samples the registers and the time as CLOCK does. It lacks an address. */
struct perf_event_attr watch_hit_attr(const struct perf_event_attr *clock);

/*
 * For how long a hit holds a thread up, with a margin; 0 if watchpoints are refused. It is measured
 * on two CPUs when that is due, and kept in TIMING.
 */
uint64_t watch_hit_cost_ns(struct watch_timing *timing, const struct host *host,
                           struct perf_event_attr attr);

/* Opens as many of its watchpoints as it can. Returns the errno that stopped it, or 0. */
int watched_thread_open(struct watched_thread *thread, const struct host *host,
                        struct perf_event_attr attr);

/* Lets each watchpoint take HITS_PER_LOOK hits. Some kernels allow that once for each opening. */
void watched_thread_arm(const struct watched_thread *thread, const struct host *host);

/* Adds the new hits to the thread's, and closes the watchpoints. */
void watched_thread_close(struct watched_thread *thread);
