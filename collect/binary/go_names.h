/* Tells, by their names, which of a Go program's functions and types are the standard library's. */
#pragma once

#include <stdbool.h>

/* Each name starts with its package's import path, as in "sync/atomic.Int64". NULL is none. */
bool is_go_library_name(const char *name);
bool is_go_lock_function(const char *function);
bool is_go_lock_type(const char *type);

/* One thing to its user, whatever its fields: a type of sync or atomic, a slice, a string. */
bool is_go_opaque_type(const char *type);

/* As source code writes it, but without type arguments: "atomic.Pointer". Allocated. */
char *go_type_shortened(const char *type);
