/* Stretches of a run that go unsampled although nothing is reported as lost. */
#pragma once

#include "c2cdb/map.h"
#include "collect/record/sources/plan.h"

/* How long each event of a plan ran on each CPU. All zeroes is empty. */
struct running_times {
	struct map nanoseconds;
};

void running_times_add(struct running_times *times, uint32_t event_index, int cpu,
                       uint64_t running_ns);
void running_times_free(struct running_times *times);

/* Names the events that ran for less time than the plan's last one, which needs no counter. */
void gaps_note_shared_counters(const struct plan *plan, const struct running_times *times,
                               string_list *notes);

/* Names the CPUs that are online now and are not among SAMPLED. */
void gaps_note_new_cpus(const struct host *host, const cpu_list *sampled, string_list *notes);
