/*
 * One thread reads a setting without pause; another computes, and now and then stores a result
 * beside it. The store is in a function of its own, so that no tick's neighbours show it.
 * With the argument "fork" the two are processes, which map the line at different addresses. With
 * "occupied" both use up their debug registers, as a debugger might.
 */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	RUN_MILLISECONDS = 1000,
	BATCH = 10000,
	STEPS_PER_STORE = 100,
};

struct board {
	volatile long setting;
	long spare[4];
	volatile long result;
};

static _Alignas(64) struct board board;
static cpu_set_t allowed;

static long milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Pins the thread to the allowed CPU that has RANK of them before it. */
static void pin(int rank)
{
	cpu_set_t chosen;

	CPU_ZERO(&chosen);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && !rank--)
			CPU_SET(cpu, &chosen);
	sched_setaffinity(0, sizeof(chosen), &chosen);
}

static void debug_registers_occupy(void)
{
	static long unused;
	struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
	                               .size = sizeof(attr),
	                               .bp_type = HW_BREAKPOINT_W,
	                               .bp_addr = (unsigned long)&unused,
	                               .bp_len = sizeof(unused),
	                               .inherit = 1,
	                               .exclude_kernel = 1};
	while (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0)
		;
}

__attribute__((noinline)) static void publish(struct board *shared, long result)
{
	shared->result = result;
}

static void *compute(void *shared)
{
	pin(1);
	pthread_setname_np(pthread_self(), "publisher");
	unsigned long value = 1;
	for (long start = milliseconds(); milliseconds() - start < RUN_MILLISECONDS;) {
		for (int i = 0; i < BATCH; i++) {
			for (int step = 0; step < STEPS_PER_STORE; step++)
				value = value * 6364136223846793005U + (value >> 33);
			publish(shared, (long)value);
		}
	}
	return NULL;
}

__attribute__((noinline)) static long consult(const struct board *shared)
{
	pin(0);
	long sum = 0;
	for (long start = milliseconds(); milliseconds() - start < RUN_MILLISECONDS;)
		for (int i = 0; i < BATCH; i++)
			sum += shared->setting;
	return sum;
}

static int run_as_processes(void)
{
	int file = memfd_create("board", 0);
	if (ftruncate(file, sizeof(board)))
		return 1;
	void *first = mmap(NULL, sizeof(board), PROT_READ, MAP_SHARED, file, 0);
	if (fork())
		return consult(first) || wait(NULL) < 0;
	void *second = mmap(NULL, sizeof(board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	munmap(first, sizeof(board));
	return compute(second) != NULL;
}

int main(int argc, char **argv)
{
	pthread_t writer;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (argc > 1 && !strcmp(argv[1], "fork"))
		return run_as_processes();
	if (argc > 1 && !strcmp(argv[1], "occupied"))
		debug_registers_occupy();
	return pthread_create(&writer, NULL, compute, &board) || consult(&board) ||
	       pthread_join(writer, NULL);
}
