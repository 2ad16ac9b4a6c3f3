/*
 * Runs a sample's workers side by side: pinned to CPUs in turn, started together, and stopped after
 * a time or a number of rounds. For C and C++. A sample built with -DFIXED is its own fixed twin.
 *
 *     SAMPLE [SECONDS | -n ROUNDS]
 */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <err.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef FIXED
#define IF_FIXED(...) __VA_ARGS__
#define SHARDS 2
#else
#define IF_FIXED(...)
#define SHARDS 1
#endif

#define UNUSED __attribute__((unused))

/* Keeps globals in the order of their definitions, which gcc would reverse. */
#if __has_attribute(no_reorder)
#define IN_ORDER __attribute__((no_reorder))
#else
#define IN_ORDER
#endif

/* WORKERS is an array of struct worker. Both evaluate to main's status. */
#define run_threads(argc, argv, workers)                                                           \
	workers_run(shift_from_arguments(argc, argv), workers,                                     \
	            sizeof(workers) / sizeof((workers)[0]), threads_run)
#define run_processes(argc, argv, workers)                                                         \
	workers_run(shift_from_arguments(argc, argv), workers,                                     \
	            sizeof(workers) / sizeof((workers)[0]), processes_run)

enum {
	BATCH_ROUNDS = 10000,
	WORKER_LIMIT = 16,
};

struct worker {
	const char *name;
	void (*work)(int number, long rounds); /* NUMBER is its place among the workers */
};

struct shift {
	struct worker worker;
	int number;
	double seconds;
	long rounds;
	pthread_barrier_t *start;
};

static inline double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Pins the caller to the NUMBERth of the CPUs that the program may use, wrapping around. */
static inline void cpu_pin(int number)
{
	cpu_set_t allowed, chosen;
	if (sched_getaffinity(getpid(), sizeof(allowed), &allowed))
		err(1, "sched_getaffinity");
	int skip = number % CPU_COUNT(&allowed);
	size_t cpu = 0;
	while (!CPU_ISSET(cpu, &allowed) || skip--)
		cpu++;
	CPU_ZERO(&chosen);
	CPU_SET(cpu, &chosen);
	if (sched_setaffinity(0, sizeof(chosen), &chosen))
		err(1, "sched_setaffinity");
}

static inline void *shared_memory_new(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static inline void *shift_work(void *argument)
{
	struct shift shift = *(struct shift *)argument;
	pthread_setname_np(pthread_self(), shift.worker.name);
	cpu_pin(shift.number);
	pthread_barrier_wait(shift.start);
	double end = seconds_now() + shift.seconds;
	for (long left = shift.rounds; left > 0 && seconds_now() < end; left -= BATCH_ROUNDS)
		shift.worker.work(shift.number, left < BATCH_ROUNDS ? left : (long)BATCH_ROUNDS);
	return NULL;
}

static inline void threads_run(struct shift *shifts, size_t count)
{
	pthread_t threads[WORKER_LIMIT];
	for (size_t index = 0; index < count; index++)
		if (pthread_create(&threads[index], NULL, shift_work, &shifts[index]))
			errx(1, "cannot start a thread");
	for (size_t index = 0; index < count; index++)
		pthread_join(threads[index], NULL);
}

static inline void processes_run(struct shift *shifts, size_t count)
{
	for (size_t index = 0; index < count; index++) {
		pid_t child = fork();
		if (child < 0)
			err(1, "fork");
		if (!child) {
			shift_work(&shifts[index]);
			_exit(0);
		}
	}
	for (int status; wait(&status) > 0;)
		if (status)
			errx(1, "a worker failed");
}

static inline struct shift shift_from_arguments(int argc, char **argv)
{
	struct shift shift = {{NULL, NULL}, 0, 1, LONG_MAX, NULL};
	if (argc == 3 && !strcmp(argv[1], "-n")) {
		shift.rounds = strtol(argv[2], NULL, 10);
		shift.seconds = INFINITY;
	} else if (argc > 1) {
		shift.seconds = argc == 2 ? strtod(argv[1], NULL) : 0;
	}
	if (shift.rounds <= 0 || shift.seconds <= 0)
		errx(2, "give a number of seconds, or -n and a number of rounds");
	return shift;
}

static inline int workers_run(struct shift shift, const struct worker *workers, size_t count,
                              void (*start)(struct shift *, size_t))
{
	struct shift shifts[WORKER_LIMIT];
	pthread_barrierattr_t shared;
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	shift.start = (pthread_barrier_t *)shared_memory_new(sizeof(*shift.start));
	pthread_barrier_init(shift.start, &shared, (unsigned)count);
	for (size_t index = 0; index < count; index++, shift.number++) {
		shift.worker = workers[index];
		shifts[index] = shift;
	}
	start(shifts, count);
	return 0;
}
