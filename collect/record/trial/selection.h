/* Which threads the next trial involves. No I/O. */
#pragma once

#include "collect/record/trial/stall_log.h"

/* Starts as zeroes. */
struct trial_turns {
	struct map latest; /* when each thread, by id, was last in a group */
	uint64_t count;
};

/* Makes a group from LOG's span so far, which has lasted SPAN_NS. False if none deserves a trial.
 */
bool trial_group_select(struct trial_turns *turns, struct stall_log *log, uint64_t span_ns,
                        struct trial_group *group);
