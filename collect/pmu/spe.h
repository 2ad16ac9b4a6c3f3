/* What the events and the data source of an Arm SPE record mean. */
#pragma once

#include "collect/perfdata/reader.h"

uint64_t spe_data_src(const struct spe_operation *operation);

/* The enum access_flag bits that data_src cannot hold. */
uint32_t spe_flags(const struct spe_operation *operation);

/* Whether we know that core's source numbers, and so can see a line come from a peer. */
bool spe_reports_transfers(uint64_t midr);
