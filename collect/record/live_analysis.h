/* All that follows a recording while it is made: kept code, page queries, watchpoints and trials.
 */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/record/output/output.h"

struct live_analysis;

/*
 * Observes the records of OUTPUT, which has the plan's events but is not started. What it learns
 * goes to SIDE. With BREAKPOINTS it adds the event of watchpoint hits, and makes bursts and trials.
 */
struct live_analysis *live_analysis_new(struct output *output, struct side_file *side,
                                        bool breakpoints);

/* Call once the output's header is in its file, and before the workload runs. */
void live_analysis_start(struct live_analysis *analysis);

/* Call after each drain of the rings. Returns how long the next call may wait. */
uint64_t live_analysis_step(struct live_analysis *analysis);

/* Whether watchpoints are armed, which only a later step would remove. */
bool live_analysis_is_in_burst(const struct live_analysis *analysis);

/* Ends what is under way, completes the side file's contents, and frees it. */
void live_analysis_finish(struct live_analysis *analysis);
