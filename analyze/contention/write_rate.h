/* What watchpoints show of each writer's pace, and so of how much its ticks mean. */
#pragma once

#include "analyze/contention/timeline.h"

/* Marks the hits of busy writers as dense, and the ticks that hits drew as watched. */
void write_rate_weigh(struct timeline *timeline);

/*
 * Even a slow writer waits for its line now and then, and each such tick would explain many of its
 * readers'. This marks them as watched, but for a run of them: a busy spell that the bursts missed.
 */
void write_rate_discount_slow_writer(struct timeline *line);
