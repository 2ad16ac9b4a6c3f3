/* Counters: one for each thread side by side, or one for all. */
#include "tests/accuracy/workloads.h"

static alignas(128) struct {
	APART atomic_long atomic;
	volatile long plain;
} slots[8];

static struct extent slots_prepare(void)
{
	return EXTENT(slots);
}

static void atomic_slots(int number, long rounds)
{
	while (rounds--)
		slots[number].atomic++;
}

static void plain_slots(int number, long rounds)
{
	while (rounds--)
		slots[number].plain += (long)compute((uint64_t)rounds, 2);
}

static void plain_counters(int number, long rounds)
{
	for (uint64_t value = 1; rounds--; value = compute(value, 5))
		slots[number].plain++;
}

/* The work needs the counter's value, so the CPU cannot hide the wait behind it. */
static void update_between_work(atomic_long *counter, long rounds, int steps)
{
	for (uint64_t value = 1; rounds--;)
		value = compute((uint64_t)atomic_fetch_add(counter, (long)value), steps);
}

static void light_slots(int number, long rounds)
{
	update_between_work(&slots[number].atomic, rounds, 25);
}

static void lighter_slots(int number, long rounds)
{
	update_between_work(&slots[number].atomic, rounds, 50);
}

static struct {
	alignas(128) atomic_long value;
} counters[SHARDS];

static struct extent counters_prepare(void)
{
	return EXTENT(counters);
}

static void light_counter(int number, long rounds)
{
	update_between_work(&counters[number % SHARDS].value, rounds, 25);
}

/* This work does not need the counter's value, and goes on while the update waits. */
static void blind_counter(int number, long rounds)
{
	for (uint64_t value = 1; rounds--; value = compute(value, 10))
		counters[number % SHARDS].value++;
}

static void compare_and_swap(int number, long rounds)
{
	atomic_long *counter = &counters[number % SHARDS].value;
	while (rounds--) {
		long seen = *counter;
		while (!atomic_compare_exchange_weak(counter, &seen, seen * 3 + 1))
			;
	}
}

static pthread_barrier_t turn;

static struct extent tasks_prepare(void)
{
	pthread_barrier_init(&turn, NULL, 2);
	return EXTENT(slots);
}

/* Two tasks, each with its slot, change threads now and then, as in a pool. */
static void migrating_tasks(int number, long rounds)
{
	static _Thread_local int batches;
	if (batches % 200 == 0)
		pthread_barrier_wait(&turn);
	atomic_slots((number + batches++ / 200) % 2, rounds);
}

const struct workload workloads[] = {
	{"atomic_slots", "false", SPLIT_TWIN, 20000000, atomic_slots, slots_prepare, 0, NULL},
	{"plain_slots", "false", SPLIT_TWIN, 100000000, plain_slots, slots_prepare, 0, NULL},
	{"plain_counters", "false", SPLIT_TWIN, 30000000, plain_counters, slots_prepare, 0, NULL},
	{"light_slots", "false", SPLIT_TWIN, 8000000, light_slots, slots_prepare, 0, NULL},
	{"lighter_slots", "false", SPLIT_TWIN, 4000000, lighter_slots, slots_prepare, 0, NULL},
	{"six_threads", "false", SPLIT_TWIN, 12000000, atomic_slots, slots_prepare, 6, NULL},
	{"light_counter", "true", UNSHARED_TWIN, 6000000, light_counter, counters_prepare, 0, NULL},
	{"blind_counter", "true", UNSHARED_TWIN, 16000000, blind_counter, counters_prepare, 0,
         NULL},
	{"compare_and_swap", "true", UNSHARED_TWIN, 16000000, compare_and_swap, counters_prepare, 0,
         NULL},
	{"migrating_tasks", "false", SPLIT_TWIN, 20000000, migrating_tasks, tasks_prepare, 0, NULL},
	{0},
};
