/* Whether costs may be too low because some waits have no address. */
#pragma once

#include "analyze/findings/analysis.h"

/*
 * The percentage of CPU time at accesses of unknown address, any of which may be to a contended
 * line. 0 if no line is contended, or if it is no more than every recording has.
 */
double lower_bound_margin(const struct analysis *analysis);
