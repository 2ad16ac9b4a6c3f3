/* Cuts regions into slices, to find how they are divided among their users, and which parts are
 * remote. */
#pragma once

#include "c2cdb/map.h"
#include "c2cdb/memory_regions.h"

/* All zeroes is empty. */
struct region_slices {
	VECTOR(struct slice) all;
	struct map places; /* to the index + 1 */
};

struct slice_sample {
	uint32_t space; /* as memory_place.region */
	uint64_t address;
	uint32_t thread;
	uint16_t node, home_node;
	bool remote;
};

/* The samples of one page must come together. Counts the neighbours of REGION, whose index is
 * NUMBER. */
void region_slices_add(struct region_slices *slices, uint32_t number, struct memory_region *region,
                       const struct slice_sample *sample);

/* Gives REGIONS their parts, and the neighbours that lie in different slices. */
void region_slices_finish(struct region_slices *slices, memory_regions *regions);
void region_slices_free(struct region_slices *slices);
