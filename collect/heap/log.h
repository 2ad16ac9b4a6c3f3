/*
 * The preloaded library's end of the heap log.
 *
 * Nothing in this folder may allocate from the workload's allocator, or have thread-local
 * variables: they lengthen a table that pthread_create allocates, which moves every later block.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "collect/heap/log_format.h"

#pragma GCC visibility push(hidden)

/* NULL while nothing is logged. */
extern struct heap_log_file *heap_log;

/* A copy of the header's, whose line other threads keep writing to. */
extern int64_t clock_lead_ns;

/* Maps the log that the environment names; NULL if there is none. */
struct heap_log_file *log_map(void);

/* A zeroed entry, whose kind is to be set last; NULL when the log is full. */
struct heap_entry *log_claim(void);

/* Zeroed memory that costs nothing until it is touched; NULL on failure. errno is kept. */
void *pages_reserve(size_t size);

#pragma GCC visibility pop

static inline uint32_t log_number(const struct heap_entry *entry)
{
	return (uint32_t)(entry - heap_log->entries) + 1;
}

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)(now.tv_nsec + clock_lead_ns);
}
