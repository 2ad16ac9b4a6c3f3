/* The op registers of AMD's Instruction-Based Sampling, from a sample's raw data. */
#pragma once

#include "collect/pmu/memory_sample.h"

struct ibs_registers {
	uint32_t capabilities;
	uint64_t rip, data, data2, data3, address, physical_address;
};

/* False if the sample has too little raw data to be IBS's. */
bool ibs_registers_read(const struct perf_sample *sample, struct ibs_registers *registers);

/* Whether that CPU can tell that a line was modified in another cache. Zen 3 cannot. */
bool ibs_reports_transfers(uint32_t cpu_family, uint32_t cpu_model);

/* Replaces what the kernel said of SAMPLE by what the registers say; data_src only if missing. */
void ibs_decode(const struct ibs_registers *registers, const struct event_traits *traits,
                struct memory_sample *sample);

/* The fields that are set, in words. The caller frees it. */
char *ibs_describe(const struct ibs_registers *registers);
