#include "collect/x86/study.h"

void x86_study_free(struct x86_study *study)
{
	x86_solver_free(&study->solver);
	x86_trace_free(&study->trace);
	map_free(&study->copies);
}

x86_term x86_study_keep(struct x86_study *study, x86_term term)
{
	return x86_term_copy(&study->trace.formula, term, study->kept, &study->copies);
}

struct planned_access x86_study_plan(struct x86_study *study, const struct x86_access *access)
{
	x86_term address = x86_solver_answer(&study->solver, access->address);
	if (address && access->provided) {
		x86_term provided = x86_solver_answer(&study->solver, access->provided);
		address = provided ? x86_term_make(&study->trace.formula, TERM_PROVIDED, provided,
		                                   address, 0)
		                   : 0;
	}
	return (struct planned_access){access->instruction, x86_study_keep(study, address),
	                               (uint8_t)MINIMUM(access->size, UINT8_MAX), access->op,
	                               access->in_frame};
}

void x86_study_plan_entry(struct x86_study *study, struct x86_entry_plan *entry)
{
	const struct x86_trace *trace = &study->trace;
	entry->address = trace->function->instructions.items[0].address;
	for (unsigned reg = 0; trace->starts_at_entry && reg < X86_FLAGS; reg++)
		entry->registers[reg] = x86_study_keep(
			study, x86_solver_answer(&study->solver, trace->first_registers[reg]));
}

bool x86_access_recover(struct x86_formula *formula, const struct planned_access *planned,
                        const struct x86_state *state, struct recovered_access *access)
{
	uint64_t address = 0;
	bool found = x86_term_evaluate(formula, planned->address, state, &address);
	*access = (struct recovered_access){
		.ip = state->registers[X86_BIAS] + planned->instruction->address,
		.address = found ? address : 0,
		.size = planned->size,
		.op = planned->op,
		.locked = planned->instruction->locked,
		.in_frame = planned->in_frame,
	};
	return found;
}
