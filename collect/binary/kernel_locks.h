/* The kernel functions in which a CPU waits for a lock that another holds. */
#pragma once

#include <stdbool.h>

/* FUNCTION may be NULL. */
bool is_kernel_lock_slow_path(const char *function);
