// Two threads count in neighbouring std::atomic members. The fix gives each its own line.
#include "workload.h"

#include <atomic>

namespace storage
{
class Metrics
{
      public:
	void count_hit()
	{
		hits.fetch_add(1, std::memory_order_relaxed);
	}
	void count_miss()
	{
		misses.fetch_add(1, std::memory_order_relaxed);
	}

      private:
	std::atomic<long> hits{0};
	IF_FIXED(alignas(64)) std::atomic<long> misses{0};
};

alignas(64) Metrics metrics;
} // namespace storage

static void find(int, long rounds)
{
	while (rounds--)
		storage::metrics.count_hit();
}

static void load(int, long rounds)
{
	while (rounds--)
		storage::metrics.count_miss();
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"finder", find}, {"loader", load}};
	return run_threads(argc, argv, workers);
}
