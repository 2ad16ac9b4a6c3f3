/* A made-up process with real binaries in it, for asking about names without a recording. */
#pragma once

#include "collect/naming/data_names.h"
#include "tests/support/harness.h"

enum {
	STAGE_PID = 0x7ffffff0 /* no real process has it */
};

/* All zeroes is an empty one. Set the options and the header before the first question. */
struct stage {
	struct symbol_options options;
	struct perf_header header;
	struct tasks *tasks;
	struct binaries *binaries;
	struct data_namer *namer;
	struct layout layout;
	struct code_name name;
};

void stage_free(struct stage *stage);
#define AUTO_STAGE CLEANUP(stage_free)

/* An address in the upper half is the kernel's. */
void stage_map(struct stage *stage, struct perf_mapping mapping);

/* The mapping of a program's code as a loader would announce it, BIAS above its own addresses. */
struct perf_mapping program_mapping(const char *path, uint64_t bias);

/* A symbol's address, by nm. */
uint64_t program_symbol(const char *path, const char *name);

struct code_place stage_place(struct stage *stage, uint64_t ip);

/* The answers hold until the next question. */
const struct code_name *stage_name(struct stage *stage, uint64_t ip);
const struct layout *stage_describe(struct stage *stage, uint64_t address,
                                    const struct line_touch *touches, size_t count);

/* The members of the 64-byte line at ADDRESS, a line each: "offset size path". */
const char *stage_members(struct stage *stage, uint64_t address, const struct line_touch *touches,
                          size_t count);

/* A line each. */
const char *stage_warnings(struct stage *stage);
