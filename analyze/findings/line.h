/* A line of a report. */
#pragma once

#include "analyze/findings/scanner.h"

/* What takes a reading of the line's samples. */
struct line_detail {
	struct layout layout;
	access_group_list groups; /* by offset, instruction and operation; offsets rise */
};

struct line {
	struct stored_line stored;
	struct line_detail *detail; /* NULL until line_detail_load */
	uint32_t finding;           /* its index in findings plus 1; 0 if it is not significant */
};

typedef VECTOR(struct line *) line_list;

/* Fills line->detail, once. */
MUST_CHECK struct error *line_detail_load(struct scanner *scanner, struct line *line);
void line_detail_free(struct line_detail *detail);
DEFINE_CLEANUP(struct line_detail, line_detail_free)
