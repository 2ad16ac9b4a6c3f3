/* Names the data in a line, and keeps the layouts until the main database can be written again. */
#pragma once

#include "c2cdb/layout_writer.h"
#include "collect/import/input.h"
#include "collect/import/page_batch.h"
#include "collect/naming/data_names.h"

struct layouts {
	const struct import_input *input;
	const struct catalog *catalog;
	struct heap_blocks *heap;
	struct data_namer *namer;
	struct layout_writer *writer;
	VECTOR(struct line_touch) touches;
};

MUST_CHECK struct error *layouts_start(struct layouts *layouts, const struct import_input *input,
                                       const struct catalog *catalog, sqlite3 *db);
MUST_CHECK struct error *layouts_finish(struct layouts *layouts, string_list *warnings);
void layouts_free(struct layouts *layouts);

/*
 * Stores the layout of the line that BATCH's COUNT accesses from FIRST on touch. Marks those inside
 * a lock, and sets *marked if any was not marked before.
 */
MUST_CHECK struct error *layouts_add(struct layouts *layouts, uint32_t line_id, uint32_t line_size,
                                     const struct page_batch *batch, size_t first, size_t count,
                                     bool *marked);
