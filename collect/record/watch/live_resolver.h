/* Follows a recording as it is made, to learn which threads run and on which lines they stall. */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/record/trial/log.h"
#include "collect/record/watch/choice.h"

struct live_resolver;

/* The arguments must outlive it. Stalls go to CHOICE, and to any LOG, which gets its tick_ns. */
struct live_resolver *live_resolver_new(const struct perf_header *header,
                                        struct watch_choice *choice, struct trial_log *log);

/* Frees it, and moves the pointers that it found steady to the empty WORDS. */
void live_resolver_finish(struct live_resolver *resolver, steady_words *words);

/* Takes any record, in the order of the rings. */
void live_resolver_observe(struct live_resolver *resolver, const struct perf_record *record);

/* Call when every ring has been drained. Returns how long the next round should be. */
uint64_t live_resolver_end_round(struct live_resolver *resolver, uint64_t now_ns);

/* Fills the empty THREADS with those that were sampled lately. */
void live_resolver_list_busy(struct live_resolver *resolver, thread_list *threads);

/* Where PROCESS can write TARGET; 0 if it cannot. */
uint64_t live_resolver_address_in(struct live_resolver *resolver, const struct process *process,
                                  const struct watch_target *target);
