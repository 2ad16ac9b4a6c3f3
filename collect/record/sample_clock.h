/* Samples are timed by CLOCK_MONOTONIC, except SPE's, which have the kernel's own clock. */
#pragma once

#include "collect/host/host.h"

/* Nanoseconds by which the clock of ATTR's records is ahead of CLOCK_MONOTONIC; 0 if unknown. */
int64_t sample_clock_lead(const struct host *host, const struct perf_event_attr *attr);
