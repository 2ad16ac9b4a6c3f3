/* One thread sleeps on a mutex in the heap, which no tick is likely to find. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct journal {
	long entries;
	pthread_mutex_t lock;
};

static void *append(void *argument)
{
	struct journal *journal = argument;
	pthread_mutex_lock(&journal->lock);
	journal->entries++;
	pthread_mutex_unlock(&journal->lock);
	return NULL;
}

int main(void)
{
	struct journal *journal = calloc(1, sizeof(*journal));
	if (!journal)
		return 1;
	pthread_mutex_init(&journal->lock, NULL);
	pthread_mutex_lock(&journal->lock);
	pthread_t thread;
	pthread_create(&thread, NULL, append, journal);
	usleep(300000);
	pthread_mutex_unlock(&journal->lock);
	pthread_join(thread, NULL);
	free(journal);
}
