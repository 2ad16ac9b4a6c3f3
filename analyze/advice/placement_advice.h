/* The remedy for memory on the wrong NUMA node, in words. */
#pragma once

#include "analyze/findings/placement.h"

/* Allocated. */
char *placement_advice(const struct placement_problem *problem, const struct recording *recording);
