/* Locks: one for all with what it guards, or one for each thread side by side. */
#include "tests/accuracy/workloads.h"

static void spin_around(atomic_int *lock, volatile long *guarded)
{
	while (atomic_exchange(lock, 1))
		while (atomic_load_explicit(lock, memory_order_relaxed))
			;
	++*guarded;
	atomic_store_explicit(lock, 0, memory_order_release);
}

static struct {
	alignas(128) atomic_int spinlock;
	APART volatile long total;
	APART pthread_mutex_t mutex;
} guarded[SHARDS];

static struct extent guarded_prepare(void)
{
	for (int shard = 0; shard < SHARDS; shard++)
		pthread_mutex_init(&guarded[shard].mutex, NULL);
	return EXTENT(guarded);
}

static void spinlock(int number, long rounds)
{
	while (rounds--) {
		spin_around(&guarded[number % SHARDS].spinlock, &guarded[number % SHARDS].total);
		compute(1, 10);
	}
}

static void mutex(int number, long rounds)
{
	while (rounds--) {
		pthread_mutex_lock(&guarded[number % SHARDS].mutex);
		guarded[number % SHARDS].total++;
		pthread_mutex_unlock(&guarded[number % SHARDS].mutex);
		compute(1, 20);
	}
}

static alignas(128) struct {
	APART atomic_int lock;
	volatile long total;
} stripes[2];

static struct extent stripes_prepare(void)
{
	return EXTENT(stripes);
}

static void own_spinlocks(int number, long rounds)
{
	while (rounds--)
		spin_around(&stripes[number].lock, &stripes[number].total);
}

static alignas(128) struct bucket {
	APART pthread_mutex_t mutex;
} buckets[2];

static struct extent buckets_prepare(void)
{
	return EXTENT(buckets);
}

static void own_adjacent_mutexes(int number, long rounds)
{
	while (rounds--) {
		pthread_mutex_lock(&buckets[number].mutex);
		pthread_mutex_unlock(&buckets[number].mutex);
		compute(1, 10);
	}
}

static alignas(128) struct guard {
	APART atomic_uint active;
} guards[2];

static _Thread_local struct guard *own_guard;

static struct extent guards_prepare(void)
{
	return EXTENT(guards);
}

/* The store goes through a thread-local pointer, and its wait shows at the fence. */
OPAQUE static void guard_enter(void)
{
	atomic_store_explicit(&own_guard->active, 1, memory_order_relaxed);
	atomic_thread_fence(memory_order_seq_cst);
}

static void fenced_guards(int number, long rounds)
{
	own_guard = &guards[number];
	for (uint64_t value = 1; rounds--; value = compute(value, 2))
		guard_enter();
}

const struct workload workloads[] = {
	{"spinlock", "true", BOTH_TWINS, 6000000, spinlock, guarded_prepare, 0, NULL},
	{"mutex", "true", BOTH_TWINS, 4000000, mutex, guarded_prepare, 0, NULL},
	{"own_spinlocks", "false", SPLIT_TWIN, 12000000, own_spinlocks, stripes_prepare, 0, NULL},
	{"own_adjacent_mutexes", "false", SPLIT_TWIN, 8000000, own_adjacent_mutexes,
         buckets_prepare, 0, NULL},
	{"fenced_guards", "false", SPLIT_TWIN, 20000000, fenced_guards, guards_prepare, 0, NULL},
	{0},
};
