/* Sums shared lines by what makes them shared, without reading their samples. */
#pragma once

#include "analyze/findings/line.h"

struct causes {
	VECTOR(struct line_summary) sums; /* by cause; some are empty */
	const line_list *lines;
	/* For each of those lines, its cause; a line that is not shared has none. */
	VECTOR(uint32_t) of_line;
};

enum {
	CAUSE_NONE = 0
};

/*
 * Lines have one cause if their two sides share an allocation site or a field, such as
 * pool.workers[].completed, if one struct's layout parts them, or, failing names, lie in the same
 * two functions. True sharing, false sharing and lines without a verdict are never summed together.
 */
MUST_CHECK struct error *causes_find(struct scanner *scanner, const line_list *lines,
                                     struct causes *causes);
void causes_free(struct causes *causes);
