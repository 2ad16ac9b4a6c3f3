/* Filter options, compiled against a recording's dictionaries. */
#pragma once

#include "c2cdb/recording.h"

/*
 * Which samples count. Text is a comma-separated list, or NULL for all: numbers and ranges for the
 * first three, shell patterns for the rest. Only the time range hides samples from the verdict,
 * which would otherwise lose the other side of every line.
 */
struct filter_options {
	const char *pids, *tids, *cpus, *comms, *objects, *functions;
	uint64_t from_ns, to_ns; /* since the recording's start; to_ns 0 is its end */
};

struct filter {
	const struct recording *recording;
	bool *threads, *code, *cpus; /* by id, whether it is chosen; NULL chooses all */
	bool limits_time;
	uint64_t from_ns, to_ns; /* on the samples' clock; to_ns is excluded */
};

MUST_CHECK struct error *filter_compile(const struct filter_options *options,
                                        const struct recording *recording, struct filter *filter);
void filter_free(struct filter *filter);

/* The options as they would be typed; NULL if there are none. Allocated. */
char *filter_words(const struct filter_options *options);

/* Whether it chooses by thread, CPU or code. */
static inline bool filter_limits_parties(const struct filter *filter)
{
	return filter->threads || filter->code || filter->cpus;
}

static inline bool filter_is_set(const struct filter *filter)
{
	return filter->limits_time || filter_limits_parties(filter);
}

static inline bool filter_keeps_time(const struct filter *filter, const struct access *access)
{
	return access->time_ns >= filter->from_ns && access->time_ns < filter->to_ns;
}

bool filter_keeps_party(const struct filter *filter, const struct access *access);
