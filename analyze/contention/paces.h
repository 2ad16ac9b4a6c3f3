/* What watchpoints show of each writer's pace, and so of how much its ticks mean. */
#pragma once

#include "analyze/contention/timeline.h"

/* Marks the hits of busy writers as dense, and the ticks that add nothing to hits as watched. */
void paces_weigh(struct timeline *timeline);
