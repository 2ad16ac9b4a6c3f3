/* How a finding's cost varies between recordings, and whether two sets of them differ by more. */
#pragma once

#include "analyze/fleet/fleet.h"

/* Over the recordings that show the finding, and as 0 those that could have. NAN with none. */
struct spread {
	size_t runs;
	double least, median, most, mean, variance;
	/* For a single run, whose own samples must stand in for the spread. */
	double access_percent;
	uint64_t cost_samples;
};

/* FINDING may be NULL, for one that FLEET lacks. */
struct spread spread_of(const struct fleet *fleet, enum cost_basis basis,
                        const struct fleet_finding *finding, bool only_false);

/* 1 if NEW costs more than OLD by more than runs vary, -1 if less, and otherwise 0. */
int spread_compare(const struct spread *old, const struct spread *new);
