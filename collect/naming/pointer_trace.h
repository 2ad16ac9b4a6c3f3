/* Follows an address back through a function's instructions to variables of known type. */
#pragma once

#include "collect/naming/pointers.h"
#include "collect/naming/traced_function.h"

/* An instruction in its function. */
struct traced_frame {
	const struct traced_function *function;
	size_t index;
};

/* The first argument of the call that is the first frame's instruction. */
struct pointer trace_first_argument(const struct traced_frame *frames, size_t count);

/* What the first frame's memory operand points to. The other frames are the calls that led there.
 */
struct pointer trace_memory_operand(const struct traced_frame *frames, size_t count);
