/* Filter options, compiled against a recording's dictionaries. */
#pragma once

#include "analyze/findings/analysis.h"

struct filter {
	const struct recording *recording;
	bool *threads, *code, *cpus; /* by id, whether it is chosen; NULL chooses all */
	bool limits_time;
	uint64_t from_ns, to_ns; /* on the samples' clock; to_ns is excluded */
};

MUST_CHECK struct error *filter_compile(const struct filter_options *options,
                                        const struct recording *recording, struct filter *filter);
void filter_free(struct filter *filter);

/* Whether it chooses by thread, CPU or code. */
static inline bool filter_limits_parties(const struct filter *filter)
{
	return filter->threads || filter->code || filter->cpus;
}

static inline bool filter_keeps_time(const struct filter *filter, const struct access *access)
{
	return access->time_ns >= filter->from_ns && access->time_ns < filter->to_ns;
}

bool filter_keeps_party(const struct filter *filter, const struct access *access);
