/* The document that diff prints. */
#pragma once

#include "analyze/diff/changes.h"
#include "analyze/table/table.h"

struct table *comparison_table(const struct analysis *old, const struct analysis *new);

struct cell cell_change(enum change_kind kind);

/* A sentence from the COUNTS of each kind of change. */
struct cell cell_change_tally(const size_t *counts, size_t moved);
