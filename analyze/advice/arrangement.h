/* A new layout for a struct in which no two groups of members share a line. Pure logic. */
#pragma once

#include "c2cdb/type.h"

/* How a language can keep two members apart. */
enum separation {
	SEPARATE_BY_ALIGNING, /* a member starts a line, and so does the struct */
	SEPARATE_BY_PADDING,  /* enough unused bytes, wherever the struct starts */
	SEPARATE_BY_WRAPPING, /* a member takes whole lines, and the compiler picks the order */
};

struct shape {
	uint64_t size;
	uint32_t alignment;
};

struct member_need {
	struct shape shape; /* once the changes inside it are made */
	uint32_t group;     /* 0 for one that may lie anywhere */
};

struct arrangement_request {
	const struct type *type;
	const struct member_need *needs; /* one for each member */
	uint32_t line_size;
	enum separation separation;
	bool keeps_order;
	bool isolates; /* no line may hold bytes that two instances use */
};

struct placed_member {
	uint32_t index; /* among the type's members */
	uint64_t offset, size;
	bool is_separated; /* it is to be aligned, wrapped, or to have padding before it */
	uint64_t padding;
};

struct arrangement {
	VECTOR(struct placed_member) members; /* as they are to be declared */
	struct shape shape;
	bool is_exact; /* the same rules give today's layout, so offsets and size can be trusted */
	bool is_reordered;
	bool is_aligned;      /* the struct itself is to be aligned, since no member is */
	uint64_t end_padding; /* to be added after the last member */
};

/* The smaller of the layouts in today's order and by groups; today's order wins a tie. */
struct arrangement arrangement_make(const struct arrangement_request *request);

size_t arrangement_separated_count(const struct arrangement *arrangement);

static inline uint64_t round_up(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}

/* As it is today. A flexible array takes no room. */
static inline struct shape member_shape(const struct type_member *member)
{
	return (struct shape){member->bit_size || member->size >= SIZE_UNBOUNDED
	                              ? member->type->size
	                              : member->size,
	                      MAXIMUM(member->alignment, member->type->alignment)};
}
