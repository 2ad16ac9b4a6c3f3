/* Threads that pass each other messages. Unshared, each passes half of them to itself. */
#include "tests/accuracy/workloads.h"

enum {
	RING_SIZE = 65536
};

static alignas(128) struct {
	atomic_long head;
	APART atomic_long tail;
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

static struct mailbox {
	alignas(128) volatile long question;
	APART volatile long answer;
} mailboxes[SHARDS];

static struct extent mailboxes_prepare(void)
{
	return EXTENT(mailboxes);
}

static void question_ask(int shard)
{
	struct mailbox *box = &mailboxes[shard];
	long asked = box->question;
	while (box->answer != asked)
		;
	box->question = asked + 1;
}

static void question_answer(int shard)
{
	struct mailbox *box = &mailboxes[shard];
	long answered = box->answer;
	while (box->question == answered)
		;
	box->answer = answered + 1;
}

static void question_and_answer(int number, long rounds)
{
	messages_pass(number, rounds, question_ask, question_answer);
}

enum {
	QUEUE_SIZE = 4
};

static struct queue {
	alignas(128) volatile long written;
	APART volatile long taken;
	APART volatile int items[QUEUE_SIZE];
} queues[SHARDS];

static struct extent queues_prepare(void)
{
	return EXTENT(queues);
}

static void queue_put(int shard)
{
	struct queue *queue = &queues[shard];
	while (queue->written - queue->taken == QUEUE_SIZE)
		;
	queue->items[queue->written % QUEUE_SIZE] = 1;
	queue->written++;
}

static void queue_take(int shard)
{
	struct queue *queue = &queues[shard];
	while (queue->written == queue->taken)
		;
	(void)queue->items[queue->taken % QUEUE_SIZE];
	queue->taken++;
}

/* Unlike the ring's, each side reads the other's index for every item. */
static void short_queue(int number, long rounds)
{
	messages_pass(number, rounds, queue_put, queue_take);
}

const struct workload workloads[] = {
	{"ring_buffer", "false", SPLIT_TWIN, 20000000, ring_buffer, ring_prepare, 0, NULL},
	{"question_and_answer", "true", BOTH_TWINS, 3000000, question_and_answer, mailboxes_prepare,
         0, NULL},
	{"short_queue", "true", BOTH_TWINS, 6000000, short_queue, queues_prepare, 0, NULL},
	{0},
};
