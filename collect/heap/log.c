#include "collect/heap/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct heap_log_file *heap_log;
int64_t clock_lead_ns;

struct heap_log_file *log_map(void)
{
	const char *path = secure_getenv(HEAP_LOG_VARIABLE);
	int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	if (file < 0)
		return NULL;
	struct heap_log_file *log = MAP_FAILED;
	struct heap_log_header header;
	/* A shorter log belongs to a recording that has ended. */
	if (lseek(file, 0, SEEK_END) == sizeof(*log) &&
	    pread(file, &header, sizeof(header), 0) == sizeof(header) &&
	    !memcmp(header.magic, HEAP_LOG_MAGIC, sizeof(header.magic)))
		log = mmap(NULL, sizeof(*log), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	close(file);
	if (log == MAP_FAILED)
		return NULL;
	clock_lead_ns = header.clock_lead_ns;
	/* Or the first entry would wait for megabytes of zeroes to be read ahead. */
	madvise(log, sizeof(*log), MADV_RANDOM);
	madvise(log, sizeof(*log), MADV_DONTDUMP);
	return log;
}

struct heap_entry *log_claim(void)
{
	struct heap_log_header *header = &heap_log->header;
	if (__atomic_load_n(&header->full_since_ns, __ATOMIC_RELAXED))
		return NULL;
	uint64_t index = __atomic_fetch_add(&header->claimed, 1, __ATOMIC_RELAXED);
	if (index < HEAP_ENTRY_LIMIT)
		return &heap_log->entries[index];
	__atomic_store_n(&header->full_since_ns, clock_read(CLOCK_MONOTONIC), __ATOMIC_RELAXED);
	return NULL;
}

void *pages_reserve(size_t size)
{
	int saved = errno;
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
	                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (pages != MAP_FAILED)
		madvise(pages, size, MADV_NOHUGEPAGE);
	errno = saved;
	return pages == MAP_FAILED ? NULL : pages;
}
