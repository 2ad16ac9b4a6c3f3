/* POWER: marked loads and stores, with no threshold and no levels of precision. */
#include "collect/host/pmu_sysfs.h"
#include "collect/record/sources/sources.h"

struct error *power_plan(const struct host *host, const struct sampling *sampling,
                         struct plan *plan)
{
	if (source_native(host) != SOURCE_POWER || !pmu_has(host, "cpu", "events/mem-loads"))
		return source_absent(host, SOURCE_POWER);
	if (sampling->load_latency)
		return error_usage("POWER has no latency threshold, so it takes no --ldlat");
	TRY(plan_add_pmu_event(plan, host, "cpu", "mem-loads"));
	event_sample_memory(plan_last(plan), sampling);
	TRY(plan_add_pmu_event(plan, host, "cpu", "mem-stores"));
	event_sample_memory(plan_last(plan), sampling);
	return NULL;
}
