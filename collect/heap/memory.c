#include "collect/heap/memory.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "collect/heap/libc.h"

enum {
	/* Enough for a small program; each later chunk is half as large again, up to the limit. */
	FIRST_CHUNK_SIZE = 256 << 10,
	CHUNK_SIZE_LIMIT = 4 << 20,
};

struct chunk {
	size_t size, used;
	_Alignas(64) char bytes[];
};

static struct chunk *current;

static void *mapping_checked(long result, int earlier_errno)
{
	errno = earlier_errno;
	return result == -1 ? NULL : (void *)result; // NOLINT(performance-no-int-to-ptr)
}

void *memory_map(size_t size, int file, size_t offset)
{
	int saved = errno;
	long flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	return mapping_checked(libc.syscall(SYS_mmap, NULL, size, (long)(PROT_READ | PROT_WRITE),
	                                    flags, (long)file, offset),
	                       saved);
}

/* With an old size of 0, mremap makes a second mapping and leaves the first. */
void *memory_map_beyond(void *known, size_t distance, size_t size)
{
	int saved = errno;
	char *whole = mapping_checked(
		libc.syscall(SYS_mremap, known, 0L, distance + size, (long)MREMAP_MAYMOVE), saved);
	if (!whole)
		return NULL;
	memory_unmap(whole, distance);
	return whole + distance;
}

void memory_unmap(void *start, size_t size)
{
	int saved = errno;
	libc.syscall(SYS_munmap, start, size);
	errno = saved;
}

static bool chunk_add(struct chunk *full)
{
	size_t size = full ? (full->size + full->size / 2) & -libc.page_size : FIRST_CHUNK_SIZE;
	size = size < CHUNK_SIZE_LIMIT ? size : CHUNK_SIZE_LIMIT;
	struct chunk *chunk = memory_map(size, -1, 0);
	if (!chunk)
		return false;
	chunk->size = size;
	if (!__atomic_compare_exchange_n(&current, &full, chunk, false, __ATOMIC_RELEASE,
	                                 __ATOMIC_RELAXED))
		memory_unmap(chunk, size);
	return true;
}

void *memory_take(size_t size)
{
	for (;;) {
		struct chunk *chunk = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
		size_t offset =
			chunk ? __atomic_fetch_add(&chunk->used, size, __ATOMIC_RELAXED) : 0;
		if (chunk && sizeof(*chunk) + offset + size <= chunk->size)
			return chunk->bytes + offset;
		if (!chunk_add(chunk))
			return NULL;
	}
}
