/*
 * The preloaded library's end of the heap log.
 *
 * Code in this folder runs wherever the program allocates, under any of its locks. So it takes no
 * lock, and calls only what libc.h lists. Nor may it allocate from the workload's allocator, or
 * have thread-local variables: they lengthen a table that pthread_create allocates, which moves
 * every later block.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collect/heap/libc.h"
#include "collect/heap/log_format.h"

/* A process maps only the segments that it writes to. The header takes the place of entry 0. */
enum {
	SEGMENT_ENTRIES = 4096,
	SEGMENT_SIZE = SEGMENT_ENTRIES * sizeof(struct heap_entry),
	SEGMENT_COUNT = HEAP_ENTRY_LIMIT / SEGMENT_ENTRIES + 1,
};

#pragma GCC visibility push(hidden)

/* NULL while nothing is logged. */
extern struct heap_log_header *heap_log;

extern struct heap_entry *log_segments[SEGMENT_COUNT];

/* A copy of the header's, whose line other threads keep writing to. */
extern int64_t clock_lead_ns;

/* Maps the log that the environment names; NULL if there is none. */
struct heap_log_header *log_map(void);

/* The number of a zeroed entry, whose kind is to be set last; 0 if there is no room. */
uint32_t log_claim(void);

#pragma GCC visibility pop

/* NUMBER is one that this process or its parent claimed. */
static inline struct heap_entry *log_entry(uint32_t number)
{
	return __atomic_load_n(&log_segments[number / SEGMENT_ENTRIES], __ATOMIC_RELAXED) +
	       number % SEGMENT_ENTRIES;
}

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;
	libc.clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)(now.tv_nsec + clock_lead_ns);
}
