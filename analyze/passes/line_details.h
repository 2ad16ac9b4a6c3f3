/* The table of lines, with as much about each line as a report's format can use. */
#pragma once

#include "analyze/passes/passes.h"

/* As lines_pass, but with at most LIMIT rows whatever --top says. */
MUST_CHECK struct error *lines_list(struct analysis *analysis, size_t limit, struct table **table);

MUST_CHECK struct error *lines_in_depth(struct analysis *analysis, enum line_depth depth,
                                        struct table **table);
