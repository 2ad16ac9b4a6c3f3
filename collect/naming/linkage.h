/* Where a binary's global offset table and calls lead. */
#pragma once

#include "collect/naming/traced_function.h"

struct link_target {
	const char *name; /* NULL if the loader need not look it up */
	uint64_t address; /* in the same binary; 0 if it is defined elsewhere */
};

/* What the loader puts at ADDRESS; all zeroes unless that is a slot of the table. */
struct link_target link_slot_target(struct binary *binary, uint64_t address);

/* Where the call with that index leads. */
struct link_target link_call_target(const struct traced_function *caller, size_t index);

/* Whether the call or jump with that index goes straight to CALLEE, and not to what then jumps
 * there. */
bool link_call_enters(const struct traced_function *caller, size_t index,
                      const struct traced_function *callee);

/*
 * A function that ends by taking a lock leaves no return address of its own. If the call with that
 * index is to such a one, this is the end of its jump; else 0.
 */
uint64_t link_tail_call_to_lock(const struct traced_function *caller, size_t index);
