/* Ways in which C code reaches a field through a pointer, each with the name it should get. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

struct slot {
	int id;
	long hits, misses;
};

typedef struct {
	short kind;
	unsigned ready : 1, done : 1, : 0;
	unsigned level : 8;
	union {
		long number;
		char text[8];
	};
} header_t;

struct queue {
	long head;
	atomic_long tail;
	struct slot own;
	pthread_mutex_t lock;
	long small[4], large[4];
	struct slot slots[4];
	struct queue *next;
};

struct worker {
	int number;
	struct queue *queue;
};

struct log {
	long count;
	long entries[];
};

struct queue *the_queue;
struct worker workers[4];
volatile int one = 1, three = 3;

APART void plain(struct queue *queue)
{
	queue->head++;
}
APART void atomic(struct queue *queue)
{
	atomic_fetch_add(&queue->tail, 1);
}
APART void nested(struct queue *queue)
{
	queue->own.misses = 7;
}
APART void fixed_element(struct queue *queue)
{
	queue->slots[2].hits++;
}
APART void any_element(struct queue *queue, int i)
{
	queue->slots[i].misses++;
}
APART void after_head(struct queue *queue, int i)
{
	atomic_fetch_add(&queue->tail, 1);
	queue->slots[i].misses++;
}
APART void whole_array(long (*counts)[4], long i)
{
	(*counts)[i]++;
}
APART void any_scalar(struct queue *queue, long i)
{
	queue->large[i]++;
}
APART void scalar_before(struct queue *queue, long i)
{
	queue->large[i - 1]++;
}
APART void array(struct slot *slots, int i)
{
	slots[i].hits++;
}
APART void scalars(long *counts, int i)
{
	counts[i]++;
}
APART void chain(struct worker *worker)
{
	worker->queue->own.id = 3;
}
APART void by_global(void)
{
	the_queue->own.hits++;
}
APART void by_global_array(int i)
{
	workers[i].queue->head++;
}
APART void flexible(struct log *log, int i)
{
	log->entries[i]++;
}
APART void bits(header_t *header)
{
	header->level = 3;
}
APART void shared_bits(header_t *header)
{
	header->done = 1;
}
APART void in_union(header_t *header)
{
	header->number++;
}
APART void locking(struct queue *queue)
{
	if (pthread_mutex_lock(&queue->lock))
		abort();
}
APART void bump(long *counter)
{
	++*counter;
}
APART struct queue *queue_get(void)
{
	return the_queue;
}
APART void returned(void)
{
	queue_get()->own.misses++;
}
APART void bytes(char *memory)
{
	*(long *)(memory + 8) = 1;
}

APART void *thread(void *argument)
{
	struct worker *worker = argument;
	for (int i = 0; i < three; i++)
		atomic_fetch_add(&worker->queue->tail, 1);
	return NULL;
}

APART void field_pointer(struct queue *queue)
{
	volatile long *misses = &queue->own.misses;
	for (int i = 0; i < three; i++)
		++*misses;
}

APART void walk(struct slot *slots, int count)
{
	for (struct slot *slot = slots; slot < slots + count; slot++)
		*(volatile long *)&slot->misses = 1;
}

APART void count_up(struct queue *queue, int count)
{
	for (int i = 0; i < count; i++)
		*(volatile long *)&queue->slots[i].hits = i;
}

APART void chase(struct queue *queue)
{
	for (; queue; queue = queue->next)
		queue->own.hits++;
}

APART void either(struct queue *queue, int first)
{
	long *counter = first ? &queue->own.hits : &queue->own.misses;
	++*counter;
}

APART void redirect(long **counter, long *other)
{
	*counter = other;
}

APART void redirected(struct queue *queue)
{
	long *counter = &queue->head;
	redirect(&counter, &queue->own.hits);
	++*counter;
}

APART void container(long *hits)
{
	struct slot *slot = (struct slot *)((char *)hits - offsetof(struct slot, hits));
	for (int i = 0; i < three; i++)
		*(volatile long *)&slot->misses = 1;
}

APART void after_header(struct slot *header)
{
	struct worker *worker = (struct worker *)(header + 1);
	worker->number = 1;
}

APART void spilled(struct queue *queue)
{
	for (int i = 0; i < three; i++) {
		__asm__ volatile("" ::: "rbx", "r12", "r13", "r14", "r15", "memory");
		queue_get();
		queue->own.id = i;
	}
}

int main(void)
{
	void *volatile page = probe_start(); /* so that main tells nothing of its type */
	struct queue *queue = workers[1].queue = the_queue = page;
	PROBE("struct queue.head", plain(page));
	PROBE("struct queue.tail", atomic(page));
	PROBE("struct queue.own.misses", nested(page));
	PROBE("struct queue.slots[2].hits", fixed_element(page));
	PROBE("struct queue.slots[].misses", any_element(page, three));
	PROBE("struct queue.slots[3].misses", after_head(page, three));
	PROBE("struct queue.large[]", any_scalar(page, three));
	PROBE("?struct queue.large[]", scalar_before(page, three));
	PROBE("struct slot[].hits", array(page, three));
	PROBE("long[]", scalars(page, three));
	PROBE("long[]", whole_array(page, three));
	PROBE("struct queue.own.id", chain(&workers[1]));
	PROBE("struct queue.own.hits", by_global());
	PROBE("struct queue.head", by_global_array(one));
	PROBE("struct log.entries[]", flexible(page, three));
	PROBE("header_t.level", bits(page));
	PROBE("header_t.ready|done", shared_bits(page));
	PROBE("header_t.number", in_union(page));
	PROBE("struct queue.own.misses", returned());
	PROBE("struct queue.tail", thread(&workers[1]));
	PROBE("struct queue.own.misses", field_pointer(page));
	PROBE("struct slot[].misses", walk(page, three));
	PROBE("struct queue.slots[].hits", count_up(page, three));
	PROBE("struct queue.next", chase(page));
	PROBE("struct queue.own.id", spilled(page));
	PROBE("struct queue.own.hits", bump(&queue->own.hits));
	PROBE("?struct queue.own.misses", either(page, !one));
	PROBE("?struct queue.own.hits", redirected(page));
	PROBE("?struct slot.misses", container((long *)page + 1));
	PROBE("?struct worker.number", after_header(page));
	PROBE("?", bytes(page));
	memset(page, 0, sizeof(*queue));
	PROBE("struct queue.lock", locking(page));
}
