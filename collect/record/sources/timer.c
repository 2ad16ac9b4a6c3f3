/* The timer: clock ticks with user registers, from which the import recovers addresses. */
#include <math.h>

#include "collect/record/sources/sources.h"

/*
 * One fixed period falls into step with a periodic workload. Two clocks that split the rate in the
 * golden ratio are as far out of step as can be with each other and with the asked period.
 */
static const double rate_shares[] = {0.6180339887498949, 0.3819660112501051};

enum {
	/* A fast clock runs for a twentieth of the time, or for longer to stay at this rate. */
	GREATEST_WINDOW_FACTOR = 20,
	GREATEST_WINDOW_HZ = 20000,
};

static struct planned_event *clock_add(struct plan *plan, const struct sampling *sampling,
                                       double period_ns)
{
	struct planned_event *clock = plan_add(plan, string_copy("cpu-clock"));
	clock->attr.type = PERF_TYPE_SOFTWARE;
	clock->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	clock->attr.sample_period = (uint64_t)llround(period_ns);
	clock->attr.sample_type |= PERF_SAMPLE_PERIOD;
	clock->attr.exclude_idle = true;
	event_sample_registers(clock, sampling);
	return clock;
}

/* For the duty cycle. The clocks of whole CPUs need none, since no context switch stops them. */
static void window_clock_add(const struct host *host, const struct sampling *sampling,
                             struct plan *plan, double period_ns)
{
	double throttled_hz =
		(double)host_number(host, INT32_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");
	double fastest_hz = fmin(GREATEST_WINDOW_HZ, throttled_hz / 2);
	double factor = fmin(GREATEST_WINDOW_FACTOR, floor(fastest_hz * period_ns / SECOND_NS));
	if (factor >= 2 && (!sampling->cpu_wide || sampling->in_cgroup))
		clock_add(plan, sampling, period_ns / factor)->attr.config1 = (uint64_t)factor;
}

struct error *timer_plan(const struct host *host, const struct sampling *sampling,
                         struct plan *plan)
{
	double period_ns = (double)SECOND_NS / (double)(sampling->frequency ?: TIMER_DEFAULT_HZ);
	if (sampling->period)
		period_ns = (double)sampling->period;
	if (period_ns < 10000)
		return error_usage("the timer's -c is in nanoseconds, and at least 10000");
	if (sampling->load_latency)
		vector_push(&plan->notes,
		            string_copy("--ldlat has no effect on the timer source."));
	clock_add(plan, sampling, period_ns / rate_shares[0]);
	clock_add(plan, sampling, period_ns / rate_shares[1])->member = true;
	window_clock_add(host, sampling, plan, period_ns);
	return NULL;
}
