/* Workloads that look as if they contend for a line, and do not. */
#include "tests/accuracy/workloads.h"

#include <semaphore.h>
#include <string.h>

enum {
	LARGE_WORDS = 2 << 20,
	SMALL_WORDS = 512,
	LIST_NODES = 64,
};

static volatile uint64_t large[2][LARGE_WORDS];

static struct extent large_prepare(void)
{
	for (size_t word = 0; word < LARGE_WORDS; word += 512)
		large[0][word] = large[1][word] = 1;
	return EXTENT(large);
}

static void private_misses(int number, long rounds)
{
	static _Thread_local uint64_t state;
	uint64_t value = state;
	while (rounds--) {
		value = compute(value, 1);
		large[number][(value >> 32) % LARGE_WORDS] += value;
	}
	state = value;
}

static alignas(4096) volatile uint64_t small[2][SMALL_WORDS];

static struct extent small_prepare(void)
{
	for (size_t word = 0; word < SMALL_WORDS; word++)
		small[0][word] = small[1][word] = word;
	return EXTENT(small);
}

static void table_read(int number, long rounds, uint64_t words)
{
	for (uint64_t value = 0; rounds--;)
		value = compute(value + small[number % SHARDS][(value >> 32) % words], 1);
}

static void read_only_line(int number, long rounds)
{
	table_read(number, rounds, 8);
}

static void read_only_table(int number, long rounds)
{
	table_read(number, rounds, SMALL_WORDS);
}

static void private_copies(int number, long rounds)
{
	while (rounds--) {
		memcpy((void *)large[number], (const void *)small[number % SHARDS],
		       sizeof(small[0]));
		compute(large[number][rounds % SMALL_WORDS], 1);
	}
}

/* The halves meet inside a line, unless fixed, but the threads are seldom there. */
static void array_halves(int number, long rounds)
{
	volatile uint64_t *half =
		&large[0][4 IF_FIXED(+60) + number * (BATCH_ROUNDS IF_FIXED(+64))];
	while (rounds--)
		half[rounds] += compute((uint64_t)rounds, 4);
}

static struct link {
	alignas(64) struct link *volatile next;
} lists[SHARDS][LIST_NODES];

static struct extent lists_prepare(void)
{
	for (int shard = 0; shard < SHARDS; shard++)
		for (int index = 0; index < LIST_NODES; index++)
			lists[shard][index].next = &lists[shard][(index + 7) % LIST_NODES];
	return EXTENT(lists);
}

static void read_only_chase(int number, long rounds)
{
	for (struct link *link = lists[number % SHARDS]; rounds--;)
		link = link->next;
}

/* A line each; the twin's are a page each. */
static struct {
	alignas(64 IF_FIXED(*64)) atomic_long counter;
	pthread_mutex_t mutex;
} own[6];

static struct extent own_prepare(void)
{
	pthread_mutex_init(&own[0].mutex, NULL);
	pthread_mutex_init(&own[1].mutex, NULL);
	return EXTENT(own);
}

static void own_atomics(int number, long rounds)
{
	while (rounds--)
		own[number].counter++;
}

static void own_counters(int number, long rounds)
{
	for (uint64_t value = 1; rounds--; value = compute(value, 2))
		small[number][0]++;
}

/* The usual cure for true sharing: the total is shared, and updated once for each batch. */
static void batched_total(int number, long rounds)
{
	own_counters(number, rounds);
	own[number % SHARDS].counter += rounds;
}

static void own_mutexes(int number, long rounds)
{
	while (rounds--) {
		pthread_mutex_lock(&own[number].mutex);
		pthread_mutex_unlock(&own[number].mutex);
	}
}

static void one_counter(int number, long rounds)
{
	own_atomics(number % SHARDS, rounds);
}

static struct extent one_cpu_prepare(void)
{
	cpu_pin(0);
	return EXTENT(own);
}

static sem_t turns[2];
static pthread_barrier_t swap;

static struct extent phases_prepare(void)
{
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	pthread_barrier_init(&swap, NULL, 2);
	return EXTENT(own);
}

static void hand_over(int number, long rounds)
{
	sem_wait(&turns[number]);
	one_counter(number, 400 * rounds);
	sem_post(&turns[!number]);
}

/* Both threads are always busy, and trade counters at a barrier. */
static void traded_buffers(int number, long rounds)
{
	for (int phase = 0; phase < 2; phase++) {
		own_atomics(SHARDS > 1 ? number : number ^ phase, 400 * rounds);
		pthread_barrier_wait(&swap);
	}
}

