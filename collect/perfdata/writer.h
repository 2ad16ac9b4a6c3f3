/*
 * Writes a perf.data that perf can read. Open it, add events and their ids, start it, write
 * records, finish it. The first failed write is kept, and returned by flush and finish.
 */
#pragma once

#include "collect/perfdata/format.h"
#include "collect/perfdata/reader.h"

struct perf_writer;

/* Creates or empties PATH, with mode 0600. */
MUST_CHECK struct error *perf_writer_open(const char *path, struct perf_writer **writer);

/* What was flushed stays readable, finished or not. */
void perf_writer_close(struct perf_writer *writer);
DEFINE_CLEANUP(struct perf_writer, perf_writer_close)

/* Writes as a machine of the other byte order would. Call it before perf_writer_start. */
void perf_writer_swap_bytes(struct perf_writer *writer);

/*
 * Returns the event's index. Where there are several, each needs PERF_SAMPLE_IDENTIFIER and
 * sample_id_all. Events and ids may also be added after the start.
 */
uint32_t perf_writer_add_event(struct perf_writer *writer, const struct perf_event_attr *attr,
                               const char *name);

/* ID is what PERF_EVENT_IOC_ID gives for one descriptor of the event. */
void perf_writer_add_id(struct perf_writer *writer, uint32_t event_index, uint64_t id);

/*
 * Writes the file's head and a copy of MACHINE (its events are ignored), so that the file can be
 * imported even if it is never finished. Events and ids that are added later are known
 * only to a finished file.
 */
void perf_writer_start(struct perf_writer *writer, const struct perf_header *machine);

/* Appends bytes from a ring. A record may come in two pieces, with nothing else between them. */
void perf_writer_append(struct perf_writer *writer, const void *bytes, size_t size);

/*
 * Encodes a SAMPLE, MMAP, MMAP2, COMM, FORK, EXIT, LOST, LOST_SAMPLES, THROTTLE, AUX or SWITCH
 * record of the event record->event_index, trailer included. A time of 0 applies before all
 * samples.
 */
void perf_writer_record(struct perf_writer *writer, const struct perf_record *record);

/* Marks the end of one pass over all rings. */
void perf_writer_round(struct perf_writer *writer);

/* Announces Arm SPE data, recorded per CPU, from the PMU of that type. */
void perf_writer_spe_info(struct perf_writer *writer, uint32_t pmu_type);

struct spe_core {
	uint64_t cpu, midr, pmu_type, shortest_period;
};

/* The same for COUNT CPUs that differ, in a form that older releases of perf do not read. */
void perf_writer_spe_cores(struct perf_writer *writer, const struct spe_core *cores, size_t count);
void perf_writer_time_conversion(struct perf_writer *writer, const struct time_conversion *clock);

/* A piece of an AUX area. */
struct aux_chunk {
	const void *bytes;
	size_t size;
	uint64_t offset; /* the AUX tail before this chunk */
	uint32_t ring_index;
	int32_t tid, cpu; /* -1 for any */
};

void perf_writer_aux(struct perf_writer *writer, const struct aux_chunk *chunk);

/* Hands everything so far to the kernel. */
MUST_CHECK struct error *perf_writer_flush(struct perf_writer *writer);

/* Writes the features from MACHINE (its events are ignored) and the final header. */
MUST_CHECK struct error *perf_writer_finish(struct perf_writer *writer,
                                            const struct perf_header *machine);
