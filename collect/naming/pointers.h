/* What is known of a register's value, and arithmetic on that knowledge. */
#pragma once

#include "collect/naming/types/types.h"

/*
 * The address of a TYPE, or 0 if that is NULL, plus OFFSET, plus an unknown multiple of STRIDE.
 * So a constant has no type and no stride, and any number at all has a stride of 1.
 */
struct pointer {
	const struct type *type;
	int64_t offset;
	int64_t stride;
	uint64_t unknown; /* if not 0, values with the same one have the same multiple */
	uint64_t spread;  /* how much further OFFSET is on another path through the code */
	/* What it was loaded from, if that has a name: a global, or a member of the type HOLDER. */
	const char *variable;
	const struct type *holder;
};

#define POINTER_UNKNOWN ((struct pointer){.stride = 1})

static inline struct pointer pointer_to(const struct type *type, int64_t offset)
{
	return type && type->size ? (struct pointer){.type = type, .offset = offset}
	                          : POINTER_UNKNOWN;
}

static inline struct pointer pointer_constant(int64_t number)
{
	return (struct pointer){.offset = number};
}

struct pointer pointer_add(struct pointer a, struct pointer b);
struct pointer pointer_scale(struct pointer number, int64_t factor);

/* What holds for a value that is one of the two. */
struct pointer pointer_either(struct pointer a, struct pointer b);

/* Of two accounts of one value, that whose type contains the other's; false if neither's does. */
bool pointer_widest(struct pointer a, struct pointer b, struct pointer *widest);

/* The value that is loaded through it. */
struct pointer pointer_load(struct pointer address);

/* Where a pointer leads, for certain. */
struct target {
	const struct type *type; /* NULL if that is not certain */
	uint64_t offset;
	bool is_element; /* of an array, at an unknown index */
	/*
	 * If that array is inside a type: the type, the path to the array, and its offset and
	 * count. Locks that are in no type have the path of the variable that points to them.
	 */
	const struct type *outer;
	char *path;
	uint64_t array_offset, count;
};

/* The caller frees the path. */
struct target pointer_target(struct pointer pointer);
