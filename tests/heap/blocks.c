/* Allocates in each way that C has. The argument names a scenario. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "probe.h"

#define APART __attribute__((noinline)) static

struct queue {
	long head, tail;
};

static void *checked(void *block)
{
	if (!block)
		abort();
	return block;
}

APART char *xmalloc(size_t size)
{
	return (char *)checked(malloc(size));
}

APART void *memory_obtain(size_t size)
{
	return checked(xmalloc(size));
}

static inline void *zeroes(size_t size)
{
	return checked(calloc(1, size));
}

APART struct queue *queue_alloc(void)
{
	return EXPECT(malloc(sizeof(struct queue)), sizeof(struct queue), 0);
}

/* Its frame has another size at each call. */
APART void *scratch_malloc(size_t size)
{
	char scratch[size];
	__asm__ volatile("" : : "r"(scratch) : "memory");
	return checked(xmalloc(8));
}

static void forms(void)
{
	void *aligned = NULL;
	EXPECT(malloc(24), 24, 0);
	EXPECT(malloc(1 << 22), 1 << 22, 0);
	EXPECT(calloc(5, 8), 40, 0);
	EXPECT(realloc(xmalloc(8), 3000), 3000, 0);
	EXPECT(reallocarray(NULL, 9, 8), 72, 0);
	EXPECT(aligned_alloc(64, 128), 128, 64);
	EXPECT(memalign(256, 10), 10, 256);
	EXPECT(posix_memalign(&aligned, 128, 50) ? NULL : aligned, 50, 128);
	EXPECT(valloc(7), 7, (size_t)getpagesize());
	EXPECT(strdup(__FILE__), sizeof(__FILE__), 0);
	EXPECT(xmalloc(33), 33, 0);
	EXPECT(xmalloc(33), 33, 0);
	EXPECT(memory_obtain(34), 34, 0);
	EXPECT(zeroes(35), 35, 0);
	for (volatile size_t size = 1 << 20; size; size /= 16)
		EXPECT(scratch_malloc(size), 8, 0);
	queue_alloc();
}

static void reuse(void)
{
	for (int round = 0; round < 2; round++) {
		free(EXPECT(malloc(40), 40, 0));
		char *block = EXPECT(malloc(36), 36, 0);
		uintptr_t address = (uintptr_t)block;
		free(block);
		EXPECT_NONE(address);
	}
	for (size_t i = 0; i < 3000000; i++)
		free(i % 2 ? xmalloc(33 + i % 7) : memory_obtain(40));
	const int line = __LINE__ + 1;
	char *kept = xmalloc(37);
	volatile size_t too_much = SIZE_MAX / 2;
	uintptr_t address = (uintptr_t)kept;
	if (realloc(kept, too_much))
		abort();
	usleep(50000);
	probe(address, 37, 0, __FILE__, line);
}

static void family(void)
{
	const int line = __LINE__ + 1;
	char *inherited = xmalloc(48), *dropped = xmalloc(56);
	uintptr_t address = (uintptr_t)dropped;
	if (!fork()) {
		probe((uintptr_t)inherited, 48, 0, __FILE__, line);
		probe(address, 56, 0, __FILE__, line);
		free(dropped);
		EXPECT_NONE(address);
		EXPECT(malloc(50), 50, 0);
		execl("/proc/self/exe", "blocks", "forms", NULL);
		abort();
	}
	free(inherited);
	wait(NULL);
	probe(address, 56, 0, __FILE__, line);
}

static void *thread_allocate(void *unused __attribute__((unused)))
{
	for (size_t size = 1; size < 200; size++)
		EXPECT(xmalloc(size), size, 0);
	return NULL;
}

static void threads(void)
{
	pthread_t started[4];
	for (size_t i = 0; i < 4; i++)
		pthread_create(&started[i], NULL, thread_allocate, NULL);
	for (size_t i = 0; i < 4; i++)
		pthread_join(started[i], NULL);
}

static void flood(void)
{
	char *early = EXPECT(malloc(24), 24, 0);
	for (size_t i = 0; i < 2200000; i++)
		xmalloc(8);
	free(early);
	EXPECT_NONE((uintptr_t)xmalloc(20));
}

static void *thread_idle(void *nothing)
{
	return nothing;
}

static void places(void)
{
	for (size_t size = 1; size < 2000; size += 61) {
		pthread_t thread;
		pthread_create(&thread, NULL, thread_idle, NULL);
		pthread_join(thread, NULL);
		printf("%zx\n", (size_t)xmalloc(size) % 4096);
	}
}

static void plugin(void)
{
	void *library = checked(dlopen("./plugin.so", RTLD_NOW | RTLD_LOCAL));
	((void (*)(void))checked(dlsym(library, "allocate_each_way")))();
	dlclose(library);
	EXPECT(xmalloc(24), 24, 0);
}

static void killed(void)
{
	forms();
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {{"forms", forms},   {"reuse", reuse},   {"threads", threads},
	                 {"flood", flood},   {"places", places}, {"plugin", plugin},
	                 {"killed", killed}, {"family", family}};
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++)
		if (!strcmp(argv[1], scenarios[i].name))
			scenarios[i].run();
	return 0;
}
