/* AMD IBS: one event that samples every kind of micro-op, with the raw registers. */
#include "collect/host/pmu_sysfs.h"
#include "collect/record/sources/sources.h"

#define PMU "ibs_op"

enum {
	LOWEST_LOAD_LATENCY = 128,
	HIGHEST_LOAD_LATENCY = 2048,
	SHORTEST_PERIOD = 0x90
};

static struct error *load_latency_check(const struct host *host, uint64_t cycles)
{
	if (!pmu_has(host, PMU, "format/ldlat"))
		return error_usage("IBS takes --ldlat only from Zen 5 on, with a recent kernel");
	if (cycles < LOWEST_LOAD_LATENCY || cycles > HIGHEST_LOAD_LATENCY)
		return error_usage("IBS takes an --ldlat from %d to %d", LOWEST_LOAD_LATENCY,
		                   HIGHEST_LOAD_LATENCY);
	return NULL;
}

struct error *ibs_plan(const struct host *host, const struct sampling *sampling, struct plan *plan)
{
	if (!pmu_has(host, PMU, "type"))
		return source_absent(host, SOURCE_IBS);
	if (sampling->period && sampling->period < SHORTEST_PERIOD)
		return error_usage("IBS takes a -c of at least %d", SHORTEST_PERIOD);
	AUTO_FREE char *terms = string_copy("");
	if (sampling->load_latency) {
		TRY(load_latency_check(host, sampling->load_latency));
		string_append(&terms, "ldlat=%u", (unsigned)sampling->load_latency);
		vector_push(&plan->notes,
		            string_copy("With --ldlat, IBS samples no stores, and may miss sharing "
		                        "within a core complex."));
	}
	TRY(plan_add_pmu_event(plan, host, PMU, terms));
	struct planned_event *event = plan_last(plan);
	event_sample_memory(event, sampling);
	event->attr.sample_type |= PERF_SAMPLE_RAW;

	struct perf_event_attr filter = {0};
	if (pmu_has(host, PMU, "format/swfilt"))
		TRY(pmu_encode(host, PMU, "swfilt", &filter));
	event->filter_config2 = filter.config2;
	return NULL;
}
