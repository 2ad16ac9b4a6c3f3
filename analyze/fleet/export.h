/* A recording's samples as flat rows that stand alone: names in place of the database's own ids. */
#pragma once

#include "analyze/findings/analysis.h"
#include "analyze/table/table.h"

/* Gets the rows a batch at a time. Returns whether more are wanted. */
typedef bool export_sink(void *context, const struct table *rows);

/* BUILD names the program's build; NULL for its build id. */
MUST_CHECK struct error *samples_export(struct analysis *analysis, const char *build,
                                        export_sink *sink, void *context);
