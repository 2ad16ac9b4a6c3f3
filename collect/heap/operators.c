/*
 * C++'s new and delete, by their mangled names. The C++ library's go on to malloc and free, where
 * their blocks are noted; jemalloc's and tcmalloc's do not.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "collect/heap/interpose.h"

/* X(symbol, parameters, arguments, alignment) */
#define NEW_FORMS(X, name)                                                                         \
	X(name, (size_t size), (size), 0)                                                          \
	X(name##RKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0)                    \
	X(name##St11align_val_t, (size_t size, size_t align), (size, align), align)                \
	X(name##St11align_val_tRKSt9nothrow_t, (size_t size, size_t align, const void *tag),       \
	  (size, align, tag), align)

/* X(symbol, parameters, arguments) */
#define DELETE_FORMS(X, name)                                                                      \
	X(name, (void *block), (block))                                                            \
	X(name##m, (void *block, size_t size), (block, size))                                      \
	X(name##RKSt9nothrow_t, (void *block, const void *tag), (block, tag))                      \
	X(name##St11align_val_t, (void *block, size_t align), (block, align))                      \
	X(name##mSt11align_val_t, (void *block, size_t size, size_t align), (block, size, align))  \
	X(name##St11align_val_tRKSt9nothrow_t, (void *block, size_t align, const void *tag),       \
	  (block, align, tag))

/* Of single objects and of arrays. */
#define EACH_NEW(X) NEW_FORMS(X, Znwm) NEW_FORMS(X, Znam)
#define EACH_DELETE(X) DELETE_FORMS(X, ZdlPv) DELETE_FORMS(X, ZdaPv)

#define SYMBOL(name) "_" #name

/* All NULL in a program that starts without C++, though it may load a plugin that has it. */
static struct {
#define NEW_POINTER(name, parameters, ...) __typeof__(void *parameters) *(name);
#define DELETE_POINTER(name, parameters, ...) __typeof__(void parameters) *(name);
	EACH_NEW(NEW_POINTER)
	EACH_DELETE(DELETE_POINTER)
} real;

void operators_find(void)
{
#define FIND(name, ...) real.name = (__typeof__(real.name))dlsym(RTLD_NEXT, SYMBOL(name));
	if (dlsym(RTLD_NEXT, SYMBOL(Znwm))) {
		EACH_NEW(FIND)
		EACH_DELETE(FIND)
	}
	dlerror();
}

/* Allocates for a plugin as its C++ library would have. */
static void *plugin_allocate(size_t size, size_t alignment)
{
	size = size ? size : 1;
	if (!alignment)
		return malloc(size);
	size_t rounded = (size + alignment - 1) & -alignment;
	return rounded < size ? NULL : aligned_alloc(alignment, rounded);
}

/* When that fails, only the C++ library can call the new-handler and throw. */
static void *plugin_operator(const char *symbol)
{
	static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
	for (size_t i = 0; i < sizeof(libraries) / sizeof(libraries[0]); i++) {
		void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
		void *function = library ? dlsym(library, symbol) : NULL;
		if (function)
			return function;
	}
	abort();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the lists come with their own
#define DEFINE_NEW(name, parameters, arguments, alignment)                                         \
	EXPORTED void *name parameters __asm__(SYMBOL(name));                                      \
	void *name parameters                                                                      \
	{                                                                                          \
		interpose_ready();                                                                 \
		void *block = real.name ? real.name arguments : plugin_allocate(size, alignment);  \
		if (!block && !real.name)                                                          \
			block = ((__typeof__(real.name))plugin_operator(SYMBOL(name)))arguments;   \
		if (heap_log && !blocks_is_live(block))                                            \
			NOTE_ALLOCATED(block, size, alignment);                                    \
		return block;                                                                      \
	}

// NOLINTEND(bugprone-macro-parentheses)

#define DEFINE_DELETE(name, parameters, arguments)                                                 \
	EXPORTED void name parameters __asm__(SYMBOL(name));                                       \
	void name parameters                                                                       \
	{                                                                                          \
		interpose_ready();                                                                 \
		if (heap_log)                                                                      \
			blocks_note_freed(block);                                                  \
		if (real.name)                                                                     \
			real.name arguments;                                                       \
		else                                                                               \
			free(block);                                                               \
	}

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
