/* Finds the user's call that a sample inside a library's lock belongs to. */
#pragma once

#include "collect/import/catalog.h"

/* Starts as zeroes. */
struct lock_callers {
	struct map functions;  /* that have been decoded */
	struct map tail_calls; /* by the id of a call's code: the end of its callee's jump */
	VECTOR(uint64_t) chain;
};

void lock_callers_free(struct lock_callers *cache);

/* Return addresses, innermost first. */
struct call_chain {
	const uint64_t *items;
	size_t count;
};

/*
 * The index in CHAIN, the callers of IP, of the user's call to take or release a lock; its count if
 * there is none. A function that left by a tail call is put back in, so CHAIN may then point into
 * CACHE until the next call.
 */
size_t lock_caller_find(struct lock_callers *cache, struct catalog *catalog,
                        const struct process *process, uint64_t ip, struct call_chain *chain);
