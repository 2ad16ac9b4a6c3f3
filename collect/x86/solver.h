/* Works out a trace's terms from the sample: forwards, and backwards through what can be undone. */
#pragma once

#include "collect/x86/trace.h"

/* A term's low BITS bits are those of VALUE, which a sample can evaluate. */
struct x86_solution {
	x86_term value;
	unsigned bits;
};

typedef VECTOR(x86_term) x86_terms;

struct x86_solver {
	struct x86_trace *trace;
	struct x86_solution *solutions; /* by term, for those that the trace made */
	size_t count;
	bool progressed;
};

/* Solves what the registers alone give. TRACE must have its sample, and is not run any further. */
void x86_solver_start(struct x86_solver *solver, struct x86_trace *trace);
void x86_solver_free(struct x86_solver *solver);

/* Goes on with what the stack frame holds or, unless FRAME_ONLY, any memory that was accessed. */
void x86_solver_use_memory(struct x86_solver *solver, bool frame_only);

/* Lastly, what the function's caller may know of the registers at its entry. */
void x86_solver_use_arguments(struct x86_solver *solver);

/* TERM in terms of the sample; 0 if it is not wholly known. */
x86_term x86_solver_answer(const struct x86_solver *solver, x86_term term);

/* Appends terms that are 0 if the trace's path was taken. */
void x86_solver_list_checks(struct x86_solver *solver, x86_terms *checks);
