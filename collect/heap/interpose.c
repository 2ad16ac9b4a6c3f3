/* The C allocation functions. Each passes its arguments on unchanged, so that no block moves. */
#include "collect/heap/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* There is one thread until this is READY, since starting another allocates. */
static enum {
	UNSTARTED,
	STARTING,
	READY
} stage;

/* What the dynamic loader allocates while we look for the real allocator. Never reused. */
static struct {
	_Alignas(max_align_t) char bytes[16384];
	size_t used;
} early;

static void *early_allocate(size_t size)
{
	if (size >= sizeof(early.bytes) - early.used)
		return NULL;
	void *block = early.bytes + early.used;
	early.used += (size | (_Alignof(max_align_t) - 1)) + 1;
	return block;
}

static bool early_holds(const void *block)
{
	return (uintptr_t)block - (uintptr_t)early.bytes < sizeof(early.bytes);
}

static void *early_resize(void *block, size_t size)
{
	void *resized = malloc(size);
	if (!block || !resized)
		return resized;
	size_t rest = (size_t)(early.bytes + sizeof(early.bytes) - (char *)block);
	return memmove(resized, block, size < rest ? size : rest);
}

#define FIND(name) (real.name = (__typeof__(real.name))dlsym(RTLD_NEXT, #name))

__attribute__((cold, noinline)) static void interpose_start(void)
{
	int saved = errno;
	stage = STARTING;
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
	struct heap_log_file *log = log_map();
	if (log && blocks_start() && call_chain_start())
		heap_log = log;
	else if (log)
		log->header.lost_blocks = 1;
	stage = READY;
	errno = saved;
}

bool interpose_ready(void)
{
	if (__builtin_expect(stage == READY, true))
		return true;
	if (stage == UNSTARTED)
		interpose_start();
	return stage == READY;
}

/* Before the program can clear its environment, or give up its right to open the log. */
__attribute__((constructor)) static void library_loaded(void)
{
	interpose_ready();
}

EXPORTED void *malloc(size_t size)
{
	if (!interpose_ready())
		return early_allocate(size);
	void *block = real.malloc(size);
	NOTE_ALLOCATED(block, size, 0);
	return block;
}

EXPORTED void free(void *ptr)
{
	if (!ptr || early_holds(ptr) || !interpose_ready())
		return;
	if (heap_log)
		blocks_note_freed(ptr);
	real.free(ptr);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	if (!interpose_ready())
		return early_allocate(nmemb * size);
	void *block = real.calloc(nmemb, size);
	NOTE_ALLOCATED(block, nmemb * size, 0);
	return block;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	if (!interpose_ready() || early_holds(ptr))
		return early_resize(ptr, size);
	struct heap_entry *old = heap_log ? blocks_note_freed(ptr) : NULL;
	void *block = real.realloc(ptr, size);
	if (old && size && !block)
		old->died_ns = HEAP_STILL_LIVE;
	NOTE_ALLOCATED(block, size, 0);
	return block;
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	int failure = interpose_ready() ? real.posix_memalign(memptr, alignment, size) : ENOMEM;
	NOTE_ALLOCATED(failure ? NULL : *memptr, size, alignment);
	return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	void *block = interpose_ready() ? real.aligned_alloc(alignment, size) : NULL;
	NOTE_ALLOCATED(block, size, alignment);
	return block;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	void *block = interpose_ready() ? real.memalign(alignment, size) : NULL;
	NOTE_ALLOCATED(block, size, alignment);
	return block;
}

EXPORTED void *valloc(size_t size)
{
	void *block = interpose_ready() ? real.valloc(size) : NULL;
	NOTE_ALLOCATED(block, size, (size_t)getpagesize());
	return block;
}

EXPORTED void *pvalloc(size_t size)
{
	void *block = interpose_ready() ? real.pvalloc(size) : NULL;
	NOTE_ALLOCATED(block, size, (size_t)getpagesize());
	return block;
}

EXPORTED int dlclose(void *handle)
{
	int failure = interpose_ready() ? real.dlclose(handle) : -1;
	if (heap_log)
		call_chain_forget();
	return failure;
}
