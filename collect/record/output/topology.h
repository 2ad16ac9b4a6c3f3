/* The NUMA nodes of the machine, with their CPUs and their memory. */
#pragma once

#include "collect/host/host.h"
#include "collect/perfdata/reader.h"

/* MACHINE has its CPUs, and no nodes yet. */
void topology_describe(const struct host *host, struct perf_header *machine);
