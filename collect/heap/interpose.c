/* The C allocation functions. Each passes its arguments on unchanged, so that no block moves. */
#include "collect/heap/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "collect/heap/objects.h"

static struct {
	void *(*malloc)(size_t);
	void (*free)(void *);
	void *(*calloc)(size_t, size_t);
	void *(*realloc)(void *, size_t);
	int (*posix_memalign)(void **, size_t, size_t);
	void *(*aligned_alloc)(size_t, size_t);
	void *(*memalign)(size_t, size_t);
	void *(*valloc)(size_t);
	void *(*pvalloc)(size_t);
	int (*dlclose)(void *);
} real;

bool interpose_started;

void *interpose_find(const char *name)
{
	void *function = objects_find_next(name);
	if (!function)
		objects_withdraw(name);
	return function;
}

static void logging_start(void)
{
	struct heap_log_header *log = log_map();
	if (!log)
		return;
	if (!libc.glibc_code) {
		log->other_libc = 1;
	} else if (blocks_start()) {
		call_chain_start();
		heap_log = log;
	} else {
		log->lost_blocks = 1;
	}
}

#define FIND(name) (real.name = (__typeof__(real.name))interpose_find(#name))

__attribute__((cold, noinline)) void interpose_start(void)
{
	int saved = errno;
	interpose_started = true;
	libc_find();
	FIND(malloc);
	FIND(free);
	FIND(calloc);
	FIND(realloc);
	FIND(posix_memalign);
	FIND(aligned_alloc);
	FIND(memalign);
	FIND(valloc);
	FIND(pvalloc);
	FIND(dlclose);
	operators_find();
	logging_start();
	errno = saved;
}

/* Before the program can clear its environment, or give up its right to open the log. */
__attribute__((constructor)) static void library_loaded(void)
{
	interpose_ensure_started();
	if (heap_log)
		blocks_follow_forks();
}

/* Otherwise AddressSanitizer ends a program in which another library comes before its own. */
EXPORTED const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
	return "verify_asan_link_order=0";
}

EXPORTED void *malloc(size_t size)
{
	interpose_ensure_started();
	void *block = real.malloc(size);
	NOTE_ALLOCATED(block, size, 0);
	return block;
}

EXPORTED void free(void *ptr)
{
	interpose_ensure_started();
	if (ptr && heap_log)
		blocks_note_freed(ptr);
	real.free(ptr);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	interpose_ensure_started();
	void *block = real.calloc(nmemb, size);
	NOTE_ALLOCATED(block, nmemb * size, 0);
	return block;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	interpose_ensure_started();
	struct heap_entry *old = heap_log ? blocks_note_freed(ptr) : NULL;
	void *block = real.realloc(ptr, size);
	if (old && size && !block)
		old->died_ns = HEAP_STILL_LIVE;
	NOTE_ALLOCATED(block, size, 0);
	return block;
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	interpose_ensure_started();
	int failure = real.posix_memalign(memptr, alignment, size);
	NOTE_ALLOCATED(failure ? NULL : *memptr, size, alignment);
	return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	interpose_ensure_started();
	void *block = real.aligned_alloc(alignment, size);
	NOTE_ALLOCATED(block, size, alignment);
	return block;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	interpose_ensure_started();
	void *block = real.memalign(alignment, size);
	NOTE_ALLOCATED(block, size, alignment);
	return block;
}

EXPORTED void *valloc(size_t size)
{
	interpose_ensure_started();
	void *block = real.valloc(size);
	NOTE_ALLOCATED(block, size, libc.page_size);
	return block;
}

EXPORTED void *pvalloc(size_t size)
{
	interpose_ensure_started();
	void *block = real.pvalloc(size);
	NOTE_ALLOCATED(block, size, libc.page_size);
	return block;
}

EXPORTED int dlclose(void *handle)
{
	interpose_ensure_started();
	int failure = real.dlclose(handle);
	if (heap_log)
		call_chain_forget();
	return failure;
}
