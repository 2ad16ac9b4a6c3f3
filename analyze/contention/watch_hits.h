/* Evidence from watchpoints: which writers are busy, and which of their words they write most. */
#pragma once

#include "analyze/contention/evidence.h"

/* Sets the kind of each visit, and so how far overlap may rely on it. */
void watch_hits_classify(struct timeline *timeline);

/* Adds the hits to ACCESSES, each with its pace. */
void watch_hits_weigh(const struct subject *subject, weighted_accesses *accesses);
