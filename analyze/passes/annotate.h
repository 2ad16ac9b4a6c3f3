/* The source and instructions around the accesses of each finding, with their cost. */
#pragma once

#include "analyze/passes/passes.h"

extern const struct pass annotate_pass;

/* The same for one line, whether or not it is part of a finding. It is no section of its own. */
extern const struct pass line_annotate_pass;
