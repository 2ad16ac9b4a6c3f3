/* Each thread counts in its own element of an array. The fix pads the element to a whole line. */
#include "workload.h"

#include <stdatomic.h>

struct slot {
	IF_FIXED(alignas(64)) atomic_long completed;
	long failed;
};

struct pool {
	struct slot workers[4];
};

alignas(64) struct pool pool;

static void complete(int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&pool.workers[number].completed, 1);
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"worker-0", complete}, {"worker-1", complete}};
	return run_threads(argc, argv, workers);
}
