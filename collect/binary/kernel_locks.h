/* The kernel's locks: their types, and the functions in which a CPU waits for one. */
#pragma once

#include <stdbool.h>

/* FUNCTION may be NULL. */
bool is_kernel_lock_slow_path(const char *function);

/* Types that count as one member. A struct's name may have its keyword. */
bool is_kernel_lock_type(const char *type);
bool is_kernel_counter_type(const char *type);
