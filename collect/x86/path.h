/* The ways by which a thread can have come to an instruction, and the way it goes on. */
#pragma once

#include "collect/x86/trace.h"

enum {
	X86_PATH_LIMIT = 40
};

/* Indexes of instructions, the latest first; steps[0] is the one about to run. */
struct x86_path {
	const struct x86_function *function;
	uint32_t steps[X86_PATH_LIMIT];
	size_t count;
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

/* Runs on from the sample, once round the loop if it is in a small one. */
void x86_path_trace_ahead(const struct x86_path *path, struct x86_trace *trace);

/* Whether FROM is the jump over a loop's body to the loop's test, at TO, and the body has no call.
 */
bool x86_jump_enters_loop(const struct x86_function *function, size_t from, size_t to);
