/* Two threads take the mutexes of an array, through a function that optimizes to a tail call. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t *stripes;

__attribute__((noinline)) static void stripe_lock(uint64_t key)
{
	pthread_mutex_lock(&stripes[key % 2]);
}

__attribute__((noinline)) static void stripe_unlock(uint64_t key)
{
	pthread_mutex_unlock(&stripes[key % 2]);
}

static void *work(void *seed)
{
	for (uint64_t value = (uintptr_t)seed;;) {
		value = value * 6364136223846793005U + 1;
		stripe_lock(value >> 40);
		stripe_unlock(value >> 40);
	}
	return NULL;
}

int main(void)
{
	stripes = calloc(2, sizeof(*stripes));
	pthread_t threads[2];
	char seeds[2] = {0};
	for (size_t index = 0; index < 2; index++)
		pthread_create(&threads[index], NULL, work, &seeds[index]);
	usleep(600000);
	return 0;
}
