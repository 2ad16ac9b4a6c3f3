/* The recording that is being imported, with what reads its tasks, code and stacks. */
#pragma once

#include "collect/access/events.h"
#include "collect/access/ticks.h"
#include "collect/binary/unwind.h"
#include "collect/perfdata/kept_file.h"
#include "collect/perfdata/side_file.h"

struct import_input {
	const char *path; /* as the user named it */
	struct perf_reader *reader;
	const struct perf_header *header;
	struct side_file side;
	struct kept_file kept;
	size_t kept_code_mapped; /* how many of its entries have been */
	struct recorded_events events;
	struct tasks *tasks;
	struct binaries *binaries;
	struct tick_resolver *resolver;
	struct unwinder *unwinder;
};

/* INPUT starts as zeroes and must not move. Close it also after an error. */
MUST_CHECK struct error *import_input_open(const char *path, const struct symbol_options *symbols,
                                           struct import_input *input);

/* Maps the code that was kept up to TIME_NS. Call it before each record is applied. */
void import_input_advance(struct import_input *input, uint64_t time_ns);
void import_input_close(struct import_input *input);
