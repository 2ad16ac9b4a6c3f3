/* Workloads print what the heap log should say of an address now, for the test to compare. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A SIZE of 0 means that no block holds the address. This does not allocate. */
static inline void probe(uintptr_t address, size_t size, size_t alignment, const char *file,
                         int line)
{
	struct timespec now;
	char text[256];
	clock_gettime(CLOCK_MONOTONIC, &now);
	int length = snprintf(text, sizeof(text), "%d %ld%09ld %zu %zu %zu %s:%d\n", getpid(),
	                      now.tv_sec, now.tv_nsec, (size_t)address, size, alignment,
	                      strrchr(file, '/') + 1, line);
	if (write(STDOUT_FILENO, text, (size_t)length) != length)
		_exit(1);
}

/* Evaluates BLOCK, an allocation on this line, and probes its last byte. */
#define EXPECT(block, size, alignment)                                                             \
	({                                                                                         \
		__typeof__(block) probed = block;                                                  \
		probe((uintptr_t)probed + (size)-1, size, alignment, __FILE__, __LINE__);          \
		probed;                                                                            \
	})

#define EXPECT_NONE(address) probe(address, 0, 0, __FILE__, 0)
