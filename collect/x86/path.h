/* The ways by which a thread can have come to an instruction, and the way it goes on. */
#pragma once

#include "collect/x86/trace.h"

enum {
	X86_PATH_LIMIT = 40,
	X86_AHEAD_LIMIT = 48,
};

/* Indexes of instructions, the latest first; steps[0] is the one about to run. */
struct x86_path {
	const struct x86_function *function;
	uint32_t steps[X86_PATH_LIMIT];
	size_t count;
	uint32_t lost; /* X86_BITs of the registers that are not known at steps[0] */
};

/* The way on from an instruction, which is the first of the steps. */
struct x86_way {
	uint32_t steps[X86_AHEAD_LIMIT + 1];
	size_t count; /* of those that run; steps[count] comes after them */
};

static inline const struct x86_instruction *x86_path_step(const struct x86_path *path, size_t step)
{
	return &path->function->instructions.items[path->steps[step]];
}

/* Lengthens the path for as long as only one instruction can have run before it. */
void x86_path_extend(struct x86_path *path);

/* Those that can have run before the path; none if that is not known, is a call or is too far. */
const uint32_t *x86_path_sources(const struct x86_path *path, size_t *count);

/* Starts TRACE and runs the path up to its sample. */
void x86_path_trace(const struct x86_path *path, struct x86_trace *trace);

/* Goes once round the loop if START is in a small one. It ends before any call. */
struct x86_way x86_way_from(const struct x86_function *function, size_t start);

void x86_way_trace(const struct x86_way *way, struct x86_trace *trace);

/* Whether FROM is the jump over a loop's body to the loop's test, at TO, and the body has no call.
 */
bool x86_jump_enters_loop(const struct x86_function *function, size_t from, size_t to);
