/* Evidence from overlap: contention that no hardware reported, inferred from threads and times. */
#pragma once

#include "analyze/contention/evidence.h"

/* The overlap of a whole page, found when a line first needs it. All zeroes is an empty one. */
struct page_overlap {
	struct timeline timeline;
	VECTOR(bool) contended; /* for each access; empty it for each new page */
};

void page_overlap_free(struct page_overlap *overlap);

/* Marks the contended accesses, and sets the summary's windows, the cost of ticks and any doubt. */
void inference_mark(const struct subject *subject, struct page_overlap *page_overlap);

/* Adds the contended ticks and their sightings to ACCESSES. */
void inference_weigh(const struct subject *subject, weighted_accesses *accesses);
