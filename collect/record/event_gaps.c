#include "collect/record/event_gaps.h"

enum {
	/* Events start and stop a moment apart, which must not look like taking turns. */
	SHORTEST_JUDGED_NS = 10000000,
	WHOLE_TIME_PERCENT = 90
};

static uint64_t time_key(size_t event_index, int cpu)
{
	return (uint64_t)event_index << 32 | (uint32_t)cpu;
}

void running_times_add(struct running_times *times, uint32_t event_index, int cpu,
                       uint64_t running_ns)
{
	map_entry(&times->nanoseconds, time_key(event_index, cpu))->value += running_ns;
}

void running_times_free(struct running_times *times)
{
	map_free(&times->nanoseconds);
}

static double running_ns(const struct running_times *times, size_t event_index,
                         const cpu_list *cpus)
{
	uint64_t sum = 0;
	vector_for_each(cpu, cpus)
		sum += map_get(&times->nanoseconds, time_key(event_index, *cpu));
	return (double)sum;
}

void gaps_note_shared_counters(const struct plan *plan, const struct running_times *times,
                               string_list *notes)
{
	size_t reference = plan->events.count - 1;
	for (size_t index = 0; index < reference; index++) {
		const struct planned_event *event = &plan->events.items[index];
		double due = running_ns(times, reference, &event->cpus);
		if (due < SHORTEST_JUDGED_NS || !event->attr.sample_period)
			continue;
		double percent = 100 * running_ns(times, index, &event->cpus) / due;
		if (percent < WHOLE_TIME_PERCENT)
			vector_push(
				notes,
				string_format("%s ran for only %.0f%% of the time, so its counts "
			                      "are low: it had to share a counter with another "
			                      "event, or with another profiler.",
			                      event->name, percent));
	}
}

void gaps_note_new_cpus(const struct host *host, const cpu_list *sampled, string_list *notes)
{
	AUTO_VECTOR cpu_list online = {0};
	AUTO_FREE char *names = NULL;
	error_free(host_online_cpus(host, &online));
	vector_for_each(cpu, &online)
		if (!cpu_list_has(sampled, *cpu))
			string_append(&names, "%s%d", names ? "," : "", *cpu);
	if (names)
		vector_push(notes, string_format("CPU %s came online during the recording, and was "
		                                 "not sampled.",
		                                 names));
}
