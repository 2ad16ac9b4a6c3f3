/* What lies in a cacheline: found at import, stored, and read back by reports. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/type.h"

/* Stored in databases: add to the end only. */
enum object_kind {
	OBJECT_GLOBAL, /* a global or static variable, found by address */
	OBJECT_HEAP,   /* a block that record --heap saw allocated */
	OBJECT_TYPED,  /* known only by the type that the accessing code gives it */
	OBJECT_KIND_COUNT
};

static const char *const object_kind_names[OBJECT_KIND_COUNT] = {"global", "heap", "typed"};

/* A variable, block or instance of a type that overlaps the line. Unknown text is NULL. */
struct layout_object {
	enum object_kind kind;
	char *name;                       /* "stats"; NULL unless global */
	char *type;                       /* "struct stats", "long[8]" */
	char *declared_at, *allocated_at; /* file:line */
	int64_t offset; /* from the line's first byte; negative if it starts earlier */
	uint64_t size;
	uint32_t alignment; /* the type's, or what the allocation asked for; 0 if unknown */
	/* Types outlive the layout. NULL if it has none, and in a database of format 1. */
	const struct type *definition;
	struct declaration declaration; /* a global's */
};

/* Starts the type of a member that is a bitfield. */
#define BITFIELD_PREFIX "bits of "

/* A leaf of an object: a scalar, a whole lock or atomic, or all of an object with no type. */
struct layout_member {
	uint32_t object; /* index into objects */
	char *path;      /* "pool.workers[3].completed", "struct queue.tail" */
	char *pattern;   /* the path with no subscripts, "pool.workers[].completed" */
	char *type;
	int64_t offset; /* from the line's first byte */
	uint64_t size;
	bool is_lock;
	/*
	 * The innermost array that it is in, also a heap block used as one; else all 0. One whose
	 * start is unknown comes first, since the path cannot tell its elements apart.
	 */
	uint64_t element_size, element_count, element_index;
	type_route route; /* that the path spells out; empty if the leaf is all of its object */
};

/* Objects and members by rising offset. Bytes that no member covers are holes, or unknown. */
struct layout {
	VECTOR(struct layout_object) objects;
	VECTOR(struct layout_member) members;
};

static inline void layout_member_free(struct layout_member *member)
{
	free(member->path);
	free(member->pattern);
	free(member->type);
	vector_free(&member->route);
}

static inline void layout_free(struct layout *layout)
{
	vector_for_each(object, &layout->objects) {
		free(object->name);
		free(object->type);
		free(object->declared_at);
		free(object->allocated_at);
	}
	vector_for_each(member, &layout->members)
		layout_member_free(member);
	vector_free(&layout->objects);
	vector_free(&layout->members);
}

/* The member that holds the byte at OFFSET, or NULL. Members do not overlap. */
static inline const struct layout_member *layout_member_at(const struct layout *layout,
                                                           int64_t offset)
{
	vector_for_each(member, &layout->members)
		if (offset >= member->offset && (uint64_t)(offset - member->offset) < member->size)
			return member;
	return NULL;
}
