/* Accounts for each thread's wall time from context switches, and makes a sample of each sleep. */
#pragma once

#include "collect/import/catalog.h"
#include "collect/import/input.h"
#include "collect/import/spool.h"

struct thread_clock;

/* Set the first two members; the rest start as zeroes. */
struct sleeps {
	const struct import_input *input;
	struct catalog *catalog;
	VECTOR(struct spooled_sample) ended; /* a sample for each sleep; the caller empties it */
	size_t events_checked;
	bool recorded; /* whether any event reports context switches */
	uint64_t start_ns, end_ns;
	VECTOR(struct thread_clock) clocks; /* by thread id, less 1 */
	struct map processes;               /* pid -> its latest struct process */
	struct map exec_times;              /* a process's region -> when an exec ended it */
};

void sleeps_free(struct sleeps *sleeps);

/* Takes every record, once the tasks have had it and its event is known. */
void sleeps_apply(struct sleeps *sleeps, const struct perf_record *record);

/* After the last record: ends the sleeps that are still under way. */
void sleeps_finish(struct sleeps *sleeps);

/* Each is -1 if the recording does not tell. */
struct thread_times {
	int64_t running_ns, asleep_ns, preempted_ns;
};

struct thread_times sleeps_thread_times(const struct sleeps *sleeps, const struct thread *thread);
