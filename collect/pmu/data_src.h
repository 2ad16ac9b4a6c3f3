/* The kernel's description of a memory access, perf_mem_data_src. */
#pragma once

#include <linux/perf_event.h>

#include "collect/pmu/memory_sample.h"

/* For making values: a hit or a miss, said in both the old bits and the level number. */
#define SERVED_BY(bit, number)                                                                     \
	(PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, bit) | PERF_MEM_S(LVLNUM, number))
#define MISSED(level) (PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, level) | PERF_MEM_S(LVLNUM, level))
#define LEVEL_NOT_KNOWN (PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA))

/* Level numbers that are newer than some kernels' headers. */
enum {
	LEVEL_NUMBER_L2_MISS_BUFFER = 5,
	LEVEL_NUMBER_MEMORY_SIDE_CACHE = 6,
	LEVEL_NUMBER_L0 = 7,
	LEVEL_NUMBER_UNCACHED = 8,
};

/* Sets SAMPLE's op and level, and adds to its flags. Every load or store gets one level. */
void data_src_classify(uint64_t data_src, enum source source, struct memory_sample *sample);

/* Every field that says something, in words. The caller frees it. */
char *data_src_describe(uint64_t data_src);
