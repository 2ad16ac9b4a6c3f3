/* Finds an argument that a function has overwritten, from how its callers made it. */
#pragma once

#include "collect/x86/site.h"
#include "collect/x86/study.h"

/* The way to other code of the process. */
struct x86_callers {
	struct code_site *(*site_at)(void *context, uint64_t ip);
	void *context;
	unsigned depth;
};

/* One running function. */
struct x86_activation {
	struct x86_state state;
	struct x86_formula *formula;
	const struct x86_entry_plan *entry;
	const struct x86_callers *callers;
};

/* Returns STATE, made able to give the function's arguments. It lasts as long as ACTIVATION. */
const struct x86_state *x86_activation_start(struct x86_activation *activation,
                                             const struct x86_state *state,
                                             struct x86_formula *formula,
                                             const struct x86_entry_plan *entry,
                                             const struct x86_callers *callers);

void x86_call_recipes_free(struct call_recipe *recipes);
