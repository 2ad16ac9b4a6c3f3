/* Which instructions may last have set a register or a slot of the stack frame. */
#pragma once

#include "collect/naming/known_pointers.h"

enum {
	DEFINITION_LIMIT = 8, /* that reach one use */
	WORK_LIMIT = 4 << 20, /* variable places looked at for one access, give or take */
	POINTER_BYTES = 8,
};

struct definitions {
	size_t indexes[DEFINITION_LIMIT];
	size_t count;
	bool from_entry, from_unknown;
	/* What variables say on the one way into the use, and on any way. */
	struct testimony near, anywhere;
};

/* Fills the zeroed FOUND for the instruction with index USE. Adds to *work, up to its limit. */
void definitions_find(const struct traced_function *function, size_t use, struct storage storage,
                      size_t *work, struct definitions *found);

/* False unless the instruction's memory operand is in the stack frame. */
bool instruction_slot(const struct traced_function *function,
                      const struct flow_instruction *instruction, struct storage *slot);
