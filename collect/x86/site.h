/* One instruction of a decoded function, with what has been worked out for it. */
#pragma once

#include "collect/x86/function.h"

struct code_site {
	const struct x86_function *function;
	size_t index;
	struct tick_recipe *recipes[2];   /* for ticks and for watchpoint hits */
	struct call_recipe *call_recipes; /* of the call before it */
	int64_t counter_step;
	bool knows_counter_step;
};

static inline const struct x86_instruction *x86_site_instruction(const struct code_site *site)
{
	return &site->function->instructions.items[site->index];
}
