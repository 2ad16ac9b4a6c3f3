/* A decoded x86-64 function: its instructions, and which can run just before which. */
#pragma once

#include "collect/isa/architecture.h"
#include "collect/x86/instruction.h"

struct x86_function {
	VECTOR(struct x86_instruction) instructions; /* by rising address */
	struct flow_entry *entries;                  /* one for each instruction */
	uint32_t *predecessors;                      /* indexes of instructions */
	uint32_t computed_jumps; /* X86_BITs of the registers that it jumps through */
	size_t frame_start;      /* the index after "mov rbp, rsp"; 0 without a frame pointer */
	bool frame_escapes;      /* it makes a pointer into its own stack frame */
};

enum {
	X86_FUNCTION_BYTES_LIMIT = 4 << 20
};

/* ADDRESS is the binary's own. NULL if SIZE is 0 or over the limit. */
struct x86_function *x86_function_decode(const uint8_t *bytes, size_t size, uint64_t address,
                                         const struct constant_memory *constants);
void x86_function_free(struct x86_function *function);
DEFINE_CLEANUP(struct x86_function, x86_function_free)

/* False unless an instruction starts at ADDRESS. */
bool x86_function_find(const struct x86_function *function, uint64_t address, size_t *index);

/* Those that can run just before INDEX: by falling through (calls too), branching or a table. */
static inline const uint32_t *x86_function_predecessors(const struct x86_function *function,
                                                        size_t index, size_t *count)
{
	*count = function->entries[index].count;
	return function->predecessors + function->entries[index].first;
}

/* Whether the instruction's memory operand is based on the stack or frame pointer. */
bool x86_function_is_frame_access(const struct x86_function *function,
                                  const struct x86_instruction *instruction);
