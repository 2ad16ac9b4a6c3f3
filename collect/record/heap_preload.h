/* The recorder's part of --heap. RECORDING is the path of the perf.data; the log lies beside it. */
#pragma once

#include "c2cdb/error.h"
#include "c2cdb/vector.h"

/*
 * Creates an empty log, and fills the empty ENVIRONMENT with the workload's: ours with the
 * library preloaded, ending in NULL as execve wants. CLOCK_LEAD_NS is from sample_clock_lead.
 */
MUST_CHECK struct error *heap_preload_prepare(const char *recording, int64_t clock_lead_ns,
                                              string_list *environment);

/* Cuts the log down to what was used. An import does not need this, but a kept log is large. */
MUST_CHECK struct error *heap_preload_finish(const char *recording);
