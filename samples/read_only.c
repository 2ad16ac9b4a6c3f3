/* Two threads read one table, which costs nothing. A copy for each is no faster. */
#include "workload.h"

struct prices {
	alignas(64) volatile long cents[8];
};

struct prices prices[SHARDS];

static void add_up(int number, long rounds)
{
	volatile long total = 0;
	while (rounds--)
		total += prices[number % SHARDS].cents[rounds % 8];
	(void)total;
}

int main(int argc, char **argv)
{
	for (int shard = 0; shard < SHARDS; shard++)
		for (int item = 0; item < 8; item++)
			prices[shard].cents[item] = 100 + item;
	const struct worker workers[] = {{"buyer-0", add_up}, {"buyer-1", add_up}};
	return run_threads(argc, argv, workers);
}
