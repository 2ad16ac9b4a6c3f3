/* Allocation that cannot fail, and release at scope exit. */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Sizes from files are checked before they get here, so running out is not an input error. */
static inline void *memory_checked(void *memory)
{
	if (!memory) {
		fputs("c2cdb: out of memory\n", stderr);
		abort();
	}
	return memory;
}

static inline void *memory_zeroed(size_t count, size_t size)
{
	return memory_checked(calloc(count ? count : 1, size));
}

static inline void *memory_resize(void *memory, size_t count, size_t size)
{
	return memory_checked(reallocarray(memory, count ? count : 1, size));
}

/* NULL stays NULL. */
static inline char *string_copy(const char *text)
{
	return text ? memory_checked(strdup(text)) : NULL;
}

__attribute__((format(printf, 1, 0))) static inline char *string_vformat(const char *format,
                                                                         va_list arguments)
{
	char *text = NULL;
	return memory_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

PRINTF_LIKE(1) static inline char *string_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = string_vformat(format, arguments);
	va_end(arguments);
	return text;
}

/* Extends the allocated string *text, which may be NULL. */
PRINTF_LIKE(2) static inline void string_append(char **text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *tail = string_vformat(format, arguments);
	va_end(arguments);
	char *joined = string_format("%s%s", *text ? *text : "", tail);
	free(tail);
	free(*text);
	*text = joined;
}

/* Clang does not count the cleanup as a use. */
#define CLEANUP(function) __attribute__((cleanup(function), unused))

/* Defines RELEASE_at_exit, for CLEANUP on a pointer that RELEASE frees. */
#define DEFINE_CLEANUP(type, release)                                                              \
	static inline void release##_at_exit(__typeof__(type) **pointer)                           \
	{                                                                                          \
		if (*pointer)                                                                      \
			release(*pointer);                                                         \
	}

/* Moves a pointer out of a variable that would release it. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) taken = (pointer);                                             \
		(pointer) = NULL;                                                                  \
		taken;                                                                             \
	})

static inline void free_at_exit(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_at_exit(const int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
}

DEFINE_CLEANUP(FILE, fclose)

#define AUTO_FREE CLEANUP(free_at_exit)
#define AUTO_CLOSE CLEANUP(close_at_exit)
#define AUTO_FILE CLEANUP(fclose_at_exit)
