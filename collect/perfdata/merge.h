/*
 * Puts records in time order. A recording is made of runs that are in order already, pieces of one
 * CPU's ring; they are merged through a heap. Runs wait in memory up to a fixed budget, and beyond
 * it in the file they came from or in a temporary one.
 */
#pragma once

#include "collect/perfdata/record.h"

struct waiting_run {
	uint64_t time_ns; /* of its next record */
	struct run_of_records *run;
};

/* All zeroes and a decoder is an empty merge. */
struct merge {
	const struct record_decoder *decoder;
	VECTOR(struct waiting_run) heap;
	uint64_t latest_ns; /* of all the records added */
	size_t held_bytes;
	bool taken; /* the top run has lost the record that it is ranked by */
	uint64_t runs_added, bytes_added, bytes_taken;
	int spill_descriptor; /* open once spill_size is not 0 */
	uint64_t spill_size;
};

/* Where records can be read again; a descriptor of -1 means nowhere. */
struct origin {
	int descriptor;
	uint64_t offset;
};

/*
 * Takes records from the front of RECORDS, up to one that is incomplete, damaged or of a type from
 * TYPE_LIMIT up. They may be in any order.
 */
MUST_CHECK struct error *merge_add(struct merge *merge, struct cursor *records, uint32_t type_limit,
                                   struct origin origin);

/* The earliest record, which holds until merge_release. The merge must not be empty. */
MUST_CHECK struct error *merge_take(struct merge *merge, const uint8_t **bytes, size_t *size);

/* Drops the record last taken, if any. Nothing may be added between the two calls. */
MUST_CHECK struct error *merge_release(struct merge *merge);

void merge_free(struct merge *merge);
