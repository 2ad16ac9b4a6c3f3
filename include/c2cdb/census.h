/* Counts over a whole recording, or what a filter leaves of it. No I/O. */
#pragma once

#include "c2cdb/access.h"
#include "c2cdb/map.h"
#include "c2cdb/vector.h"

/* Accesses that are alike in all of this are counted together. */
struct census_class {
	uint32_t flags;
	uint8_t kind, op, level;
	bool has_address;
};

struct census_row {
	struct census_class class;
	uint64_t count;
	uint64_t costed; /* how many of them carry a cost */
	double cost;
};

struct census_latency {
	uint32_t latency;
	uint8_t level;
	bool store;
	uint64_t count;
};

/* All zeroes is an empty census. */
struct census {
	VECTOR(struct census_row) rows;
	VECTOR(struct census_latency) latencies; /* of the samples that have one, in no order */
	struct map row_numbers, latency_numbers;
};

void census_add(struct census *census, const struct access *access, bool has_address);
void census_free(struct census *census);
