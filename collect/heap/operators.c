/*
 * C++'s new and delete, by their mangled names. The C++ library's go on to malloc and free, where
 * their blocks are noted; jemalloc's and tcmalloc's do not.
 */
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

/* If a program starts without C++, ours are withdrawn, and its plugins bind their own. */
static struct {
#define NEW_POINTER(name, parameters, ...) __typeof__(void *parameters) *(name);
#define DELETE_POINTER(name, parameters, ...) __typeof__(void parameters) *(name);
	EACH_NEW(NEW_POINTER)
	EACH_DELETE(DELETE_POINTER)
} real;

void operators_find(void)
{
#define FIND(name, ...) real.name = (__typeof__(real.name))interpose_find(SYMBOL(name));
	EACH_NEW(FIND)
	EACH_DELETE(FIND)
}

// NOLINTBEGIN(bugprone-macro-parentheses): the lists come with their own
#define DEFINE_NEW(name, parameters, arguments, alignment)                                         \
	EXPORTED void *name parameters __asm__(SYMBOL(name));                                      \
	void *name parameters                                                                      \
	{                                                                                          \
		interpose_ensure_started();                                                        \
		void *block = real.name arguments;                                                 \
		if (heap_log && !blocks_is_live(block))                                            \
			NOTE_ALLOCATED(block, size, alignment);                                    \
		return block;                                                                      \
	}

// NOLINTEND(bugprone-macro-parentheses)

#define DEFINE_DELETE(name, parameters, arguments)                                                 \
	EXPORTED void name parameters __asm__(SYMBOL(name));                                       \
	void name parameters                                                                       \
	{                                                                                          \
		interpose_ensure_started();                                                        \
		if (heap_log)                                                                      \
			blocks_note_freed(block);                                                  \
		real.name arguments;                                                               \
	}

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
