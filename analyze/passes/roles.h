/* A finding's accesses in brief: a row for each field and each role in its use. */
#pragma once

#include "analyze/passes/passes.h"

/* For people only. Threads that read and write a field have one row, and so has a run of slots. */
struct table *roles_table(const struct analysis *analysis, const struct finding *finding);

/* The cost of USE, which is one of the finding's; null if it was not measured. */
struct cell cell_use_cost(const struct analysis *analysis, const struct finding *finding,
                          const struct field_use *use);
