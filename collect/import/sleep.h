/* Accounts for each thread's wall time from context switches, and makes a sample of each sleep. */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/map.h"
#include "collect/perfdata/reader.h"

struct importer;
struct thread_clock;

/* All zeroes is the state before the first record. */
struct sleeps {
	size_t events_checked;
	bool recorded; /* whether any event reports context switches */
	uint64_t start_ns, end_ns;
	VECTOR(struct thread_clock) clocks; /* by thread id, less 1 */
	struct map processes;               /* pid -> its latest struct process */
	struct map exec_times;              /* a process's region -> when an exec ended it */
	struct map library_code;            /* code id -> 1 + whether it is a library's */
};

void sleeps_free(struct sleeps *sleeps);

/* Takes every record, once the tasks have had it and the importer knows its event. */
MUST_CHECK struct error *sleeps_apply(struct importer *importer, const struct perf_record *record);

/* After the last record: ends the sleeps that are still under way. */
MUST_CHECK struct error *sleeps_finish(struct importer *importer);

/* Fills in the times of thread_rows, if the recording has them. */
MUST_CHECK struct error *sleeps_store(const struct sleeps *sleeps, sqlite3 *db);
