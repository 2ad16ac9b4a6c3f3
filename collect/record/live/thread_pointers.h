/* Finds each thread's thread pointer, which its own variables are addressed from. No tick has it.
 */
#pragma once

#include "c2cdb/map.h"
#include "collect/access/tick_memory.h"
#include "collect/host/host.h"

/* Starts as zeroes. */
struct thread_pointers {
	steady_words words; /* with a value of 0 where there is none */
	struct map latest;  /* by tid: the number of its word, from 1 */
};

/* That of RECORD's thread. */
bool thread_pointer_find(struct thread_pointers *pointers, const struct host *host,
                         const struct perf_record *record, uint64_t *value);

/* Frees POINTERS, and adds what was found to WORDS. */
void thread_pointers_finish(struct thread_pointers *pointers, steady_words *words);
