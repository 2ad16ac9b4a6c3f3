/* A function's instructions and variables, read once. */
#pragma once

#include "collect/naming/declarations.h"

struct traced_function {
	struct binary *binary;
	const struct architecture *architecture;
	const struct declarations *declarations;
	struct flow_graph code;
	variable_places places;
	struct map *known; /* the set that it is in */
};

/* The function around the binary's own ADDRESS, added to KNOWN; NULL if it cannot be decoded. */
const struct traced_function *traced_function_at(struct map *known, struct binary *binary,
                                                 uint64_t address);
void traced_functions_free(struct map *known);

static inline const struct flow_instruction *
traced_instruction(const struct traced_function *function, size_t index)
{
	return &function->code.instructions.items[index];
}

/* The memory at REG + OFFSET just before the instruction at ADDRESS, by BASE_FRAME if it can be. */
struct storage storage_in_memory(const struct traced_function *function, uint64_t address,
                                 uint8_t reg, int64_t offset);

/* The memory at the stack pointer, likewise. */
struct storage storage_at_stack_top(const struct traced_function *function, uint64_t address);
