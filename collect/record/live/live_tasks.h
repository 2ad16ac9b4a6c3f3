/* The recorded processes and their code, followed while the recording is made. */
#pragma once

#include "collect/access/ticks.h"

struct task_change {
	struct perf_record record;
	char *text; /* what the record points to */
	size_t arrival;
};

struct live_tasks {
	struct tasks *tasks; /* as they were at the end of the last round */
	struct binaries *binaries;
	struct tick_resolver *resolver;
	VECTOR(struct task_change) changes; /* of this round */
};

/* HEADER must outlive LIVE. */
void live_tasks_start(struct live_tasks *live, const struct perf_header *header);
void live_tasks_free(struct live_tasks *live);

/* Takes any record, in the order of the rings. */
void live_tasks_observe(struct live_tasks *live, const struct perf_record *record);

/* Call when every ring has been drained. Applies the round's changes in the order of time. */
void live_tasks_end_round(struct live_tasks *live);
