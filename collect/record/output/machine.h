/* What a recording says of the machine that made it. */
#pragma once

#include "collect/host/host.h"
#include "collect/perfdata/reader.h"

/* Fills the empty MACHINE with names, topology, PMUs and the line size. */
void machine_describe(const struct host *host, struct perf_header *machine);

/* Of the file that PID has mapped, if that is still at its path; else its size is 0. */
struct build_id machine_file_build_id(const struct host *host, int32_t pid,
                                      const struct perf_mapping *mapping);
