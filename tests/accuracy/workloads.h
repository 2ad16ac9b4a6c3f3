/* Labelled workloads. Built with FIXED, each does the same work and shares nothing that it need
 * not. */
#pragma once

#include "samples/workload.h"

#include <stdatomic.h>
#include <stdint.h>

struct extent {
	const volatile void *start;
	size_t size;
};

#define EXTENT(object) ((struct extent){&(object), sizeof(object)})

struct workload {
	const char *name; /* NULL ends a list */
	/*
	 * A verdict; "clean"; or "quiet", where inconclusive is right too, since no two threads run
	 * at once or no address can be recovered.
	 */
	const char *expected;
	long rounds;
	void (*work)(int number, long rounds);
	struct extent (*prepare)(void);      /* returns the bytes in question */
	size_t workers;                      /* 0 means two */
	void (*run)(struct shift *, size_t); /* NULL means threads_run */
};

extern const struct workload positives[], negatives[], openmp_workloads[];

/* Work in registers, at -O0 too: about five cycles a step, each waiting for the last. */
static inline __attribute__((always_inline)) uint64_t compute(uint64_t seed, int steps)
{
	register uint64_t value = seed;
	for (register int left = steps; left > 0; left--) {
		value = value * 6364136223846793005U + 1442695040888963407U;
		__asm__ volatile("" : "+r"(value));
	}
	return value;
}
