/* Whether parties used a line at the same time, from the order and times of their visits. */
#pragma once

#include "analyze/contention/timeline.h"

/*
 * Sets each visit's witness and contended, and returns the number of windows in which a writer
 * and another party were both seen.
 */
uint32_t overlap_find(struct timeline *timeline);

/* Whether the parties came one after another, more than chance explains. */
bool overlap_is_ruled_out(const struct timeline *timeline);

/* A quick test that needs no timeline: false only if hardware samples are too far apart in time. */
bool overlap_may_make_finding(const struct access *accesses, size_t count);
