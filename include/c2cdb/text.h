/* Names from a recording can hold any bytes. main sets LC_CTYPE to C.UTF-8, and nothing else. */
#pragma once

#include <stdbool.h>
#include <wchar.h>
#include <wctype.h>

#include "c2cdb/memory.h"

/* The length of the character that starts TEXT, which is not empty; 0 if it is not UTF-8. */
static inline size_t text_decode(const char *text, wchar_t *character)
{
	size_t length = mbrtowc(character, text, strnlen(text, 4), &(mbstate_t){0});
	return length <= 4 && *character <= 0x10ffff ? length : 0;
}

/* Unicode's Bidi_Control: these reorder the text around them, so one name can read as another. */
static inline bool character_is_bidi_control(wchar_t character)
{
	return character == 0x61c || character == 0x200e || character == 0x200f ||
	       (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* A copy that is safe on a terminal: controls and bytes that are not UTF-8 become \xNN. */
static inline char *text_printable(const char *text)
{
	char *printable = memory_zeroed(4 * strlen(text) + 1, 1);
	for (char *end = printable; *text;) {
		wchar_t character = 0;
		size_t length = text_decode(text, &character);
		if (length && iswprint((wint_t)character) &&
		    !character_is_bidi_control(character)) {
			end = mempcpy(end, text, length);
			text += length;
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*text++);
		}
	}
	return printable;
}

/* Like strsep for a list with commas, without the spaces around the item. */
static inline char *text_next_item(char **rest)
{
	char *item = strsep(rest, ",");
	if (!item)
		return NULL;
	item += strspn(item, " ");
	for (size_t length = strlen(item); length && item[length - 1] == ' ';)
		item[--length] = '\0';
	return item;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline const char *text_plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}
