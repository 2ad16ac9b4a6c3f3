/* Intel PEBS: loads above a latency threshold, and stores, on each kind of core. */
#include "c2cdb/text.h"
#include "collect/host/pmu_sysfs.h"
#include "collect/record/sources/sources.h"

enum {
	DEFAULT_LOAD_LATENCY = 30,
	/* This gives the exact instruction. 3 would confine each event to counter 0 on newer cores.
	 */
	PRECISION = 2
};

static struct error *precise_event_add(const struct host *host, const struct sampling *sampling,
                                       struct plan *plan, const char *pmu, const char *terms)
{
	TRY(plan_add_pmu_event(plan, host, pmu, terms));
	struct planned_event *event = plan_last(plan);
	event_sample_memory(event, sampling);
	int64_t precision = MINIMUM(pmu_capability(host, pmu, "max_precise"), PRECISION);
	event->attr.precise_ip = (uint64_t)precision & 3;
	return NULL;
}

/* It need only count, and as it is not precise it leaves counter 0 to the stores. */
static struct error *leader_add(const struct host *host, const struct sampling *sampling,
                                struct plan *plan, const char *pmu)
{
	TRY(plan_add_pmu_event(plan, host, pmu, "mem-loads-aux"));
	struct planned_event *event = plan_last(plan);
	event_sample_memory(event, sampling);
	event->attr.freq = false;
	event->attr.sample_period = 0;
	return NULL;
}

static struct error *core_plan(const struct host *host, const struct sampling *sampling,
                               struct plan *plan, const char *pmu)
{
	/* Golden Cove gives a load's data source only in a group that this event leads. */
	bool needs_leader = pmu_has(host, pmu, "events/mem-loads-aux");
	if (needs_leader)
		TRY(leader_add(host, sampling, plan, pmu));
	AUTO_FREE char *loads = string_format(
		"mem-loads,ldlat=%u", (unsigned)(sampling->load_latency ?: DEFAULT_LOAD_LATENCY));
	TRY(precise_event_add(host, sampling, plan, pmu, loads));
	plan_last(plan)->member = needs_leader;

	const char *no_stores = "Only loads are sampled, so the writers of a line are not seen";
	if (!pmu_has(host, pmu, "events/mem-stores")) {
		vector_push(&plan->notes,
		            string_format("%s: this CPU has no store event.", no_stores));
		return NULL;
	}
	TRY(precise_event_add(host, sampling, plan, pmu, "mem-stores"));
	plan_last(plan)->if_missing = no_stores;
	return NULL;
}

struct error *pebs_plan(const struct host *host, const struct sampling *sampling, struct plan *plan)
{
	AUTO_STRINGS string_list pmus = host_list(host, PMU_FOLDER);
	vector_for_each(pmu, &pmus)
		if (text_starts_with(*pmu, "cpu") && pmu_has(host, *pmu, "events/mem-loads") &&
		    pmu_capability(host, *pmu, "max_precise") > 0)
			TRY(core_plan(host, sampling, plan, *pmu));
	return plan->events.count ? NULL : source_absent(host, SOURCE_PEBS);
}
