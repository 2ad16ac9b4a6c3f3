/* Turns the AUX data of Arm SPE into samples, with times and threads. */
#pragma once

#include "collect/perfdata/merge.h"
#include "collect/perfdata/preamble.h"
#include "collect/perfdata/stream.h"

/* All zeroes is a recording without SPE. */
struct spe_trace {
	bool present;
	uint32_t event_index;
	struct time_conversion clock;
	bool contexts_are_tids; /* the recorder has been seen to be in no pid namespace */
	uint64_t overflows;
	struct spe_operation operation; /* of the sample last decoded */
	struct map midr_by_cpu;
	struct map tid_by_cpu, pid_by_tid; /* each id + 1 */
};

/* Each takes the body of its record. */
void spe_trace_read_info(struct spe_trace *trace, struct preamble *preamble, struct cursor body);
void spe_trace_read_clock(struct spe_trace *trace, struct cursor body);

/* Takes the bytes that follow an AUXTRACE record from STREAM; if they are SPE's, adds samples. */
MUST_CHECK struct error *spe_trace_read_data(struct spe_trace *trace, struct preamble *preamble,
                                             struct cursor body, struct stream *stream,
                                             struct merge *merge);

/* Learns from any other record, in time order, which thread runs where and what was lost. */
void spe_trace_follow(struct spe_trace *trace, const struct perf_record *record);

/* BYTES is a RECORD_SPE_SAMPLE. */
enum decode_result spe_trace_decode(struct spe_trace *trace, const struct preamble *preamble,
                                    const uint8_t *bytes, size_t size, struct perf_record *record);

void spe_trace_free(struct spe_trace *trace);
