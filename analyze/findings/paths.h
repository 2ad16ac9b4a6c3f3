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

/* The place of the '[' of the array that a member's element_size describes; 0 if there is none. */
size_t path_element_subscript(const char *path);

/* The place of the last '[' after the root and before LENGTH; the root's length without one. */
size_t path_array_length(const char *path, size_t length);

/* The first LENGTH bytes of PATH with its subscripts blank. Allocated. */
char *path_pattern(const char *path, size_t length);

/* For display: a member's type loses its keyword, namespace and arguments. Allocated. */
char *path_shortened(const char *path);
