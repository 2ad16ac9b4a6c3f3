/*
 * What the library uses of the C library, found by name at the start. So it links to nothing that
 * an old glibc or musl lacks, and calls no other preloaded library, which might allocate.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

/* struct dl_find_object, which older headers lack. */
struct found_object {
	uint64_t flags;
	uintptr_t start, end;
	const void *link_map;
	const uint8_t *unwind_index;
	uint64_t reserved[7];
};

struct libc {
	uintptr_t page_size;
	long (*syscall)(long number, ...);
	int (*clock_gettime)(clockid_t clock, struct timespec *time);
	/* The rest are NULL unless it is glibc. */
	const void *glibc_code;
	int (*register_atfork)(void (*before)(void), void (*parent)(void), void (*child)(void),
	                       void *owner);
	int (*thread_clock)(pthread_t thread, clockid_t *clock); /* in libpthread before 2.34 */
	int (*find_object)(const void *address, struct found_object *found); /* since 2.35 */
};

#pragma GCC visibility push(hidden)

extern struct libc libc;

void libc_find(void);

/* The calling thread's id as glibc last noted it: a raw clone leaves it that of the parent. */
int32_t libc_thread_id(void);

#pragma GCC visibility pop
