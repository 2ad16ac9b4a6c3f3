/* Arm SPE: the hardware writes packets to the AUX area, and the import makes samples of them. */
#include "c2cdb/text.h"
#include "collect/host/pmu_sysfs.h"
#include "collect/record/sources/sources.h"

enum {
	DEFAULT_LOAD_LATENCY = 30,
	/* Operations between samples. Shorter ones fill the AUX area faster than it is drained. */
	DEFAULT_PERIOD = 4096
};

static struct error *unit_plan(const struct host *host, const struct sampling *sampling,
                               struct plan *plan, const char *pmu)
{
	AUTO_FREE char *terms =
		string_format("ts_enable=1,pa_enable=1,load_filter=1,store_filter=1,min_latency=%u",
	                      (unsigned)(sampling->load_latency ?: DEFAULT_LOAD_LATENCY));
	/* An exact period can fall into step with a loop, and sample only one of its accesses. */
	if (pmu_has(host, pmu, "format/jitter"))
		string_append(&terms, ",jitter=1");
	struct perf_event_attr physical = {0};
	TRY(pmu_encode(host, pmu, "pa_enable", &physical));
	TRY(plan_add_pmu_event(plan, host, pmu, terms));
	struct planned_event *event = plan_last(plan);
	event->uses_aux = true;
	event->privileged_config = physical.config;
	event->attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	uint64_t shortest = (uint64_t)pmu_capability(host, pmu, "min_interval");
	event->attr.sample_period = MAXIMUM(sampling->period ?: DEFAULT_PERIOD, shortest);
	return NULL;
}

struct error *spe_plan(const struct host *host, const struct sampling *sampling, struct plan *plan)
{
	AUTO_STRINGS string_list pmus = host_list(host, PMU_FOLDER);
	vector_for_each(pmu, &pmus)
		if (text_starts_with(*pmu, "arm_spe"))
			TRY(unit_plan(host, sampling, plan, *pmu));
	if (!plan->events.count)
		return source_absent(host, SOURCE_SPE);
	if (sampling->frequency)
		return error_usage("SPE samples by operations, not by time: use -c in place of -F");
	if (sampling->call_chains)
		vector_push(&plan->notes, string_copy("SPE records no call chains."));
	return NULL;
}
