/* A line as the smallest pieces that could move to another line. */
#pragma once

#include "analyze/contention/evidence.h"

struct range {
	uint16_t offset, size;
	bool is_lock;
	bool handed_over; /* several parties write it, one at a time */
};

typedef VECTOR(struct range) range_list;

/*
 * Replaces RANGES by one for each offset where an access starts, and tells each access which of
 * them it covers. So a wide access uses several ranges, and does not merge them.
 */
void ranges_form(weighted_accesses *accesses, uint32_t line_size, range_list *ranges);

#define access_for_each_range(range, access)                                                       \
	for (size_t(range) = (access)->first_range; (range) < (access)->end_range; (range)++)
