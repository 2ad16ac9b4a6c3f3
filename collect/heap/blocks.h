/*
 * Notes blocks in the log. A block is noted after it is allocated and before it is freed, so one
 * thread at a time deals with an address and no lock is needed.
 */
#pragma once

#include "collect/heap/log.h"

#pragma GCC visibility push(hidden)

bool blocks_start(void);

/* Has a child learn its pid before it can start a thread. It locks, so is for a constructor. */
void blocks_follow_forks(void);

/* FRAME is from call_chain_find. BLOCK may be NULL, here and below. */
void blocks_note_allocated(const void *block, size_t size, size_t alignment, uint32_t frame);

/* Returns the block's entry; NULL if it has none, or was noted as freed already. */
struct heap_entry *blocks_note_freed(const void *block);

bool blocks_is_live(const void *block);

#pragma GCC visibility pop
