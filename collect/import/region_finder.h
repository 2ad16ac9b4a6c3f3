/* Which variable, allocation site or mapping an address belongs to. */
#pragma once

#include "c2cdb/dictionary.h"
#include "c2cdb/memory_regions.h"
#include "collect/naming/globals.h"

/* Set up images, and heap if there is one; the rest starts as zeroes. */
struct region_finder {
	struct images images;
	struct heap_blocks *heap;
	memory_regions regions; /* all that were found, named and otherwise empty */
	struct dictionary numbers;
	VECTOR(struct memory_place) origins; /* where each region's address is */

	/* The page in hand, and the object last found in it. */
	struct line_question page;
	const symbol_list *variables;
	uint64_t bias;
	uint64_t last_start, last_end;
	uint32_t last_number;
};

/* The addresses that follow are in the page of ADDRESS, as PROCESS sees it through MAPPING. */
void region_finder_enter(struct region_finder *finder, const struct process *process,
                         struct mapping *mapping, uint64_t address);

/* The index in finder->regions. */
uint32_t region_finder_find(struct region_finder *finder, uint64_t address, uint64_t time_ns);

void region_finder_free(struct region_finder *finder);
