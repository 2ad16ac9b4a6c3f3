/* Lists the leaves of a typed object that lie in a cacheline. */
#pragma once

#include "collect/naming/data_names.h"
#include "collect/naming/types/types.h"

/* One value of a type, or a run of them. */
struct typed_span {
	const struct type *type;
	const char *label; /* what paths start with */
	int64_t offset;    /* from the line's first byte */
	uint64_t size;     /* a flexible array fills what is left of it */
	bool is_array;
	/* If the array's start is unknown, paths have no subscript and indexes count from the span.
	 */
	bool is_part;
	uint64_t count; /* of the whole array; 0 if unknown */
	/* If the array is known to lie in another type: that type, and where. */
	const struct type *outer;
	uint64_t array_offset;
};

/*
 * Adds them as members of the layout's last object, and defines that if it has a type. A union is
 * read as the line's touches do.
 */
void layout_add_leaves(struct layout *layout, const struct line_question *line,
                       const struct typed_span *span);

/* Adds one member for all of the last object. NAME may be NULL. */
void layout_add_whole(struct layout *layout, const char *name);
