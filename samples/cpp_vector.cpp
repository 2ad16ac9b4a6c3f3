// Each thread counts in its own element of a std::vector. The fix aligns the element's type.
#include "workload.h"

#include <atomic>
#include <vector>

struct IF_FIXED(alignas(64)) Shard {
	std::atomic<long> entries{0};
};

std::vector<Shard> shards;

static void insert(int number, long rounds)
{
	Shard &shard = shards[static_cast<size_t>(number)];
	while (rounds--)
		shard.entries++;
}

int main(int argc, char **argv)
{
	shards = std::vector<Shard>(2);
	const struct worker workers[] = {{"indexer-0", insert}, {"indexer-1", insert}};
	return run_threads(argc, argv, workers);
}
