#include "collect/heap/log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "collect/heap/memory.h"

struct heap_log_header *heap_log;
struct heap_entry *log_segments[SEGMENT_COUNT];
int64_t clock_lead_ns;

/* Later segments inherit the advice. */
static void *part_map(int file, size_t offset, size_t size)
{
	void *part = memory_map(size, file, offset);
	if (!part)
		return NULL;
	/* Or the first entry would wait for megabytes of zeroes to be read ahead. */
	libc.syscall(SYS_madvise, part, size, (long)MADV_RANDOM);
	libc.syscall(SYS_madvise, part, size, (long)MADV_DONTDUMP);
	return part;
}

static struct heap_log_header *file_map(int file)
{
	/* A shorter log belongs to a recording that has ended. */
	if (libc.syscall(SYS_lseek, (long)file, 0L, (long)SEEK_END) != sizeof(struct heap_log_file))
		return NULL;
	struct heap_log_header *header = part_map(file, 0, sizeof(*header));
	if (!header || __builtin_memcmp(header->magic, HEAP_LOG_MAGIC, sizeof(header->magic)) != 0)
		return NULL;
	clock_lead_ns = header->clock_lead_ns;
	size_t first = __atomic_load_n(&header->claimed, __ATOMIC_RELAXED) / SEGMENT_ENTRIES;
	if (first >= SEGMENT_COUNT)
		return NULL;
	log_segments[first] = part_map(file, first * SEGMENT_SIZE, SEGMENT_SIZE);
	if (log_segments[first])
		return header;
	header->lost_blocks = 1;
	return NULL;
}

struct heap_log_header *log_map(void)
{
	const char *path = secure_getenv(HEAP_LOG_VARIABLE);
	long file =
		path ? libc.syscall(SYS_openat, (long)AT_FDCWD, path, (long)(O_RDWR | O_CLOEXEC))
		     : -1;
	if (file < 0)
		return NULL;
	struct heap_log_header *header = file_map((int)file);
	libc.syscall(SYS_close, file);
	return header;
}

/* From an earlier segment, since no descriptor may stay open for the program to see. */
__attribute__((cold, noinline)) static bool segment_map(size_t index)
{
	size_t earlier = index - 1;
	while (!__atomic_load_n(&log_segments[earlier], __ATOMIC_RELAXED))
		earlier--;
	struct heap_entry *none = NULL;
	struct heap_entry *segment = memory_map_beyond(
		log_segments[earlier], (index - earlier) * SEGMENT_SIZE, SEGMENT_SIZE);
	if (!segment)
		heap_log->lost_blocks = 1;
	else if (!__atomic_compare_exchange_n(&log_segments[index], &none, segment, false,
	                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		memory_unmap(segment, SEGMENT_SIZE);
	return segment;
}

uint32_t log_claim(void)
{
	if (__atomic_load_n(&heap_log->full_since_ns, __ATOMIC_RELAXED))
		return 0;
	uint64_t number = __atomic_add_fetch(&heap_log->claimed, 1, __ATOMIC_RELAXED);
	if (number > HEAP_ENTRY_LIMIT) {
		__atomic_store_n(&heap_log->full_since_ns, clock_read(CLOCK_MONOTONIC),
		                 __ATOMIC_RELAXED);
		return 0;
	}
	size_t index = number / SEGMENT_ENTRIES;
	bool mapped = __atomic_load_n(&log_segments[index], __ATOMIC_RELAXED) || segment_map(index);
	return mapped ? (uint32_t)number : 0;
}
