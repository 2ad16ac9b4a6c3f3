/* Each thread counts in its own element of a heap array. The fix pads and aligns the elements. */
#include "workload.h"

#include <stdatomic.h>

struct tally {
	IF_FIXED(alignas(64)) atomic_long hits;
};

struct tally *tallies;

static void count_hits(int number, long rounds)
{
	struct tally *tally = &tallies[number];
	while (rounds--)
		atomic_fetch_add(&tally->hits, 1);
}

int main(int argc, char **argv)
{
#ifdef FIXED
	tallies = aligned_alloc(64, 2 * sizeof(*tallies));
#else
	tallies = malloc(2 * sizeof(*tallies));
#endif
	if (!tallies)
		err(1, "allocating tallies");
	memset(tallies, 0, 2 * sizeof(*tallies));
	const struct worker workers[] = {{"counter-0", count_hits}, {"counter-1", count_hits}};
	return run_threads(argc, argv, workers);
}
