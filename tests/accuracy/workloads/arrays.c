/* Arrays that span many lines, or several processes. */
#include "tests/accuracy/workloads.h"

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

static alignas(4096) atomic_long dealt[1 IF_SPLIT(+1)][BINS];

static struct extent dealt_prepare(void)
{
	return EXTENT(dealt);
}

static void alternate_elements(int number, long rounds)
{
	for (uint64_t value = (uint64_t)number; rounds--; value = compute(value, 1))
		dealt[0 IF_SPLIT(+number)][(value >> 40) % (BINS / 2) * 2 + (uint64_t)number]++;
}

static struct board {
	APART atomic_long score;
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
	alignas(256) atomic_long first;
	APART atomic_long second;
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
	atomic_long *counter = number ? &weighted[line].second : &weighted[line].first;
	for (uint64_t value = (uint64_t)number; rounds--; value = compute(value, 10))
		++*counter;
}

const struct workload workloads[] = {
	{"histogram", "true", UNSHARED_TWIN, 30000000, histogram, bins_prepare, 0, NULL},
	{"alternate_elements", "false", SPLIT_TWIN, 30000000, alternate_elements, dealt_prepare, 0,
         NULL},
	{"processes", "false", SPLIT_TWIN, 16000000, processes, boards_prepare, 0, processes_run},
	{"weights_3_2_1", "false", SPLIT_TWIN, 30000000, weights_3_2_1, weighted_prepare, 0, NULL},
	{0},
};
