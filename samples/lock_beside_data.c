/* One thread's mutex lies beside a setting that another only reads. The fix moves the setting. */
#include "workload.h"

struct cache {
	pthread_mutex_t lock;
	IF_FIXED(alignas(64)) volatile long capacity;
};

alignas(64) struct cache cache = {PTHREAD_MUTEX_INITIALIZER, 4096};

static void flush(UNUSED int number, long rounds)
{
	while (rounds--) {
		pthread_mutex_lock(&cache.lock);
		pthread_mutex_unlock(&cache.lock);
	}
}

static void check(UNUSED int number, long rounds)
{
	while (rounds--)
		if (cache.capacity <= 0)
			abort();
}

int main(int argc, char **argv)
{
	const struct worker workers[] = {{"flusher", flush}, {"checker", check}};
	return run_threads(argc, argv, workers);
}