/* The second thread keeps busy too, and calls VISIT after each PAUSE, in seconds. */
static void busy_between_visits(long rounds, double pause, void (*visit)(void))
{
	static _Thread_local double next;
	compute(1, 2 * (int)rounds);
	if (seconds_now() >= next) {
		next = seconds_now() + pause;
		visit();
	}
}

static void counter_read(void)
{
	compute((uint64_t)own[SHARDS - 1].counter, 1);
}

static void busy_monitor(int number, long rounds)
{
	if (number)
		busy_between_visits(rounds, 0.01, counter_read);
	else
		own_atomics(0, rounds);
}

static void sleeping_monitor(int number, long rounds)
{
	static _Thread_local long owed;
	if (number < 2) {
		own_atomics(number, rounds);
		return;
	}
	for (owed += rounds; owed > 4000000; owed -= 4000000) {
		usleep(10000);
		compute((uint64_t)(own[0 IF_FIXED(+2)].counter + own[1 IF_FIXED(+2)].counter), 1);
	}
}

static void setting_write(void)
{
	small[SHARDS - 1][7]++;
}

static void seldom_writer(int number, long rounds)
{
	if (number)
		busy_between_visits(rounds, 0.01, setting_write);
	else
		table_read(0, rounds, 4);
}

static void settings_reload(void)
{
	for (int line = 0; line < 20; line++)
		small[SHARDS - 1][4 + line % 2]++;
}

static void flurry_writer(int number, long rounds)
{
	if (number)
		busy_between_visits(rounds, 0.004, settings_reload);
	else
		table_read(0, rounds, 4);
}

/* Some tens of thousands of stores a second: many to a watchpoint, and few to the reader. */
static void paced_writer(int number, long rounds)
{
	if (number)
		busy_between_visits(rounds, 0, setting_write);
	else
		table_read(0, rounds, 4);
}

const struct workload workloads[] = {
	{"private_misses", "clean", UNSHARED_TWIN, 10000000, private_misses, large_prepare, 0,
         NULL},
	{"read_only_line", "clean", UNSHARED_TWIN, 50000000, read_only_line, small_prepare, 0,
         NULL},
	{"read_only_table", "clean", UNSHARED_TWIN, 50000000, read_only_table, small_prepare, 0,
         NULL},
	{"read_only_chase", "quiet", UNSHARED_TWIN, 200000000, read_only_chase, lists_prepare, 0,
         NULL},
	{"private_copies", "clean", UNSHARED_TWIN, 8000000, private_copies, small_prepare, 0, NULL},
	{"array_halves", "clean", UNSHARED_TWIN, 70000000, array_halves, NULL, 0, NULL},
	{"own_atomics", "clean", UNSHARED_TWIN, 50000000, own_atomics, own_prepare, 0, NULL},
	{"own_counters", "clean", UNSHARED_TWIN, 100000000, own_counters, small_prepare, 0, NULL},
	{"batched_total", "clean", UNSHARED_TWIN, 100000000, batched_total, own_prepare, 0, NULL},
	{"own_mutexes", "clean", UNSHARED_TWIN, 40000000, own_mutexes, own_prepare, 0, NULL},
	{"six_threads_padded", "clean", UNSHARED_TWIN, 20000000, own_atomics, own_prepare, 6, NULL},
	{"forked_copies", "clean", UNSHARED_TWIN, 50000000, one_counter, own_prepare, 0,
         processes_run},
	{"one_cpu", "quiet", UNSHARED_TWIN, 30000000, one_counter, one_cpu_prepare, 0, NULL},
	{"hand_over", "quiet", UNSHARED_TWIN, 150000, hand_over, phases_prepare, 0, NULL},
	{"traded_buffers", "clean", UNSHARED_TWIN, 150000, traded_buffers, phases_prepare, 0, NULL},
	{"busy_monitor", "clean", UNSHARED_TWIN, 100000000, busy_monitor, own_prepare, 0, NULL},
	{"sleeping_monitor", "clean", UNSHARED_TWIN, 100000000, sleeping_monitor, own_prepare, 3,
         NULL},
	{"seldom_writer", "clean", UNSHARED_TWIN, 80000000, seldom_writer, small_prepare, 0, NULL},
	{"flurry_writer", "clean", UNSHARED_TWIN, 80000000, flurry_writer, small_prepare, 0, NULL},
	{"paced_writer", "clean", UNSHARED_TWIN, 80000000, paced_writer, small_prepare, 0, NULL},
	{0},
};
