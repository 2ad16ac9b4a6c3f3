/* The timer: clock ticks with user registers, from which the import recovers addresses. */
#include <math.h>

#include "collect/record/sources/sources.h"

/*
 * One fixed period falls into step with a periodic workload. Two clocks that split the rate in the
 * golden ratio are as far out of step as can be with each other and with the asked period.
 */
static const double rate_shares[] = {0.6180339887498949, 0.3819660112501051};

struct error *timer_plan(const struct host *host __attribute__((unused)),
                         const struct sampling *sampling, struct plan *plan)
{
	double period_ns = (double)SECOND_NS / (double)(sampling->frequency ?: TIMER_DEFAULT_HZ);
	if (sampling->period)
		period_ns = (double)sampling->period;
	if (period_ns < 10000)
		return error_usage("the timer's -c is in nanoseconds, and at least 10000");
	if (sampling->load_latency)
		vector_push(&plan->notes,
		            string_copy("--ldlat has no effect on the timer source."));
	for (size_t i = 0; i < ARRAY_COUNT(rate_shares); i++) {
		struct planned_event *clock = plan_add(plan, string_copy("cpu-clock"));
		clock->attr.type = PERF_TYPE_SOFTWARE;
		clock->attr.config = PERF_COUNT_SW_CPU_CLOCK;
		clock->attr.sample_period = (uint64_t)llround(period_ns / rate_shares[i]);
		clock->attr.sample_type |= PERF_SAMPLE_PERIOD;
		clock->attr.exclude_idle = true;
		event_sample_registers(clock, sampling);
	}
	return NULL;
}
