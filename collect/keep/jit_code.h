/* Copies code that is in no file from the process that runs it, and notices when it is replaced. */
#pragma once

#include "collect/keep/runtime.h"

/* A sampled instruction. */
struct code_visit {
	uint64_t ip, time_ns;
};

/* All zeroes is an empty one. */
struct code_keeper {
	struct map copies; /* by the id of their mappings */
	uint64_t round;    /* the caller counts them, from 1 */
	uint64_t kept_bytes;
};

/* Takes the COUNT visits of a round to one process, by rising ip, and maps the code around them. */
void code_keeper_visit(struct code_keeper *keeper, struct runtime *runtime,
                       const struct code_visit *visits, size_t count);
void code_keeper_free(struct code_keeper *keeper);
