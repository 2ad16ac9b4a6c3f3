/*
 * The program's loaded objects, read in place. dlsym and libgcc's unwinder will not do inside an
 * allocator: they take locks that its caller may hold, allocate, and change what dlerror returns.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* The first three are for the start, while there is one thread. */

/* What NAME would be bound to without this library; NULL if to nothing. */
void *objects_find_next(const char *name);

/* NAME in the object that holds the address INSIDE; NULL if it has none. */
void *objects_find_beside(const char *name, const void *inside);

/* Stops exporting NAME, so that objects that are loaded later bind it as they would without us. */
void objects_withdraw(const char *name);

struct object_code {
	uintptr_t start, size;
	const uint8_t *unwind_index; /* .eh_frame_hdr; may be NULL */
};

/* Notes the objects that the program started with, which stay loaded. */
void objects_start(void);

/* All zeroes if no known object holds ADDRESS. Before glibc 2.35, plugins are not known. */
struct object_code objects_find_code(const void *address);

#pragma GCC visibility pop
