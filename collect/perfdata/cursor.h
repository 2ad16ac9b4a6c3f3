/*
 * All binary input goes through this. A read past the end gives zeroes and sets overrun, so a
 * parser checks once, before it trusts what it read.
 */
#pragma once

#include <byteswap.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* For a function that runs for every sample: a cursor is fast only while it stays in registers. */
#define INLINE_ALL __attribute__((flatten))

struct cursor {
	const uint8_t *next;
	size_t left;
	bool swapped; /* the input has the other byte order */
	bool overrun;
};

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->overrun = true;
	cursor->left = 0;
}

/* The next SIZE bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	if (__builtin_expect(size > cursor->left, 0)) {
		cursor_fail(cursor);
		return NULL;
	}
	const uint8_t *bytes = cursor->next;
	cursor->next += size;
	cursor->left -= size;
	return bytes;
}

static inline const uint8_t *cursor_take_array(struct cursor *cursor, uint64_t count, uint64_t size)
{
	uint64_t total = 0;
	return cursor_take(cursor,
	                   __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* Leaves DESTINATION alone on an overrun. */
static inline void cursor_copy(struct cursor *cursor, void *destination, size_t size)
{
	if (__builtin_expect(size > cursor->left, 0))
		cursor_fail(cursor);
	else
		memcpy(destination, cursor_take(cursor, size), size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	uint8_t value = 0;
	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value = 0;
	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value = 0;
	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_32(value) : value;
}

static inline int32_t cursor_i32(struct cursor *cursor)
{
	return (int32_t)cursor_u32(cursor);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value = 0;
	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_64(value) : value;
}

/* The word OFFSET bytes ahead, without moving; 0 if there is none. */
static inline uint64_t cursor_u64_at(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor_u64(&cursor);
}

/* A cursor over the next SIZE bytes. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor_take(cursor, size);
	return (struct cursor){bytes, bytes ? size : 0, cursor->swapped, cursor->overrun};
}

/* A cursor over the last SIZE bytes, which CURSOR loses. */
static inline struct cursor cursor_tail(struct cursor *cursor, size_t size)
{
	struct cursor tail = *cursor;
	*cursor = cursor_part(&tail, tail.left - size);
	return tail;
}

/* The text that fills the rest, which must hold its NUL. */
static inline const char *cursor_text(struct cursor *cursor)
{
	if (cursor->left && memchr(cursor->next, 0, cursor->left))
		return (const char *)cursor_take(cursor, cursor->left);
	cursor_fail(cursor);
	return "";
}

static inline struct cursor cursor_little_endian(const uint8_t *bytes, size_t size)
{
	return (struct cursor){bytes, size, .swapped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
}
