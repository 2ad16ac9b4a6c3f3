/* How much of what a filter selects could have shown contention. */
#pragma once

#include "c2cdb/census.h"
#include "c2cdb/recording.h"

/* Percentages of the selected samples; NAN where they were not measured. */
struct coverage {
	double examined_percent; /* of the CPU time: a wait there would have been traced to its data
	                          */
	double parallel_percent; /* taken while another thread ran on another CPU */
	double starved_percent;  /* taken while ready threads did not get two CPUs */
	/* Why CPU time was not examined. */
	double unreadable_percent, unplaced_percent, kernel_percent;
	double unsampled_percent; /* of the whole run's CPU time */
	uint64_t samples;
};

struct coverage coverage_find(const struct recording *recording, const struct census *census);

/* Each adds any reason, with its remedy, why the samples could hide contention. */
void coverage_check_parallelism(const struct coverage *coverage, const struct recording *recording,
                                bool has_findings, string_list *doubts);
void coverage_check_examined(const struct coverage *coverage, const struct recording *recording,
                             string_list *doubts);
