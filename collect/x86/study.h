/* Works out a traced path once, and keeps the answers that each later sample there needs. */
#pragma once

#include "collect/x86/solver.h"

/* Set kept, and the rest to zero; then fill the trace and start the solver. */
struct x86_study {
	struct x86_formula *kept;
	struct x86_trace trace;
	struct x86_solver solver;
	struct map copies;
};

struct planned_access {
	const struct x86_instruction *instruction; /* NULL if there is no access */
	x86_term address;
	uint8_t size, op;
	bool in_frame;
};

/* The registers at the function's entry, as far as the sample gives them. */
struct x86_entry_plan {
	x86_term registers[X86_FLAGS];
	uint64_t address; /* the binary's own */
};

void x86_study_free(struct x86_study *study);

/* Copies a solved term of the trace. */
x86_term x86_study_keep(struct x86_study *study, x86_term term);

struct planned_access x86_study_plan(struct x86_study *study, const struct x86_access *access);

/* Call it before the solver uses arguments, since these are what they are found from. */
void x86_study_plan_entry(struct x86_study *study, struct x86_entry_plan *entry);

/* Fills in all but the address if it returns false. */
bool x86_access_recover(struct x86_formula *formula, const struct planned_access *planned,
                        const struct x86_state *state, struct recovered_access *access);
