#include "collect/x86/caller.h"

#include "collect/x86/path.h"

enum {
	CALLER_LIMIT = 4,
	FORWARDING_LIMIT =
		16, /* instructions from a call to the function, in stubs and tail calls */
};

/* The registers at a call, from those of them that are not lost. */
struct call_recipe {
	struct call_recipe *next;
	uint32_t lost;
	bool in_use; /* its formula holds the values of one activation at a time */
	struct x86_formula formula;
	x86_term registers[X86_FLAGS];
	struct x86_entry_plan entry;
};

void x86_call_recipes_free(struct call_recipe *recipes)
{
	while (recipes) {
		AUTO_FREE struct call_recipe *first = recipes;
		recipes = first->next;
		x86_formula_free(&first->formula);
	}
}

static struct call_recipe *call_recipe_of(struct code_site *after, uint32_t lost)
{
	for (struct call_recipe *old = after->call_recipes; old; old = old->next)
		if (old->lost == lost)
			return old;
	struct call_recipe *recipe = memory_zeroed(1, sizeof(*recipe));
	*recipe = (struct call_recipe){after->call_recipes, .lost = lost};
	after->call_recipes = recipe;

	CLEANUP(x86_study_free) struct x86_study study = {.kept = &recipe->formula};
	struct x86_path path = {after->function, {(uint32_t)after->index - 1}, 1, lost};
	x86_path_extend(&path);
	x86_path_trace(&path, &study.trace);
	x86_solver_start(&study.solver, &study.trace);
	x86_solver_use_memory(&study.solver, true);
	x86_study_plan_entry(&study, &recipe->entry);
	x86_solver_use_memory(&study.solver, false);
	x86_solver_use_arguments(&study.solver);
	for (unsigned reg = 0; reg < X86_FLAGS; reg++)
		recipe->registers[reg] = x86_study_keep(
			&study, x86_solver_answer(&study.solver, study.trace.registers[reg]));
	map_free(&recipe->formula.terms);
	return recipe;
}

/* Where a call or jump goes, in code with this BIAS; 0 if STATE does not tell. */
static uint64_t destination_of(const struct x86_instruction *jump, uint64_t bias,
                               const struct x86_state *state)
{
	const struct x86_memory *memory = &jump->memory;
	if (jump->target)
		return bias + jump->target;
	uint8_t reg = memory->op ? memory->base : jump->operands[0].reg;
	if (!(state->known & X86_BIT(reg)) || memory->index != X86_NO_REGISTER || memory->opaque ||
	    memory->in_thread)
		return 0;
	uint64_t value = reg == X86_BIAS ? bias : state->registers[reg];
	if (memory->op && !state->read(state->context, MEMORY_AT_SAMPLE,
	                               value + (uint64_t)memory->displacement, 8, &value))
		return 0;
	return value;
}

/*
 * Whether CALL leads straight to ENTRY. What stubs and tail calls overwrite on the way is added to
 * CHANGED.
 */
static bool call_reaches(const struct x86_instruction *call, uint64_t entry,
                         const struct x86_state *state, const struct x86_callers *callers,
                         uint32_t *changed)
{
	uint64_t ip = destination_of(call, state->registers[X86_BIAS], state);
	for (int count = 0; ip && ip != entry && count < FORWARDING_LIMIT; count++) {
		const struct code_site *site = callers->site_at(callers->context, ip);
		const struct x86_instruction *next = site ? x86_site_instruction(site) : NULL;
		if (!next || (next->flow != X86_FLOW_NEXT && next->flow != X86_FLOW_JUMP))
			return false;
		*changed |= next->written;
		ip = next->flow == X86_FLOW_JUMP ? destination_of(next, ip - next->address, state)
		                                 : ip + next->length;
	}
	return ip == entry;
}

static bool argument_find(void *context, enum x86_register wanted, uint64_t *value)
{
	const struct x86_activation *callee = context;
	struct x86_callers callers = *callee->callers;
	struct x86_state state = callee->state;
	state.known = X86_BIT(X86_BIAS);
	for (unsigned reg = 0; reg < X86_FLAGS; reg++)
		if (x86_term_evaluate(callee->formula, callee->entry->registers[reg],
		                      &callee->state, &state.registers[reg]))
			state.known |= X86_BIT(reg);
	uint64_t return_address = 0, entry = state.registers[X86_BIAS] + callee->entry->address;
	if (++callers.depth > CALLER_LIMIT || !(state.known & X86_BIT(X86_RSP)) ||
	    !state.read(state.context, MEMORY_IN_FRAME, state.registers[X86_RSP], 8,
	                &return_address))
		return false;
	struct code_site *after = callers.site_at(callers.context, return_address);
	if (!after || !after->index || x86_site_instruction(after)[-1].flow != X86_FLOW_CALL)
		return false;
	state.registers[X86_RSP] += 8;
	state.registers[X86_BIAS] = return_address - x86_site_instruction(after)->address;
	uint32_t changed = 0;
	if (!call_reaches(x86_site_instruction(after) - 1, entry, &state, &callers, &changed) ||
	    changed & (X86_BIT(wanted) | X86_BIT(X86_RSP)))
		return false;
	state.known &= ~changed;

	struct call_recipe *recipe = call_recipe_of(after, ~state.known);
	if (recipe->in_use)
		return false;
	struct x86_activation caller;
	recipe->in_use = true;
	x86_formula_restart(&recipe->formula);
	bool found = x86_term_evaluate(
		&recipe->formula, recipe->registers[wanted],
		x86_activation_start(&caller, &state, &recipe->formula, &recipe->entry, &callers),
		value);
	recipe->in_use = false;
	return found;
}

const struct x86_state *x86_activation_start(struct x86_activation *activation,
                                             const struct x86_state *state,
                                             struct x86_formula *formula,
                                             const struct x86_entry_plan *entry,
                                             const struct x86_callers *callers)
{
	*activation = (struct x86_activation){*state, formula, entry, callers};
	activation->state.argument = callers ? argument_find : NULL;
	activation->state.entry = activation;
	return &activation->state;
}
