/* The pointers that the declarations describe, at which a trace ends. */
#pragma once

#include "collect/naming/pointers.h"
#include "collect/naming/traced_function.h"

/* Gathers what variables say of one value. All zeroes is a start. */
struct testimony {
	struct pointer pointer;
	bool contradictory;
};

/* Hears the variables that use a register or an 8-byte slot just before the code at ADDRESS. */
void testimony_hear(struct testimony *testimony, const struct traced_function *function,
                    uint64_t address, struct storage storage);

/* The address of MEMORY, which is in the stack frame, if a variable lies there. */
struct pointer pointer_to_local(const struct traced_function *function, uint64_t address,
                                struct storage memory);

/* ADDRESS is the binary's own. */
struct pointer pointer_to_global(const struct traced_function *function, uint64_t address);

/* The value at ADDRESS, which is in a global or in the table of their addresses. */
struct pointer pointer_in_global(const struct traced_function *function, uint64_t address);

/* What the function that starts at ADDRESS, in the same binary, returns. */
struct pointer pointer_returned(const struct traced_function *function, uint64_t address);

/* To the variable at that OFFSET from the thread pointer. */
struct pointer pointer_to_thread_local(const struct traced_function *function, int64_t offset);
