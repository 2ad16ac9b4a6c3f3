/* Follows an address back through a function's instructions to variables of known type. */
#pragma once

#include "collect/decode/x86_function.h"
#include "collect/resolve/pointers.h"
#include "collect/resolve/variables.h"

struct traced_function {
	struct binary *binary;
	struct x86_function *code;
	variable_places places;
};

/* An instruction, and the call by which its function was entered, if that is known. */
struct traced_frame {
	const struct traced_function *function;
	size_t index;
	const struct traced_frame *caller;
};

/* What the instruction's memory operand points to. */
struct pointer trace_memory_operand(const struct traced_frame *frame);
