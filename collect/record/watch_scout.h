/* Follows a recording as it is made, to learn which threads run and on which lines they stall. */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/record/trial_log.h"
#include "collect/record/watch_choice.h"

struct watch_scout;

/* The arguments must outlive it. Stalls go to CHOICE, and to any LOG, which gets its tick_ns. */
struct watch_scout *watch_scout_new(const struct perf_header *header, struct watch_choice *choice,
                                    struct trial_log *log);

/* Frees it, and moves the pointers that it found steady to the empty WORDS. */
void watch_scout_finish(struct watch_scout *scout, steady_words *words);

/* Takes any record, in the order of the rings. */
void watch_scout_observe(struct watch_scout *scout, const struct perf_record *record);

/* Call when every ring has been drained. Returns how long the next round should be. */
uint64_t watch_scout_end_round(struct watch_scout *scout, uint64_t now_ns);

/* Fills the empty THREADS with those that were sampled lately. */
void watch_scout_list_busy(struct watch_scout *scout, thread_list *threads);

/* Where PROCESS can write TARGET; 0 if it cannot. */
uint64_t watch_scout_address_in(struct watch_scout *scout, const struct process *process,
                                const struct watch_target *target);
