/* Warnings and progress, on standard error. */
#pragma once

#include "c2cdb/text.h"

/* Weak, so that all files share one. */
__attribute__((weak)) bool progress_is_shown;

static inline void progress_clear(void)
{
	if (progress_is_shown)
		fputs("\r\033[K", stderr);
	progress_is_shown = false;
}

/* Takes TEXT. */
static inline void message_print(char *text)
{
	AUTO_FREE char *printable = text_printable(text);
	free(text);
	progress_clear();
	fprintf(stderr, "c2cdb: %s\n", printable);
}

#define message_info(...) message_print(string_format(__VA_ARGS__))
#define message_warn(...) message_print(string_format("warning: " __VA_ARGS__))

/* Replaces the progress line, on a terminal only. Callers keep to a few updates a second. */
PRINTF_LIKE(1) static inline void progress_show(const char *format, ...)
{
	if (!isatty(STDERR_FILENO))
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = string_vformat(format, arguments);
	va_end(arguments);
	fprintf(stderr, "\rc2cdb: %s\033[K", text);
	progress_is_shown = true;
}
