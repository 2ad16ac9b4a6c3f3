/*
 * One thread fills an array, so all of it lands on that thread's NUMA node. Then a thread on each
 * of two nodes works on half of it. In the fix, each thread fills its own half. It needs two nodes.
 */
#include "workload.h"

enum {
	READINGS = 8 << 20,
	HALF = READINGS / 2,
	STRIDE = 8 * 4099, /* to another line and page each time, which no prefetcher follows */
};

long *readings;

static void fill(int number, UNUSED long rounds)
{
	size_t share = READINGS / SHARDS;
	memset(readings + (size_t)number * share, 1, share * sizeof(*readings));
}

static void adjust(int number, long rounds)
{
	static _Thread_local size_t next;
	long *half = readings + (size_t)number * HALF;
	for (; rounds--; next = (next + STRIDE) % HALF)
		half[next]++;
}

/* The first and the last CPU are on different nodes, where there are several. */
static void cpus_keep_outermost(void)
{
	cpu_set_t cpus;
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_getaffinity");
	size_t first = 0;
	while (!CPU_ISSET(first, &cpus))
		first++;
	for (size_t cpu = first + 1; CPU_COUNT(&cpus) > 2; cpu++)
		CPU_CLR(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
}

int main(int argc, char **argv)
{
	cpus_keep_outermost();
	/* Or the allocator's header would put the first page on the node of this thread. */
	readings = aligned_alloc((size_t)getpagesize(), READINGS * sizeof(*readings));
	if (!readings)
		err(1, "allocating readings");
	const struct worker fillers[] = {{"filler-0", fill}, {"filler-1", fill}};
	workers_run((struct shift){.seconds = INFINITY, .rounds = 1}, fillers, SHARDS, threads_run);
	const struct worker workers[] = {{"worker-0", adjust}, {"worker-1", adjust}};
	return run_threads(argc, argv, workers);
}
