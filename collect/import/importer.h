/*
 * The state of one import, which has three steps: records become spooled samples, the samples are
 * judged and stored a page at a time, and the small tables describe the recording.
 */
#pragma once

#include "c2cdb/census.h"
#include "c2cdb/contention.h"
#include "collect/binary/unwind.h"
#include "collect/import/catalog.h"
#include "collect/import/sleep.h"
#include "collect/import/spool.h"
#include "collect/perfdata/side_file.h"
#include "collect/pmu/memory_sample.h"

/* Counted while the records are read. */
struct import_tally {
	uint64_t samples; /* hardware samples and ticks */
	uint64_t start_ns, end_ns;
	uint64_t ring_lost, ring_lost_at_exit, driver_lost, throttled;
	uint64_t parallel_windows;
	uint64_t ticks_at_access, ticks_recovered, ticks_unreadable;
};

struct importer {
	const char *input, *output; /* as the user named them */
	bool quiet;                 /* as in symbol_options */
	struct perf_reader *reader;
	const struct perf_header *header;
	struct side_file side;
	VECTOR(struct event_traits) events; /* as in the header */
	double tick_rate_hz;
	bool samples_memory; /* in hardware */
	struct tasks *tasks;
	struct binaries *binaries;
	struct tick_resolver *resolver;
	struct unwinder *unwinder;
	struct catalog catalog;
	struct spool *spool;
	struct sleeps sleeps;
	struct import_tally tally;
	struct census census;
	string_list notes;
};

/* Reads every record, and spools the samples. */
MUST_CHECK struct error *importer_read_records(struct importer *importer);

/* Fills in the sample's mapping, and spools it. */
MUST_CHECK struct error *importer_spool(struct importer *importer, const struct thread *thread,
                                        struct spooled_sample *sample);

/* Fills the tables of samples, lines, summaries and layouts. DESCRIPTOR is open on DB's file. */
MUST_CHECK struct error *importer_store_lines(struct importer *importer, sqlite3 *db,
                                              int descriptor);

/* Fills all the other tables. */
MUST_CHECK struct error *importer_store_facts(const struct importer *importer, sqlite3 *db);

/* Brings events, and what follows from them, up to date with the header. */
void importer_learn_events(struct importer *importer);

struct judge_rules importer_rules(const struct importer *importer);

/* Prints it, and keeps it for reports. */
void importer_warn(struct importer *importer, const char *warning);

/* Warns of what the recording was made without. */
void importer_check_events(struct importer *importer);

uint64_t importer_lost(const struct importer *importer);
