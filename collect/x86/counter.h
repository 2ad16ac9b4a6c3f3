/* Recognizes counters: words whose values tell how often some code has run. */
#pragma once

#include "collect/x86/function.h"

/*
 * The constant that the instruction at INDEX adds to 4 or 8 bytes of memory, by itself or as the
 * load or the store of a load, add and store. 0 if it does anything else.
 */
int64_t x86_counter_step(const struct x86_function *function, size_t index);
