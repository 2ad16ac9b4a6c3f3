/* Data types as layouts, read from DWARF when first needed. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "c2cdb/map.h"
#include "c2cdb/vector.h"

enum type_kind {
	TYPE_SCALAR,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
};

/* The size of an array with no bound, as a member. No type is larger. */
#define SIZE_UNBOUNDED (UINT64_C(1) << 48)

struct type_member {
	char *name; /* NULL for a base class, an anonymous member and a library's wrapping */
	const struct type *type;
	uint64_t offset, size;
	bool is_bitfield;
};

struct type {
	enum type_kind kind;
	char *name;
	uint64_t size; /* 0 if it is only declared */
	uint32_t alignment;
	bool is_lock;
	bool is_whole; /* not to be looked into: a lock, an atomic, a Rust enum */
	const struct type *element;
	uint64_t count; /* 0 if the array has no bound */
	/* By rising offset; a struct's do not overlap, and bitfields that share a byte are one. */
	VECTOR(struct type_member) members;

	uint32_t depth,
		readings; /* how deep it nests, and in how many ways its unions can be read */
	struct types *owner;
	Dwarf_Die entry;
};

/* One binary's. All zeroes is an empty set. */
struct types {
	struct map by_entry;
	VECTOR(struct type *) all;
	struct map namespaces; /* a unit's, by its handle */
	uint32_t nesting;
	bool refused; /* a type contained itself, or nested too deep */
};

void types_free(struct types *types);

/* The type of a variable, member or function's result; NULL if it is void or unusable. */
const struct type *types_of(struct types *types, Dwarf_Die *entry);

/* For those who build types. */
struct type *types_add(struct types *types, enum type_kind kind, char *name);
void type_nest(struct type *outer, const struct type *inner);
void type_align(struct type *type, Dwarf_Die *entry);
void type_read_members(struct type *type, bool is_library);

bool type_is_leaf(const struct type *type);

/* The member of a struct that holds the byte at OFFSET, or NULL. */
const struct type_member *type_member_at(const struct type *type, uint64_t offset);

/* What the pointer at OFFSET in TYPE points to; NULL if it is no pointer, or one to mere bytes. */
const struct type *type_pointee_at(const struct type *type, uint64_t offset);

/* Whether they are one type, perhaps described by two compilation units. */
bool type_same(const struct type *a, const struct type *b);

/* Whether OUTER has an INNER at OFFSET, or is one. */
bool type_contains(const struct type *outer, uint64_t offset, const struct type *inner);

/* Whether a scalar, lock or atomic of SIZE bytes, or of any size if 0, starts at OFFSET. */
bool type_has_leaf(const struct type *type, uint64_t offset, uint64_t size);

/* The bytes that its members reach: SIZE_UNBOUNDED or more with a flexible array. */
uint64_t type_reach(const struct type *type);
