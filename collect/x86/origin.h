/* Where the value in a register came from, on every path through a function. */
#pragma once

#include "collect/x86/function.h"

struct x86_origin {
	enum x86_register argument; /* held it when the function was entered, or X86_NO_REGISTER */
	int64_t constant;           /* if it is no argument */
};

/* Follows the low 4 bytes of REG back from just before INDEX; false unless all paths agree. */
bool x86_origin_find(const struct x86_function *function, size_t index, enum x86_register reg,
                     struct x86_origin *origin);
