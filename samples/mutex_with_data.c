/* A mutex shares a line with the data that it guards, as it should. The fix shards both. */
#include "workload.h"

struct account {
	alignas(64) pthread_mutex_t lock;
	long balance;
	long deposits;
};

struct account account[SHARDS];

static void deposit(int number, long rounds)
{
	struct account *mine = &account[number % SHARDS];
	while (rounds--) {
		pthread_mutex_lock(&mine->lock);
		mine->balance += rounds;
		mine->deposits++;
		pthread_mutex_unlock(&mine->lock);
	}
}

int main(int argc, char **argv)
{
	for (int shard = 0; shard < SHARDS; shard++)
		pthread_mutex_init(&account[shard].lock, NULL);
	const struct worker workers[] = {{"teller-0", deposit}, {"teller-1", deposit}};
	return run_threads(argc, argv, workers);
}
