/*
 * Model-labelled workloads, for C and C++. Each file of workloads/ is built three times: as it is;
 * with SPLIT, where what could be moved to another line has been; and with FIXED too, where each
 * thread does the same work and shares nothing.
 */
#pragma once

#include "samples/workload.h"

#include <stdint.h>
#ifndef __cplusplus
#include <stdatomic.h>
#endif

#ifdef SPLIT
#define IF_SPLIT(...) __VA_ARGS__
#else
#define IF_SPLIT(...)
#endif

#define APART IF_SPLIT(alignas(128))

/* A function that is called as if it were in another file. */
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

struct extent {
	const volatile void *start;
	size_t size;
};

#define EXTENT(object) ((struct extent){&(object), sizeof(object)})

/* With no split twin there is nothing to split; with no unshared one, the split shares nothing. */
#define SPLIT_TWIN "split"
#define UNSHARED_TWIN "unshared"
#define BOTH_TWINS "split unshared"

struct workload {
	const char *name; /* NULL ends a list */
	/*
	 * The verdicts that are right; "clean"; or "quiet", where inconclusive is right too, since
	 * no two threads run at once or no address can be recovered.
	 */
	const char *expected;
	const char *twins;
	long rounds; /* a first guess at half a second */
	void (*work)(int number, long rounds);
	struct extent (*prepare)(void);      /* returns the bytes in question, if they are known */
	size_t workers;                      /* 0 means two */
	void (*run)(struct shift *, size_t); /* NULL means threads_run */
};

extern const struct workload workloads[];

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

/* Thread 0 sends and thread 1 receives; unshared, each does both for half of the ROUNDS. */
static inline __attribute__((always_inline)) void
messages_pass(int number, long rounds, void (*send)(int shard), void (*receive)(int shard))
{
	for (rounds /= SHARDS; rounds--;) {
		if (SHARDS > 1 || !number)
			send(number % SHARDS);
		if (SHARDS > 1 || number)
			receive(number % SHARDS);
	}
}
