/* Stores the layouts of lines, with every type that they refer to. */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/layout.h"

struct layout_writer;

/* Nothing is written to the database's own file until the end, so others may write it meanwhile. */
MUST_CHECK struct error *layout_writer_open(sqlite3 *db, struct layout_writer **writer);
void layout_writer_free(struct layout_writer *writer);
DEFINE_CLEANUP(struct layout_writer, layout_writer_free)

/* The layout's types must outlive the writer. */
MUST_CHECK struct error *layout_writer_add(struct layout_writer *writer, uint32_t line_id,
                                           const struct layout *layout);
MUST_CHECK struct error *layout_writer_finish(struct layout_writer *writer);
