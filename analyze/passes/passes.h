/* The passes: each turns an analysis into one table, and prints nothing. */
#pragma once

#include "analyze/analysis.h"

struct table;
struct document;

struct pass {
	const char *name; /* for --section, and its key in JSON */
	const char *title;
	/* The one line that says why this recording cannot fill it, or NULL. May itself be NULL. */
	const char *(*obstacle)(const struct analysis *analysis);
	/* One of these two is set. A line's pass describes one line, whose detail is filled. */
	struct error *(*run)(struct analysis *analysis, struct table **table);
	struct error *(*run_line)(struct analysis *analysis, const struct line *line,
	                          struct table **table);
};

/* Every pass, in the order of a full report; NULL ends the list. */
extern const struct pass *const passes[];

/* NULL if there is none of that name. */
const struct pass *pass_find(const char *name);

/* Runs a pass; LINE is for a line's pass, else NULL. An obstacle gives a table that states it. */
MUST_CHECK struct error *pass_run(const struct pass *pass, struct analysis *analysis,
                                  struct line *line, struct table **table);
