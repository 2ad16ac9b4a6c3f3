/* Crafted fights over cachelines, and ways to look at the report of c2c.db. */
#pragma once

#include "tests/support/builder.h"
#include "tests/support/harness.h"

enum {
	DATA = 0x10000000, /* the start of the process's anonymous memory */
	DATA_SIZE = 0x1000000,
	FIRST_TID = 101, /* thread N is FIRST_TID + N, named workerN, and runs on CPU N */
	CODE = 0x401000,
};

/* Starts perf.data with one process, which has a thread for each CPU. */
#define fixture_new(...) fixture_open(&(struct machine_spec){__VA_ARGS__})
struct builder *fixture_open(const struct machine_spec *machine);

/* Finishes the file and imports it. Code at CODE + 16 * N is then in function fN. */
void fixture_import(struct builder *builder);

/* Two threads take turns: each loads its address with a HITM, then stores to it. */
struct fight {
	uint64_t first, second; /* the addresses of threads 0 and 1 */
	int rounds;
	uint32_t latency; /* default 100 */
	int function;     /* thread 0 runs in this one, and thread 1 in the next */
};

#define fixture_fight(builder, ...) fixture_add_fight(builder, (struct fight){.first = __VA_ARGS__})
void fixture_add_fight(struct builder *builder, struct fight fight);

/* COUNT loads of latency 100 that threads 0 and 1 make of their own lines. */
void fixture_calm(struct builder *builder, int count);

/* Runs SQL that changes c2c.db. */
PRINTF_LIKE(1) void fixture_edit(const char *format, ...);

const char *report_json(const char *options);

/* The comma-separated KEYS of each item of the array at PATH, as sql lists rows. */
const char *json_rows(const char *document, const char *path, const char *keys);

/* Fails if a line of TEXT is wider than 100 columns. */
void assert_fits(const char *report);
