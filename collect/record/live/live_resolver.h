/*
 * Follows a recording as it is made: its tasks, which threads run, and the accesses of its samples.
 * There is one for each recording, whatever its source.
 */
#pragma once

#include "collect/access/accesses.h"
#include "collect/record/live/live_tasks.h"
#include "collect/record/live/steady_pointers.h"

struct live_sample {
	const struct perf_record *record;
	const struct thread *thread;
	bool is_tick;                           /* of a clock */
	const struct sample_accesses *accesses; /* NULL if finding them was not worth the time */
};

/* Sees samples in the order of the rings. Counts that should fade are halved at end_epoch. */
struct live_observer {
	void (*observe)(void *context, const struct live_sample *sample);
	void (*end_epoch)(void *context); /* may be NULL */
	void *context;
};

struct live_resolver {
	struct live_tasks live;
	struct recorded_events events;
	struct access_path path;
	struct pointer_log pointers;
	VECTOR(struct live_observer) observers;
	/* Set it to have the accesses of samples that cannot show sharing too. */
	bool resolves_all;
	uint64_t round_ticks, tick_stride;
	uint64_t epoch_start_ns, epochs;
	struct map busy[2]; /* the pid by tid, in this epoch and in the one before */
	struct map ticks_by_ip;
};

/* HEADER has all its events, and outlives RESOLVER, which must not move. */
void live_resolver_start(struct live_resolver *resolver, const struct host *host,
                         const struct perf_header *header);

/* Frees it, and moves the pointers that it found steady to the empty WORDS. */
void live_resolver_finish(struct live_resolver *resolver, steady_words *words);

/* Takes any record, in the order of the rings. */
void live_resolver_observe(struct live_resolver *resolver, const struct perf_record *record);

/* Call when every ring has been drained. Returns how long the next round should be. */
uint64_t live_resolver_end_round(struct live_resolver *resolver, uint64_t now_ns);

/* Fills the empty THREADS with those that had ticks lately. */
void live_resolver_list_busy(struct live_resolver *resolver, thread_list *threads);

/* Whether SAMPLE is a tick that waited at memory which another thread could write, and where. */
bool live_resolver_stall(const struct live_resolver *resolver, const struct live_sample *sample,
                         struct memory_place *place);
