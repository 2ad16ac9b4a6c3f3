/*
 * Two threads that mix private work with counting in neighbouring fields, in three builds: as it
 * is, with RARER counting a quarter as often, and with `consumed` MOVED beside another hot field.
 */
#include "samples/workload.h"

#include <stdatomic.h>

#define PRIVATE_STEPS 32

#ifdef RARER
#define COUNT_EVERY 4
#else
#define COUNT_EVERY 1
#endif

struct stats {
	atomic_long produced;
#ifdef MOVED
	alignas(128) atomic_long consumed;
	atomic_long retried;
#else
	atomic_long consumed;
	alignas(128) atomic_long retried;
#endif
};

struct stats stats;

static void work_privately(void)
{
	unsigned long state = 1;
	for (int step = 0; step < PRIVATE_STEPS; step++) {
		state *= 0x9e3779b97f4a7c15U;
		__asm__ volatile("" : "+r"(state));
	}
}

static void produce(UNUSED int number, long rounds)
{
	while (rounds--) {
		work_privately();
		if (rounds % COUNT_EVERY == 0) {
			atomic_fetch_add(&stats.produced, 1);
			atomic_fetch_add(&stats.retried, 1);
		}
	}
}

static void consume(UNUSED int number, long rounds)
{
	while (rounds--) {
		work_privately();
		if (rounds % COUNT_EVERY == 0)
			atomic_fetch_add(&stats.consumed, 1);
	}
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"producer", produce}, {"consumer", consume}};
	return run_threads(argc, argv, workers);
}
