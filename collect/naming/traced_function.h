/* An x86-64 function's instructions and variables, read once. */
#pragma once

#include "collect/naming/variables.h"
#include "collect/x86/function.h"

struct traced_function {
	struct binary *binary;
	struct x86_function *code;
	variable_places places;
	struct map *known; /* the set that it is in */
};

/* The function around the binary's own ADDRESS, added to KNOWN; NULL if it cannot be decoded. */
const struct traced_function *traced_function_at(struct map *known, struct binary *binary,
                                                 uint64_t address);
void traced_functions_free(struct map *known);

static inline const struct x86_instruction *
traced_instruction(const struct traced_function *function, size_t index)
{
	return &function->code->instructions.items[index];
}
