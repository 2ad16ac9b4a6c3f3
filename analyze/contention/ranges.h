/* False or true: a contended line's bytes as ranges, each judged by who writes it. */
#pragma once

#include "c2cdb/contention.h"

/* One access to the line. */
struct range_use {
	float weight;   /* its part in the contention; 0 if it only shows who uses the bytes */
	uint32_t party; /* counted from 0 */
	uint16_t offset;
	uint8_t size; /* 0 if unknown */
	bool writes : 1, in_lock : 1;
};

typedef VECTOR(struct range_use) range_uses;

/* Scratch space. */
struct ranges;

struct ranges *ranges_new(void);
void ranges_free(struct ranges *ranges);

/* The share of the weight that moving bytes to another line would remove. */
double ranges_false_share(struct ranges *ranges, const range_uses *uses, size_t party_count,
                          uint32_t line_size);
