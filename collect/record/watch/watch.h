/*
 * Finds the writer that never waits: short, capped bursts of write watchpoints on the lines where
 * a timer recording shows stalls.
 */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/record/live/live_resolver.h"
#include "collect/record/output/output.h"
#include "collect/record/watch/hit_interval.h"

struct watcher;

/*
 * Observes the samples of RESOLVER. Hits go to OUTPUT, as its event at EVENT_INDEX, which is from
 * watch_hit_attr; bursts and refusals go to SIDE. TIMING keeps the cost of a hit.
 */
struct watcher *watcher_new(struct live_resolver *resolver, struct output *output,
                            uint32_t event_index, struct watch_timing *timing,
                            struct side_file *side);

/* Call after each round. Returns how long the next call may wait. */
uint64_t watcher_step(struct watcher *watcher);

bool watcher_is_in_burst(const struct watcher *watcher);

/* Ends a burst that is under way, and frees the watcher. Its resolver must get no more records. */
void watcher_close(struct watcher *watcher);
