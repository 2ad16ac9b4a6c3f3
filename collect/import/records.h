/* The first step of an import: records become spooled samples. */
#pragma once

#include "collect/import/sleep.h"

struct import_tally {
	uint64_t samples;              /* hardware samples and ticks */
	uint64_t samples_lacking_file; /* of those, in a binary that was not found */
	uint64_t start_ns, end_ns;
	uint64_t lost, throttled;
	uint64_t parallel_windows;
	uint64_t ticks_at_access, ticks_recovered, ticks_unreadable;
};

struct spooled_recording {
	struct spool *spool;
	struct catalog catalog; /* what the samples' ids refer to */
	struct sleeps sleeps;
	struct import_tally tally;
};

/*
 * Reads all of INPUT, whose tasks and events follow its records. The spool's files go beside
 * OUTPUT. SPOOLED starts as zeroes and must not move; free it also after an error.
 */
MUST_CHECK struct error *records_read(struct import_input *input, const char *output,
                                      struct spooled_recording *spooled);
void spooled_recording_free(struct spooled_recording *spooled);
