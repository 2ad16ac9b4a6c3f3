/* Who uses each member of a struct, over all its lines and instances, and which belong together. */
#pragma once

#include "analyze/advice/used_lines.h"

enum {
	GROUP_NONE,        /* not seen in use, so it may lie anywhere */
	GROUP_READ_MOSTLY, /* the written groups follow, in the order of their first members */
};

struct member_usage {
	id_set writers, readers; /* threads */
	uint64_t writes, reads;
	double cost;
	uint32_t writer_code; /* of its busiest write; 0 if there was none */
	uint32_t group;
};

struct struct_usage {
	const struct type *type;
	struct member_usage *members; /* one for each of the type's */
	uint32_t last_group;
	size_t instances;
};

/*
 * Fills USAGE, which is to be freed also after a failure, from LINES and from the other lines of
 * the instances in them: moving one member moves the rest, which must not meet new neighbours.
 */
MUST_CHECK struct error *struct_usage_find(struct analysis *analysis, const used_line_list *lines,
                                           const struct type *type, struct struct_usage *usage);
void struct_usage_free(struct struct_usage *usage);
