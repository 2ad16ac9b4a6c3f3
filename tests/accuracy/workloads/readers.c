/* Readers of a line that another thread writes. */
#include "tests/accuracy/workloads.h"

static alignas(128) struct {
	volatile uint64_t scale, bias;
	APART volatile uint64_t progress;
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
	APART atomic_long visits;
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

static struct session {
	long opened;
	volatile unsigned weight;
	APART atomic_int users;
} * session;

static struct extent session_prepare(void)
{
	session = aligned_alloc(128, 256);
	*session = (struct session){.weight = 3};
	return EXTENT(*session);
}

/* Its first instruction can load the field over the pointer. */
OPAQUE static uint64_t session_score(struct session *scored, uint64_t value)
{
	return compute(value + scored->weight, 6);
}

static void getter_beside_count(int number, long rounds)
{
	for (uint64_t value = 1; rounds--;) {
		if (number) {
			session->users++;
			value = compute(value, 6);
			session->users--;
		} else {
			value = session_score(session, value);
		}
	}
}

static struct participant {
	alignas(128) atomic_long generation;
	APART volatile long depth;
	volatile long entries;
} participants[2];

static struct extent participants_prepare(void)
{
	return EXTENT(participants);
}

/* Each thread polls a word that the other seldom writes, and that lies beside its busy ones. */
static void polled_generation(int number, long rounds)
{
	struct participant *self = &participants[number];
	while (rounds--) {
		self->depth++;
		if (++self->entries % 5000 == 0)
			atomic_store_explicit(&self->generation, rounds, memory_order_release);
		if (rounds % 6 == 0)
			compute((uint64_t)participants[!number].generation, 2);
		self->depth--;
	}
}

const struct workload workloads[] = {
	{"rare_writer", "false", SPLIT_TWIN, 100000000, rare_writer, settings_prepare, 0, NULL},
	{"pointer_chase", "false", SPLIT_TWIN, 20000000, pointer_chase, nodes_prepare, 0, NULL},
	{"getter_beside_count", "false", SPLIT_TWIN, 10000000, getter_beside_count, session_prepare,
         0, NULL},
	{"polled_generation", "false", SPLIT_TWIN, 50000000, polled_generation,
         participants_prepare, 0, NULL},
	{0},
};
