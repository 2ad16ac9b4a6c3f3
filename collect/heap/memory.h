/*
 * The library's own memory. It grows with the number of blocks, since even untouched mappings count
 * against mlockall and ulimit -v, and only by mmap, mremap and munmap, as the allocator itself
 * does.
 */
#pragma once

#include <stddef.h>

#pragma GCC visibility push(hidden)

/* These give NULL on failure, and keep errno. */

/* Zeroed and never freed. SIZE is a multiple of 8, and at most 32 KiB. */
void *memory_take(size_t size);

/* FILE at OFFSET, shared; or private zeroes if FILE is -1. */
void *memory_map(size_t size, int file, size_t offset);

/* Maps the part of a file DISTANCE beyond its shared mapping KNOWN, with no descriptor. */
void *memory_map_beyond(void *known, size_t distance, size_t size);

void memory_unmap(void *start, size_t size);

#pragma GCC visibility pop
