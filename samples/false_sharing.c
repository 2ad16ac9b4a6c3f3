/* Two threads count in neighbouring fields of a struct. The fix gives each field its own line. */
#include "workload.h"

#include <stdatomic.h>

struct stats {
	atomic_long produced;
	IF_FIXED(alignas(64)) atomic_long consumed;
};

alignas(64) struct stats stats;

static void produce(UNUSED int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&stats.produced, 1);
}

static void consume(UNUSED int number, long rounds)
{
	while (rounds--)
		atomic_fetch_add(&stats.consumed, 1);
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"producer", produce}, {"consumer", consume}};
	return run_threads(argc, argv, workers);
}
