/* Waits that do not show at an access with its address in registers. Give the name of one. */
#include "samples/workload.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#define CALLED __attribute__((noinline, used))

struct slot {
	volatile uint64_t busy;
	volatile uint32_t limit;
	struct slot *volatile next;
};

static _Thread_local struct slot *own;
static alignas(64) atomic_long turn;

static uint64_t stir(uint64_t value)
{
	for (int round = 0; round < 8; round++)
		value = value * 6364136223846793005U + (value >> 29);
	return value;
}

CALLED static void fence_pass(void)
{
	own->busy = 1;
	atomic_thread_fence(memory_order_seq_cst);
}

/* In assembly, since it matters that each load overwrites its base. */
CALLED static uint64_t argument_read(struct slot *slot)
{
	__asm__ volatile("movl 8(%0), %k0" : "+D"(slot));
	return (uintptr_t)slot;
}

CALLED static uint64_t thread_local_read(void)
{
	struct slot *slot = own;
	__asm__ volatile("movl 8(%0), %k0" : "+r"(slot));
	return (uintptr_t)slot;
}

static const char *name;
static struct slot *slots;

static void *work(void *second)
{
	cpu_pin(second != NULL);
	struct slot *volatile hidden = slots;
	struct slot *slot = own = second && !strcmp(name, "fence") ? hidden + 1 : hidden;
	uint64_t value = (uintptr_t)second + 1;
	if (!strcmp(name, "fence"))
		for (;;)
			fence_pass();
	if (!strcmp(name, "spin"))
		for (long wanted = !second;; wanted += 2) {
			while (turn != wanted)
				__builtin_ia32_pause();
			turn = wanted + 1;
		}
	if (second)
		for (;;)
			__atomic_fetch_add(&slot->busy, 1, __ATOMIC_RELAXED);
	if (!strcmp(name, "argument"))
		for (;;)
			value = stir(value + argument_read(slot));
	if (!strcmp(name, "thread_local"))
		for (;;)
			value = stir(value + thread_local_read());
	for (;;) {
		__asm__ volatile("mov 16(%0), %0" : "+r"(slot));
		for (int step = 0; step < 3; step++)
			value = stir(value + (step == 1 ? hidden->limit : (uintptr_t)slot));
		__asm__ volatile("" : "+r"(slot) : "r"(value));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	name = argc > 1 ? argv[1] : "";
	slots = memset(aligned_alloc(64, 64), 0, 64);
	slots->next = slots;
	pthread_t threads[2];
	for (size_t index = 0; index < 2; index++)
		pthread_create(&threads[index], NULL, work, index ? threads : NULL);
	usleep(500000);
	return 0;
}
