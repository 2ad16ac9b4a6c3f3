/* Follows the perf-PID.map in which a running JIT lists its functions. */
#pragma once

#include "collect/binary/symbols.h"

/* All zeroes is one that has not been read. */
struct perf_map {
	uint64_t read_bytes;
	VECTOR(struct symbols) parts; /* what each update added */
};

/* Reads the lines that the process has added since. ROOT goes before /proc. */
void perf_map_update(struct perf_map *map, const char *root, int32_t pid);

/* The function that was last listed around ADDRESS, or NULL. */
const struct symbol *perf_map_find(const struct perf_map *map, uint64_t address);

/* V8's "JS:*tally /srv/app.js:12:15" is "tally (app.js:12)" at every tier. Allocated. */
char *perf_map_readable_name(const char *name);
void perf_map_free(struct perf_map *map);
