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

/* Finds the real functions and opens the log, at the first call. False while that is under way. */
bool interpose_ready(void);

/* The part of that which concerns new and delete. */
void operators_find(void);

#pragma GCC visibility pop
