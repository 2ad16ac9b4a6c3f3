/*
 * A finding's first line together with the lines around it that hold the same struct. Aligning a
 * member moves all the others, so advice that knew of one line would only make new neighbours.
 */
#pragma once

#include "analyze/findings/analysis.h"

/* Offsets count from the start of the page. */
struct struct_context {
	struct layout layout;
	field_usage_list parts; /* by rising offset; their uses are borrowed */
	access_group_list groups;
	field_usage_list nearby_parts;
};

/* Fills the empty VICINITY, which is to be freed also after a failure. */
MUST_CHECK struct error *struct_context_load(struct analysis *analysis,
                                             const struct finding *finding,
                                             struct struct_context *struct_context);
void struct_context_free(struct struct_context *struct_context);
