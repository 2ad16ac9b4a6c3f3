/* The accesses of one function, and its source and instructions around them as tables. */
#pragma once

#include "analyze/passes/passes.h"
#include "c2cdb/excerpt.h"

/* One instruction, with what it does to the lines in question. */
struct annotated_access {
	uint32_t code;
	struct tally tally; /* only the counts of samples, and the cost, are summed */
	uint8_t op;
	string_list fields; /* or offsets, where they have no name */
	struct excerpt excerpt;
};

typedef VECTOR(const struct annotated_access *) annotated_accesses;

/* Null where only accesses that carry no cost were seen, which is not to cost 0. */
struct cell cell_accesses_cost(const struct analysis *analysis, const annotated_accesses *accesses);

/* The accesses are all in one source file. */
struct table *source_listing(const struct analysis *analysis, const annotated_accesses *accesses);
struct table *instruction_listing(const struct analysis *analysis,
                                  const annotated_accesses *accesses);
