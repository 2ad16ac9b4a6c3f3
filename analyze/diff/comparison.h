/* The document that diff prints. */
#pragma once

#include "analyze/findings/analysis.h"
#include "analyze/table/table.h"

struct table *comparison_table(const struct analysis *old, const struct analysis *new);
