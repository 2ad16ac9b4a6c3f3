/*
 * A finding's first line together with the lines around it that hold the same struct. Aligning a
 * member moves all the others, so advice that knew of one line would only make new neighbours.
 */
#pragma once

#include "analyze/analysis.h"

/* Offsets count from the start of the page. */
struct vicinity {
	struct layout layout;
	part_list parts; /* by rising offset; their uses are borrowed */
	touch_list touches;
	part_list nearby_parts;
};

/* Fills the empty VICINITY, which is to be freed also after a failure. */
MUST_CHECK struct error *vicinity_load(struct analysis *analysis, const struct finding *finding,
                                       struct vicinity *vicinity);
void vicinity_free(struct vicinity *vicinity);
