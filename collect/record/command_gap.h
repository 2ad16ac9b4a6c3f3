/* Why the samples of a command may lack its real work: it is setuid, or it starts a daemon. */
#pragma once

#include "c2cdb/map.h"
#include "collect/perfdata/record.h"
#include "collect/record/workload.h"

/* An output's observer, for a struct map: the pids of the processes that were started and live. */
void descendants_observe(void *descendants, const struct perf_record *record);

/* Whether far more CPU time went into WORKLOAD and its children than its events COUNTED_NS. */
bool command_escaped(const struct workload *workload, uint64_t counted_ns);

/* The cause and its remedy, or NULL. Allocated. */
char *command_gap_explain(const struct host *host, const struct workload *workload,
                          const struct map *descendants, bool escaped);
