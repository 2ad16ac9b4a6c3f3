/* Recognizes counters: words whose values tell how often some code has run. */
#pragma once

#include "collect/x86/function.h"

/* The decoder's counter_step, for the instruction at INDEX. */
int64_t x86_counter_step(const struct x86_function *function, size_t index);
