/* What the builder's files share. */
#pragma once

#include "collect/perfdata/encode.h"
#include "tests/support/builder.h"

enum {
	IBS_PMU_TYPE = 11,
	SPE_PMU_TYPE = 8,
	REGISTER_IP = 8,
};

#define OR_DEFAULT(value, fallback) ((value) ? (value) : (fallback))

/* Fills in SPEC's defaults and describes that machine in the empty HEADER. */
void imitation_describe(struct machine_spec *spec, struct perf_header *header);

/* The attr that perf would use for the loads of the machine. */
struct perf_event_attr imitation_event(const struct machine_spec *spec);

/* The RAW payload of an IBS sample, and the packets of an SPE one. SAMPLE has its defaults. */
void sink_ibs(struct sink *sink, const struct machine_spec *spec, const struct sample_spec *sample);
void sink_spe(struct sink *sink, const struct machine_spec *spec, const struct sample_spec *sample);
