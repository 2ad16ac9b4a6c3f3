/* What the events and the data source of an Arm SPE record mean. */
#pragma once

#include "collect/perfdata/reader.h"

uint64_t spe_data_src(const struct spe_operation *operation);

/* The enum access_flag bits that data_src cannot hold. */
uint32_t spe_flags(const struct spe_operation *operation);

/*
 * A known core still depends on its interconnect, which may give no sources, or call every answer
 * the system cache's. All zeroes is no samples yet.
 */
struct spe_sources_seen {
	bool beyond_system_cache; /* a peer or DRAM, so the interconnect tells them apart */
	bool unknown_core;
};

void spe_sources_observe(struct spe_sources_seen *seen, const struct spe_operation *operation);

static inline bool spe_sources_show_transfers(struct spe_sources_seen seen)
{
	return seen.beyond_system_cache && !seen.unknown_core;
}

/* Whether we know that core's source numbers, and so can see a line come from a peer. */
bool spe_reports_transfers(uint64_t midr);
