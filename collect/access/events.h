/* What a recording's events, taken together, can show. */
#pragma once

#include "c2cdb/contention.h"
#include "collect/pmu/memory_sample.h"
#include "collect/pmu/spe.h"

struct recorded_events {
	VECTOR(struct event_traits) traits; /* in the header's order */
	double tick_rate_hz;
	bool samples_memory;                 /* in hardware */
	struct spe_sources_seen spe_sources; /* by whoever reads the samples */
};

/*
 * Our clock for a duty cycle stands in for the others, at this many times their rate and for that
 * part of the time; 0 for any other event. The kernel ignores a clock's config1, which so tells it.
 */
static inline uint64_t window_clock_factor(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK
	               ? attr->config1
	               : 0;
}

/* Brings EVENTS up to date with the header, which in a pipe grows as it is read. */
void events_learn(struct recorded_events *events, const struct perf_header *header);

/* The CPU time that a tick stands for: the joint period of all clocks. 0 without any. */
uint64_t events_tick_ns(const struct recorded_events *events);

struct judge_rules events_rules(const struct recorded_events *events,
                                const struct perf_header *header);

/* Adds a warning for each thing that the recording was made without. */
void events_check(const struct perf_header *header, string_list *warnings);
