/* Where two fields lie in relation to each other, by their routes through types. */
#pragma once

#include "c2cdb/layout.h"

/* The first step at which two fields of one value part; ROUTE_APART if they are of two values. */
size_t routes_fork(const struct layout_member *first, const struct layout_member *second);
#define ROUTE_APART SIZE_MAX

/* The type of the whole value that the field lies in; NULL if unknown. */
const struct type *route_root(const struct layout *layout, const struct layout_member *field);

/* The offset, in the line, of what the field's route goes into at STEP. */
int64_t route_start(const struct layout_member *field, size_t step);

/* The field's pattern before STEP, such as "pool.workers" for the step into that array. Allocated.
 */
char *route_pattern(const struct layout_member *field, size_t step);

/* Whether TYPE, which may be NULL, is a struct whose layout the user can change. */
bool type_is_users_struct(const struct type *type);

/* The user's struct that must change for the two fields to part; NULL if there is none. */
const struct type *routes_parting_struct(const struct layout *layout,
                                         const struct layout_member *first,
                                         const struct layout_member *second);

/* The innermost of the user's structs that holds the field, or else the outermost of a library's.
 */
const struct type *route_holder(const struct layout_member *field);
