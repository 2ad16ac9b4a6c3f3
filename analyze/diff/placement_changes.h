/* Compares the NUMA placement of two recordings. */
#pragma once

#include "analyze/findings/analysis.h"
#include "analyze/table/table.h"

/* Adds "placement" to DOCUMENT, with a row for each region that is a problem in either. */
MUST_CHECK struct error *placement_changes_put(struct table *document, const struct analysis *old,
                                               const struct analysis *new);
