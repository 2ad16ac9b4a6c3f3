/*
 * Finds the writer that never waits: short, capped bursts of write watchpoints on the lines where
 * a timer recording shows stalls.
 */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/record/output/output.h"

struct watcher;

/*
 * Adds the event of the hits to OUTPUT, which has its clocks but is not started, and observes its
 * records. Bursts, refusals and steady pointers go to SIDE. NULL if the clocks sample no user
 * registers. Without WATCHPOINTS it only follows pointers.
 */
struct watcher *watcher_new(struct output *output, struct side_file *side, bool watchpoints);

/* Call after each drain of the rings. Returns the milliseconds until it wants the next call. */
int watcher_step(struct watcher *watcher);

/* Ends a burst that is under way, and frees the watcher. OUTPUT must get no more records. */
void watcher_close(struct watcher *watcher);
