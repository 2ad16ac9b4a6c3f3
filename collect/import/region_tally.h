/* Sums, for each region of memory, which nodes and threads use it and where it lies. */
#pragma once

#include "collect/import/input.h"
#include "collect/import/page_batch.h"
#include "collect/naming/heap_blocks.h"

struct region_tally;

/* NULL on a machine with one node. SAMPLES is the recording's count; HEAP may be NULL. */
struct region_tally *region_tally_new(const struct import_input *input, struct heap_blocks *heap,
                                      uint64_t samples);
void region_tally_free(struct region_tally *tally);
DEFINE_CLEANUP(struct region_tally, region_tally_free)

/* Takes BATCH's COUNT accesses from FIRST on, which are to one page and have been judged. */
void region_tally_add(struct region_tally *tally, const struct page_batch *batch, size_t first,
                      size_t count);

/* Stores the regions that have enough samples to matter. */
MUST_CHECK struct error *region_tally_store(struct region_tally *tally, sqlite3 *db);
