/* Knows a buffer that one party fills and others read, from samples too thin to collide. */
#pragma once

#include "analyze/contention/thresholds.h"
#include "c2cdb/contention.h"

/* A line with more samples, such as that of the buffer's index, can speak for itself. */
static inline bool stream_may_hold(const struct judged_line *line)
{
	return line->summary.samples <= SPARSE_ACCESSES;
}

/*
 * Whether the thinly sampled LINES of the page have one writer, which writes all over them. The
 * elements of an array would instead show a period at which the writes keep clear of the reads.
 */
bool stream_fills_page(const struct page *page, const judged_lines *lines);
