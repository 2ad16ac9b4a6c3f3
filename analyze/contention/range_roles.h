/* From a verdict to which bytes belong together. */
#pragma once

#include "analyze/contention/verdict.h"

/* Fills the empty RANGES from the verdict that STAGE last gave. */
void range_roles_find(const struct verdict_stage *stage, byte_ranges *ranges);
