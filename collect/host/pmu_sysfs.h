/* The performance monitoring units that sysfs describes. */
#pragma once

#include "collect/host/host.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* FILE is such as "events/mem-loads" or "format/ldlat". */
bool pmu_has(const struct host *host, const char *pmu, const char *file);

/* 0 if the PMU does not state it. */
int64_t pmu_capability(const struct host *host, const char *pmu, const char *name);

/* Fills the empty CPUS, unless the PMU serves every CPU. */
void pmu_cpus(const struct host *host, const char *pmu, cpu_list *cpus);

/*
 * Sets the type and config words of ATTR from TERMS, such as "mem-loads,ldlat=30": named events
 * and fields of the PMU's format, where a later one overrides an earlier.
 */
MUST_CHECK struct error *pmu_encode(const struct host *host, const char *pmu, const char *terms,
                                    struct perf_event_attr *attr);
