/* Two threads take one mutex, which is alone in its line. The fix gives each a mutex of its own. */
#include "workload.h"

struct gate {
	alignas(64) pthread_mutex_t lock;
};

struct gate gate[SHARDS];

static void pass(int number, long rounds)
{
	struct gate *mine = &gate[number % SHARDS];
	while (rounds--) {
		pthread_mutex_lock(&mine->lock);
		pthread_mutex_unlock(&mine->lock);
	}
}

int main(int argc, char **argv)
{
	for (int shard = 0; shard < SHARDS; shard++)
		pthread_mutex_init(&gate[shard].lock, NULL);
	const struct worker workers[] = {{"visitor-0", pass}, {"visitor-1", pass}};
	return run_threads(argc, argv, workers);
}
