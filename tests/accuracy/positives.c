/* Workloads that contend for a line. */
#include "tests/accuracy/workloads.h"

static alignas(128) struct {
	IF_FIXED(alignas(128)) atomic_long atomic;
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

static alignas(128) struct {
	volatile uint64_t scale, bias;
	IF_FIXED(alignas(128)) volatile uint64_t progress;
} settings = {3, 5, 0};

static struct extent settings_prepare(void)
{
	return EXTENT(settings);
}

/* The writer's store never waits, so ticks do not find it. */
static void rare_writer(int number, long rounds)
{
	uint64_t value = 1;
	if (number)
		for (; rounds > 0; rounds -= 10)
			settings.progress = value = compute(value, 15);
	else
		while (rounds--)
			value = compute(value * settings.scale + settings.bias, 1);
}

static struct node {
	alignas(128) struct node *volatile next;
	IF_FIXED(alignas(128)) atomic_long visits;
} nodes[4];

static struct extent nodes_prepare(void)
{
	for (int index = 0; index < 4; index++)
		nodes[index].next = &nodes[(index + 1) % 4];
	return EXTENT(nodes);
}

static void pointer_chase(int number, long rounds)
{
	struct node *node = nodes;
	while (rounds--) {
		if (number)
			nodes[rounds % 4].visits++;
		else
			node = node->next->next->next;
	}
}

enum {
	RING_SIZE = 65536
};

static alignas(128) struct {
	atomic_long head;
	IF_FIXED(alignas(128)) atomic_long tail;
	alignas(128) long head_seen;
	alignas(128) long tail_seen;
	alignas(128) volatile char items[RING_SIZE];
} ring;

static struct extent ring_prepare(void)
{
	return (struct extent){&ring, 64};
}

/* Each side looks at the other's index only when it must, and then lets it get ahead. */
static void ring_wait(long *seen, atomic_long *index, long wanted)
{
	while (*seen < wanted) {
		compute(1, 2000);
		*seen = *index;
	}
}

static void ring_buffer(int number, long rounds)
{
	while (rounds--) {
		if (number) {
			long tail = ring.tail;
			ring_wait(&ring.head_seen, &ring.head, tail + 1);
			(void)ring.items[tail % RING_SIZE];
			ring.tail = tail + 1;
		} else {
			long head = ring.head;
			ring_wait(&ring.tail_seen, &ring.tail, head + 1 - RING_SIZE);
			ring.items[head % RING_SIZE] = 1;
			ring.head = head + 1;
		}
	}
}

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
	volatile long total;
	pthread_mutex_t mutex;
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
	IF_FIXED(alignas(128)) atomic_int lock;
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

enum {
	BINS = 1024
};

static alignas(4096) atomic_long bins[SHARDS][BINS];

static struct extent bins_prepare(void)
{
	return EXTENT(bins);
}

static void histogram(int number, long rounds)
{
	for (uint64_t value = (uint64_t)number; rounds--; value = compute(value, 1))
		bins[number % SHARDS][(value >> 40) % BINS]++;
}

static void alternate_elements(int number, long rounds)
{
	for (uint64_t value = (uint64_t)number; rounds--; value = compute(value, 1))
		bins[number % SHARDS][(value >> 40) % (BINS / 2) * 2 + (uint64_t)number]++;
}

static struct board {
	IF_FIXED(alignas(128)) atomic_long score;
} * boards;

static struct extent boards_prepare(void)
{
	boards = shared_memory_new(2 * sizeof(*boards));
	return (struct extent){boards, 2 * sizeof(*boards)};
}

static void processes(int number, long rounds)
{
	struct board *board = &boards[number];
	while (rounds--)
		board->score++;
}

static struct {
	alignas(256) atomic_long value[SHARDS * 16];
} weighted[3];

static struct extent weighted_prepare(void)
{
	return EXTENT(weighted);
}

static const int weighted_lines[] = {0, 0, 0, 1, 1, 2};

/* By rising address, the threads fight over the lines for a half, a third and a sixth of the time.
 */
static void weights_3_2_1(int number, long rounds)
{
	int line = weighted_lines[(long)(seconds_now() * 200) % 6];
	for (uint64_t value = (uint64_t)number; rounds--; value = compute(value, 10))
		weighted[line].value[number IF_FIXED(*16)]++;
}

/*
 * The lines get those parts of the updates, but not of the transfers: between distant cores the
 * first line is often updated several times for one.
 */
static void updates_3_2_1(int number, long rounds)
{
	for (uint64_t value = (uint64_t)number; rounds--; value = compute(value, 10))
		weighted[weighted_lines[(value >> 40) % 6]].value[number IF_FIXED(*16)]++;
}

const struct workload positives[] = {
	{"atomic_slots", "false", 20000000, atomic_slots, slots_prepare, 0, NULL},
	{"plain_slots", "false", 100000000, plain_slots, slots_prepare, 0, NULL},
	{"plain_counters", "false", 30000000, plain_counters, slots_prepare, 0, NULL},
	{"light_slots", "false", 8000000, light_slots, slots_prepare, 0, NULL},
	{"lighter_slots", "false", 4000000, lighter_slots, slots_prepare, 0, NULL},
	{"six_threads", "false", 12000000, atomic_slots, slots_prepare, 6, NULL},
	{"light_counter", "true", 6000000, light_counter, counters_prepare, 0, NULL},
	{"blind_counter", "true", 16000000, blind_counter, counters_prepare, 0, NULL},
	{"compare_and_swap", "true", 16000000, compare_and_swap, counters_prepare, 0, NULL},
	{"rare_writer", "false", 100000000, rare_writer, settings_prepare, 0, NULL},
	{"pointer_chase", "false", 20000000, pointer_chase, nodes_prepare, 0, NULL},
	{"ring_buffer", "false", 20000000, ring_buffer, ring_prepare, 0, NULL},
	{"spinlock", "true", 6000000, spinlock, guarded_prepare, 0, NULL},
	{"mutex", "true", 4000000, mutex, guarded_prepare, 0, NULL},
	{"own_spinlocks", "false", 12000000, own_spinlocks, stripes_prepare, 0, NULL},
	{"histogram", "true", 30000000, histogram, bins_prepare, 0, NULL},
	{"alternate_elements", "false", 30000000, alternate_elements, bins_prepare, 0, NULL},
	{"processes", "false", 16000000, processes, boards_prepare, 0, processes_run},
	{"weights_3_2_1", "false", 30000000, weights_3_2_1, weighted_prepare, 0, NULL},
	{"updates_3_2_1", "false", 56000000, updates_3_2_1, weighted_prepare, 0, NULL},
	{0},
};
