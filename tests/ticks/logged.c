/*
 * Two threads access memory in ways that are hard to recover, and print, as rows of SQL, every
 * range that each function may have touched: (tid, function, from when, until when, first, last).
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline)) static

enum {
	PHASES = 3,
	PHASE_NS = 500000000,
	ITERATIONS = 2000,
	NODES = 8,
	FRAME_REACH = 1024,
};

struct node {
	struct node *volatile next;
	volatile long value;
	long padding[6];
};

struct __attribute__((packed)) straddler {
	char before[61];
	volatile long value;
};

struct worker {
	struct node *volatile fixed, *volatile phased, *volatile toggled;
	struct node nodes[NODES], ring[NODES];
	_Alignas(64) struct straddler straddler;
};

KERNEL long through_argument(const struct node *node)
{
	long sum = 0;
	for (int i = 0; i < ITERATIONS; i++)
		sum += node->value;
	return sum;
}

KERNEL long through_index(const struct worker *worker, int index)
{
	long sum = 0;
	for (int i = 0; i < ITERATIONS; i++)
		sum += worker->nodes[index].value;
	return sum;
}

KERNEL long through_fixed(const struct worker *worker)
{
	long sum = 0;
	for (int i = 0; i < ITERATIONS; i++)
		sum += worker->fixed->next->value;
	return sum;
}

KERNEL long through_phased(const struct worker *worker)
{
	long sum = 0;
	for (int i = 0; i < ITERATIONS; i++)
		sum += worker->phased->next->value;
	return sum;
}

/* The pointer is right for this function only while it runs, which is seldom. */
KERNEL long through_toggled(struct worker *worker)
{
	long sum = 0;
	worker->toggled = &worker->nodes[NODES - 1];
	for (int i = 0; i < ITERATIONS; i++)
		sum += worker->toggled->next->value;
	worker->toggled = &worker->nodes[NODES - 2];
	return sum;
}

KERNEL long through_straddler(const struct straddler *straddler)
{
	long sum = 0;
	for (int i = 0; i < ITERATIONS; i++)
		sum += straddler->value;
	return sum;
}

KERNEL long through_chase(const struct node *node)
{
	for (int i = 0; i < ITERATIONS / 2; i++)
		node = node->next;
	return node->value;
}

static uint64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void range_log(const char *function, uint64_t start_ns, const volatile void *first,
                      size_t size)
{
	printf("(%d, 'through_%s', %" PRIu64 ", %" PRIu64 ", '%#" PRIxPTR "', '%#" PRIxPTR "'),\n",
	       gettid(), function, start_ns, now_ns(), (uintptr_t)first,
	       (uintptr_t)first + size - 1);
}

static void phase_run(struct worker *worker, int phase)
{
	struct node *node = &worker->nodes[1 + phase];
	uint64_t start_ns = now_ns();
	worker->phased = node;
	while (now_ns() - start_ns < PHASE_NS)
		worker->ring[0].value = through_argument(node) + through_index(worker, 1 + phase) +
		                        through_fixed(worker) + through_phased(worker) +
		                        through_toggled(worker) + through_chase(worker->ring) +
		                        through_straddler(&worker->straddler);
	range_log("argument", start_ns, &node->value, 1);
	range_log("index", start_ns, &node->value, 1);
	range_log("fixed", start_ns, &worker->fixed, 1);
	range_log("fixed", start_ns, &worker->nodes[0], 2 * sizeof(long));
	range_log("phased", start_ns, &worker->phased, 1);
	range_log("phased", start_ns, node, 2 * sizeof(long));
	range_log("toggled", start_ns, &worker->toggled, 1);
	range_log("toggled", start_ns, &worker->nodes[NODES - 1], 2 * sizeof(long));
	range_log("straddler", start_ns, &worker->straddler, sizeof(worker->straddler));
	range_log("chase", start_ns, worker->ring, sizeof(worker->ring));
	range_log("%", start_ns, (char *)__builtin_frame_address(0) - FRAME_REACH, FRAME_REACH);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	for (int i = 0; i < NODES; i++) {
		worker->nodes[i].next = &worker->nodes[i];
		worker->ring[i].next = &worker->ring[(i + 1) % NODES];
	}
	worker->fixed = &worker->nodes[0];
	for (int phase = 0; phase < PHASES; phase++)
		phase_run(worker, phase);
	return NULL;
}

int main(void)
{
	static _Alignas(64) struct worker workers[2];
	pthread_t other;
	if (pthread_create(&other, NULL, work, &workers[1]))
		return 1;
	work(&workers[0]);
	return pthread_join(other, NULL);
}
