/* The NUMA nodes that a finding's parties run on. */
#pragma once

#include "analyze/passes/cells.h"

struct cell cell_finding_nodes(const struct analysis *analysis, const struct finding *finding);

/* A sentence if there are several; otherwise null. */
struct cell cell_finding_crosses_nodes(const struct analysis *analysis,
                                       const struct finding *finding);
