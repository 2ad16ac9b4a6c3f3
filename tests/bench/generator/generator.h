/* Synthetic recordings. The same options and seed give the same bytes. */
#pragma once

#include "tests/support/builder.h"

enum shape {
	SHAPE_SERVER,
	SHAPE_UNIFORM,
	SHAPE_CHAINS,
	SHAPE_MAPPINGS,
	SHAPE_PROCESSES,
	SHAPE_NO_ROUNDS,
	SHAPE_ONE_LINE,
	SHAPE_EXAMPLE,
	SHAPE_COUNT
};

struct recipe {
	const char *path;
	enum shape shape;
	uint64_t samples, lines, seed;
};

void server_generate(const struct recipe *recipe);
void example_generate(const struct recipe *recipe);

/* From 0 up to LIMIT, which is excluded. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

/* Gives SAMPLE, whose data_src is set, a period and a latency with a long tail. */
void sample_vary(struct sample_spec *sample, uint64_t *seed);
