/* The perf.data of a recording and the files beside it, from their name to their removal. */
#pragma once

#include <stdbool.h>

#include "c2cdb/error.h"
#include "c2cdb/vector.h"

enum {
	RAW_PART_COUNT = 4 /* the perf.data itself, and those beside it */
};

struct raw_file {
	char *path;
	bool replaces;      /* an earlier file, which is now PATH.old */
	VECTOR(int) claims; /* descriptors whose locks keep other recordings off our names */
};

/*
 * Takes the name DATABASE, and WANTED or else a new one beside the database, until the release.
 * Refuses a name that another recording has, or that COMMAND, which may be NULL, needs.
 */
MUST_CHECK struct error *raw_file_claim(struct raw_file *raw, const char *wanted,
                                        const char *database, char *const *command);

/* Makes room at the name: what is there becomes PATH.old. */
MUST_CHECK struct error *raw_file_create(struct raw_file *raw, const char *database);

/* Call once after the creation. Unless the recording has STARTED, all is put back as it was. */
void raw_file_settle(struct raw_file *raw, bool started);

void raw_file_remove(const struct raw_file *raw);
void raw_file_release(struct raw_file *raw);

/* The files while they are written, in case the workload cleans its folder. NULL if absent. */
struct raw_hold {
	FILE *parts[RAW_PART_COUNT];
};

/* Opens those that exist by now and are not yet held. */
void raw_hold_take(struct raw_hold *hold, const char *path);

/*
 * Gives a name again to each file that has lost it. If that cannot be PATH, all go to the folder
 * for temporary files, and *MOVED, which is otherwise left NULL, is their new path.
 */
MUST_CHECK struct error *raw_hold_restore(const struct raw_hold *hold, const char *path,
                                          char **moved);
void raw_hold_release(struct raw_hold *hold);
