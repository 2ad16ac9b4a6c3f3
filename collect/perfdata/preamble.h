/* What a recording says of itself, gathered from its header or, in a pipe, from its records. */
#pragma once

#include "collect/perfdata/record.h"

/* Set well above real use. CPU_LIMIT and NODE_LIMIT apply too. */
enum {
	EVENT_LIMIT = 16384,
	ID_LIMIT = 1 << 22,
	PMU_LIMIT = 4096,
	COMMAND_WORD_LIMIT = 1 << 20,
	MEMORY_RANGE_LIMIT = 1 << 20,
	SECTION_LIMIT_BYTES = 64 << 20,
	WARNING_LIMIT = 16,
};

struct preamble {
	struct perf_header header;
	struct record_decoder decoder;
	string_list warnings;
	uint64_t features_read; /* a bit for each */
	uint32_t cpu_count;     /* as FEATURE_CPU_COUNT gave it */
	bool has_data_files;    /* data.0, data.1... lie beside it */
};

/* Takes TEXT; drops a repeated one. */
void preamble_add_warning(struct preamble *preamble, char *text);
#define preamble_warn(preamble, ...) preamble_add_warning(preamble, string_format(__VA_ARGS__))

/* An error unless COUNT things called WHAT are within LIMIT. */
MUST_CHECK struct error *limit_check(uint64_t count, uint64_t limit, const char *what);

/* ATTR holds one attr of any length, IDS its ids. */
MUST_CHECK struct error *preamble_add_event(struct preamble *preamble, struct cursor attr,
                                            struct cursor ids);

/* Whether preamble_read_feature would use that section. The first copy of each counts. */
bool preamble_wants_feature(const struct preamble *preamble, uint64_t feature);

/* A damaged section gives a warning; one beyond a limit, an error. */
MUST_CHECK struct error *preamble_read_feature(struct preamble *preamble, uint64_t feature,
                                               struct cursor section);

/* Takes one entry of the build-id table from ENTRIES. */
void preamble_read_build_id(struct preamble *preamble, struct cursor *entries);

void preamble_free(struct preamble *preamble);

/* A string of a feature section, within the section's bytes. */
const char *feature_string(struct cursor *section);

/* The readers of topology.c. */
MUST_CHECK struct error *cpu_count_read(struct preamble *preamble, struct cursor *section);
MUST_CHECK struct error *cpu_topology_read(struct preamble *preamble, struct cursor *section);
MUST_CHECK struct error *numa_topology_read(struct preamble *preamble, struct cursor *section);
MUST_CHECK struct error *memory_topology_read(struct preamble *preamble, struct cursor *section);
MUST_CHECK struct error *caches_read(struct preamble *preamble, struct cursor *section);
MUST_CHECK struct error *line_size_read(struct preamble *preamble, struct cursor *section);
