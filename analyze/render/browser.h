/* The terminal browser: tabs of tables, whose rows open into details. */
#pragma once

#include "analyze/table/table.h"
#include "c2cdb/error.h"

/* Tables are made when they are first looked at, and belong to the browser. */
struct browser_source {
	const char *const *tab_names;
	size_t tab_count, first_tab;
	const struct cell *banner; /* one sentence, always in view */
	size_t line_size;
	void *context;
	struct error *(*tab_make)(void *context, size_t tab, struct table **table);
	/* Leaves *DETAIL NULL where there is no more to a row than its own cells. */
	struct error *(*detail_make)(void *context, const struct table *list, size_t row,
	                             struct table **detail);
	/* Steps to the next way of showing nodes in details, and returns what it is. */
	const char *(*nodes_cycle)(void *context);
};

/* Runs until the user quits. */
MUST_CHECK struct error *browser_run(const struct browser_source *source);
