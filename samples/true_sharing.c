/* Two threads add to one counter. Padding cannot help; the fix counts in a shard for each. */
#include "workload.h"

#include <stdatomic.h>

struct totals {
	alignas(64) atomic_long requests;
};

struct totals totals[SHARDS];

static void serve(int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&totals[number % SHARDS].requests, 1);
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"server-0", serve}, {"server-1", serve}};
	return run_threads(argc, argv, workers);
}
