/* Turns a perf.data into a database. */
#pragma once

#include "c2cdb/command.h"

struct import_result {
	uint64_t samples, lost, throttled;
	bool lacks_most_code; /* most samples are in binaries that were not found */
};

/*
 * Writes OUTPUT under a temporary name and renames it when complete; the file that it replaces
 * becomes OUTPUT.old. Prints warnings. On failure nothing has changed.
 */
MUST_CHECK struct error *import_recording(const char *input, const char *output,
                                          const struct symbol_options *symbols,
                                          struct import_result *result);

/* Likewise, of a recording that the caller removes unless the result lacks most code. */
MUST_CHECK struct error *import_disposable(const char *input, const char *output,
                                           struct import_result *result);

/* Fails now if import_recording could not write OUTPUT later. */
MUST_CHECK struct error *import_check_output(const char *output);

/* Imports into a database that is gone once *db is closed. */
MUST_CHECK struct error *import_temporarily(const char *input, const struct symbol_options *symbols,
                                            struct sqlite3 **db);
