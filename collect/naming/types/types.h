/* Builds types, for any reader of type information, and answers questions about their bytes. */
#pragma once

#include "c2cdb/type.h"

/* A scalar, or a pointer, aligned to its size. Takes NAME. */
struct type *types_add_scalar(struct types *types, enum type_kind kind, char *name, uint64_t size);

/* The array of COUNT, or of an unknown number if 0; NULL if it cannot exist. */
const struct type *type_array_of(const struct type *element, uint64_t count);

/* ELEMENT's name as such an array. Allocated. */
char *type_array_name(const char *element, uint64_t count);

/* A copy of TARGET under another NAME, which it takes. */
struct type *type_alias_of(const struct type *target, char *name);

/*
 * To build a struct or union: types_add, set its size, add its members in the order of their
 * declaration, then finish it. This takes the member's name. A size of 0 is that of its type.
 */
void type_add_member(struct type *type, struct type_member member);
void type_finish(struct type *type);

/* The same for a class that only wraps its one member, if it has just one: paths skip that. */
void type_finish_wrapper(struct type *type);

bool type_is_leaf(const struct type *type);

/* The range of a struct that holds the byte at OFFSET, or NULL. */
const struct type_range *type_range_at(const struct type *type, uint64_t offset);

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

/* Appends the way from OUTER to its array of ELEMENT at OFFSET, and gives that; NULL if none. */
const struct type *type_route_to_array(const struct type *outer, uint64_t offset,
                                       const struct type *element, type_route *route);

/* Where the user declared the type, or an array's element type; NULL if unknown. Allocated. */
char *type_declared_at(const struct type *type);
