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

/* What the memory operand of the instruction with that index points to. */
struct pointer trace_memory_operand(const struct traced_function *function, size_t index);
