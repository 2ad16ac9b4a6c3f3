#include "tests/support/live.h"

#include <stdatomic.h>

#include "samples/workload.h"

enum {
	CONTROL_ROUNDS = 1000000,
	/* Two cores take three times as long or more on one line; two threads of a core, under two.
	 */
	CONTENDED_SLOWDOWN = 2,
	PATIENCE_SECONDS = 120,
};

static alignas(128) atomic_long counters[32];
static int stride;
static double counting_seconds[2];

static void count(int number, long rounds)
{
	double start = seconds_now();
	while (rounds--)
		counters[number * stride]++;
	counting_seconds[number] += seconds_now() - start;
}

/* The faster thread's time, which is short also if the two ran one after the other. */
static double control_time(int counters_apart)
{
	const struct worker workers[] = {{"control", count}, {"control", count}};
	stride = counters_apart;
	counting_seconds[0] = counting_seconds[1] = 0;
	workers_run((struct shift){.seconds = INFINITY, .rounds = CONTROL_ROUNDS}, workers, 2,
	            threads_run);
	return fmin(counting_seconds[0], counting_seconds[1]);
}

static bool cpus_contend(void)
{
	return control_time(1) > CONTENDED_SLOWDOWN * control_time(16);
}

void live_record(const char *format, ...)
{
	need_live_sampling();
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *command = string_vformat(format, arguments);
	va_end(arguments);
	for (double end = seconds_now() + PATIENCE_SECONDS; seconds_now() < end;) {
		if (!cpus_contend())
			continue;
		run_ok("%s", command);
		if (cpus_contend())
			return;
	}
	skip_because("a control shows that the first two CPUs do not contend: busy, or one core");
}
