/* The paths of members, such as "pool.workers[3].completed" or "class Queue<int>.tail". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The length of the variable or type that it starts with. */
size_t path_root_length(const char *path);

/* The place of the '.' or '[' after which two paths part; 0 if they share no start. */
size_t paths_fork(const char *first, const char *second);

/* Whether PATH is the first LENGTH bytes of OUTER, or something inside that. */
bool path_is_within(const char *path, const char *outer, size_t length);

/* Whether the REST of a path, from a separator on, starts with a C++ library's member. */
bool path_names_library_member(const char *rest);

/* For display: a member's type loses its keyword, namespace and arguments. Allocated. */
char *path_shortened(const char *path);
