/* Lines that hold both bytes which the threads need from each other and bytes which they do not. */
#include "tests/accuracy/workloads.h"

static struct ledger {
	alignas(128) atomic_long total;
	struct {
		APART atomic_long count;
	} own[2];
} ledgers[SHARDS];

static struct extent ledgers_prepare(void)
{
	return EXTENT(ledgers);
}

static void total_after_work(int number, long rounds)
{
	struct ledger *ledger = &ledgers[number % SHARDS];
	for (uint64_t value = 1; rounds--;) {
		value = compute((uint64_t)atomic_fetch_add(&ledger->total, (long)value), 50);
		value = compute((uint64_t)atomic_fetch_add(&ledger->own[number].count, (long)value),
		                50);
	}
}

static void total_with_own(int number, long rounds)
{
	struct ledger *ledger = &ledgers[number % SHARDS];
	for (uint64_t value = 1; rounds--;) {
		ledger->own[number].count++;
		value = compute((uint64_t)atomic_fetch_add(&ledger->total, (long)value), 50);
	}
}

static void total_now_and_then(int number, long rounds)
{
	struct ledger *ledger = &ledgers[number % SHARDS];
	while (rounds--) {
		ledger->own[number].count++;
		if (rounds % 32 == 0)
			ledger->total++;
	}
}

static struct gauge {
	alignas(128) volatile long bytes;
	volatile long packets, checksum;
	APART volatile long position;
} gauges[SHARDS];

static struct extent gauges_prepare(void)
{
	return EXTENT(gauges);
}

/* One thread follows the position, which the other advances once in so many of its UPDATES. */
static void position_follow(int number, long rounds, long updates)
{
	struct gauge *gauge = &gauges[number % SHARDS];
	for (uint64_t value = 1; rounds--; value = compute(value, 8)) {
		if (number) {
			value += (uint64_t)gauge->position;
			continue;
		}
		gauge->bytes += (long)value;
		gauge->packets++;
		gauge->checksum ^= (long)value;
		if (rounds % updates == 0)
			gauge->position = rounds;
	}
}

static void followed_position(int number, long rounds)
{
	position_follow(number, rounds, 1);
}

static void seldom_position(int number, long rounds)
{
	position_follow(number, rounds, 128);
}

static struct parcel {
	alignas(128) atomic_int full;
	APART volatile long contents[6];
} parcels[SHARDS];

static struct extent parcels_prepare(void)
{
	return EXTENT(parcels);
}

static void parcel_send(int shard)
{
	struct parcel *parcel = &parcels[shard];
	while (atomic_load_explicit(&parcel->full, memory_order_acquire))
		;
	for (int index = 0; index < 6; index++)
		parcel->contents[index] = index;
	atomic_store_explicit(&parcel->full, 1, memory_order_release);
}

static void parcel_receive(int shard)
{
	struct parcel *parcel = &parcels[shard];
	while (!atomic_load_explicit(&parcel->full, memory_order_acquire))
		;
	for (int index = 0; index < 6; index++)
		(void)parcel->contents[index];
	atomic_store_explicit(&parcel->full, 0, memory_order_release);
}

static void flag_and_contents(int number, long rounds)
{
	messages_pass(number, rounds, parcel_send, parcel_receive);
}

static struct counter {
	alignas(128) atomic_uint next;
	APART atomic_uint serving;
	struct {
		APART volatile long visits;
	} own[2];
} counters[SHARDS];

static struct extent counters_prepare(void)
{
	return EXTENT(counters);
}

static void ticket_lock(int number, long rounds)
{
	struct counter *counter = &counters[number % SHARDS];
	for (uint64_t value = 1; rounds--; value = compute(value, 20)) {
		unsigned ticket = counter->next++;
		while (atomic_load_explicit(&counter->serving, memory_order_acquire) != ticket)
			;
		counter->own[number].visits++;
		atomic_store_explicit(&counter->serving, ticket + 1, memory_order_release);
	}
}

static alignas(128) struct {
	APART atomic_long done;
} tasks[2];

static struct {
	alignas(128) atomic_long count;
} finished;

static struct extent tasks_prepare(void)
{
	return EXTENT(tasks);
}

/* The two tasks change threads after each batch, which is shorter than the time between ticks. */
static void short_tasks(int number, long rounds)
{
	static _Thread_local long batches;
	for (atomic_long *done = &tasks[(number + batches) % 2].done; rounds--;)
		++*done;
	batches++;
	for (finished.count++; finished.count < 2 * batches;)
		;
}

const struct workload workloads[] = {
	{"total_after_work", "mixed", BOTH_TWINS, 2000000, total_after_work, ledgers_prepare, 0,
         NULL},
	{"total_with_own", "true mixed", BOTH_TWINS, 4000000, total_with_own, ledgers_prepare, 0,
         NULL},
	{"total_now_and_then", "false mixed", BOTH_TWINS, 20000000, total_now_and_then,
         ledgers_prepare, 0, NULL},
	{"followed_position", "true mixed", BOTH_TWINS, 30000000, followed_position, gauges_prepare,
         0, NULL},
	{"seldom_position", "false mixed", BOTH_TWINS, 30000000, seldom_position, gauges_prepare, 0,
         NULL},
	{"flag_and_contents", "true", BOTH_TWINS, 3000000, flag_and_contents, parcels_prepare, 0,
         NULL},
	{"ticket_lock", "true", BOTH_TWINS, 3000000, ticket_lock, counters_prepare, 0, NULL},
	{"short_tasks", "false", SPLIT_TWIN, 20000000, short_tasks, tasks_prepare, 0, NULL},
	{0},
};
