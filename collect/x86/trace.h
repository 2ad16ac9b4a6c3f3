/* Runs one path through a function on symbols instead of numbers, across the moment of a sample. */
#pragma once

#include "collect/x86/formula.h"
#include "collect/x86/function.h"

struct x86_access {
	const struct x86_instruction
		*instruction; /* NULL for a store that only may have happened */
	x86_term address;
	x86_term value;    /* what the bytes hold afterwards */
	x86_term provided; /* the access happens only if this is not 0; term 0 if it always does */
	uint16_t size;
	uint8_t op; /* enum access_op */
	bool in_frame;
};

/* If the path was taken, TERM equals the constant or sampled register in VALUE. */
struct x86_fact {
	x86_term term, value;
};

struct x86_trace {
	const struct x86_function *function;
	struct x86_formula formula;
	x86_term registers[X86_REGISTER_COUNT];
	x86_term first_registers[X86_FLAGS];
	bool starts_at_entry; /* so first_registers are as the caller left them */
	bool memory_is_still; /* no other thread changes it */
	VECTOR(struct x86_access) accesses;
	VECTOR(struct x86_fact) facts;
	size_t recent_from; /* the accesses before this one may have been made long ago */
	size_t sampled_at;  /* how many accesses came before the sample */
	bool sampled;
	x86_term provided; /* that the branches since the sample go the path's way */
};

void x86_trace_start(struct x86_trace *trace, const struct x86_function *function);
void x86_trace_free(struct x86_trace *trace);

/* Runs an instruction, not a call, after which control goes to the binary's address NEXT. */
void x86_trace_run(struct x86_trace *trace, const struct x86_instruction *instruction,
                   uint64_t next);

/* Allows for the instruction having run any number of times. A call must not reach the frame. */
void x86_trace_forget(struct x86_trace *trace, const struct x86_instruction *instruction);

/* The sample is taken here. It lacks the registers whose X86_BITs are in LOST. */
void x86_trace_sample(struct x86_trace *trace, uint32_t lost);

/* Whether memory at the sample holds the value of the access with this INDEX. */
bool x86_trace_is_current(const struct x86_trace *trace, size_t index);
