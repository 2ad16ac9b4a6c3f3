/* What the C and the C++ halves of the interposed allocator share. */
#pragma once

#include "collect/heap/blocks.h"
#include "collect/heap/call_chain.h"

#define EXPORTED __attribute__((visibility("default")))

/* Notes a block for the caller of the function in which this stands. */
#define NOTE_ALLOCATED(block, size, alignment)                                                     \
	do {                                                                                       \
		if (heap_log)                                                                      \
			blocks_note_allocated(block, size, alignment, CALL_CHAIN());               \
	} while (0)

#pragma GCC visibility push(hidden)

extern bool interpose_started;

/* Finds the real functions and opens the log. There is one thread, since starting another
 * allocates. */
void interpose_start(void);

/* The function that NAME would be without us. If there is none, we stop offering ours. */
void *interpose_find(const char *name);

/* The part of the start that concerns new and delete. */
void operators_find(void);

#pragma GCC visibility pop

/* The constructors of other libraries run before ours, and allocate. */
static inline void interpose_ensure_started(void)
{
	if (__builtin_expect(!interpose_started, false))
		interpose_start();
}
