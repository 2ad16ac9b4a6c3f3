/* How to get from the registers at one ip to the accesses around it, worked out once. */
#pragma once

#include "collect/x86/caller.h"

struct tick_recipe;

/* For samples at the instruction INDEX. AFTER_WRITE: the one before it is known to have run. */
struct tick_recipe *tick_recipe_new(const struct x86_function *function, size_t index,
                                    bool after_write);
void tick_recipe_free(struct tick_recipe *recipe);

/* Fills TICK, and returns what the decoder's resolve_tick does. */
bool tick_recipe_apply(struct tick_recipe *recipe, const struct x86_state *sampled,
                       const struct x86_callers *callers, struct tick *tick);
