/*
 * The perf.data being recorded. The kernel gives each descriptor an id of its own; here each event
 * has a single one, so the file's head is complete before any descriptor is opened.
 */
#pragma once

#include "collect/host/host.h"
#include "collect/perfdata/record.h"
#include "collect/perfdata/writer.h"

/* Sees every record that is written, in the order of the rings, not of time. */
struct output_observer {
	void (*observe)(void *context, const struct perf_record *record);
	void *context;
};

struct output {
	const struct host *host;
	const char *path;
	struct perf_writer *writer;
	struct perf_header header;
	struct record_decoder decoder;
	VECTOR(struct output_observer) observers;
	uint64_t nonce; /* in the ids, so that no two recordings have one fingerprint */
	uint64_t samples, ticks, lost;
	struct map forked;                   /* the threads whose creation was recorded */
	struct map known_paths, known_files; /* hashes of the binaries that were looked at */
	bool round_has_records;
};

/* Creates PATH for the empty OUTPUT. Events are added next, and then it is started. */
MUST_CHECK struct error *output_create(struct output *output, const struct host *host,
                                       const char *path);
void output_free(struct output *output);

/* Returns the event's index. ATTR has PERF_SAMPLE_IDENTIFIER and sample_id_all. */
uint32_t output_add_event(struct output *output, const struct perf_event_attr *attr,
                          const char *name);
void output_start(struct output *output);

/* Writes a record from a ring, after giving it the id of its event. */
void output_record(struct output *output, uint32_t event_index, struct perf_event_header *record);

/* Writes a record that the kernel did not make. */
void output_synthesize(struct output *output, const struct perf_record *record);

/* Ends a pass over all rings. What has been written now survives our death. */
MUST_CHECK struct error *output_end_round(struct output *output);

MUST_CHECK struct error *output_finish(struct output *output);
