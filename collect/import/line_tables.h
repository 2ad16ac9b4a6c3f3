/* Writes the rows that there are millions of: samples, lines and their summaries. */
#pragma once

#include "c2cdb/stored.h"
#include "collect/import/bulk_table.h"
#include "collect/import/spool.h"

struct line_tables {
	uint32_t line_size;
	struct bulk_file file;
	struct bulk_table samples, lines, summaries;
};

/* A recorded line. Its address is 0 for the one that holds the samples without any. */
struct line_row {
	uint32_t page, mapping;
	uint64_t address, physical_address, sample_count;
	bool kernel, read_only;
};

MUST_CHECK struct error *line_tables_start(struct line_tables *tables, sqlite3 *db, int descriptor);
MUST_CHECK struct error *line_tables_finish(struct line_tables *tables);
void line_tables_free(struct line_tables *tables);

/* The id that the next line will get. */
uint32_t line_tables_next_id(const struct line_tables *tables);

/* A line's samples must be added right after it. */
void line_tables_add_line(struct line_tables *tables, const struct line_row *line);
void line_tables_add_sample(struct line_tables *tables, const struct line_row *line,
                            const struct spooled_sample *sample, uint16_t home_node,
                            unsigned marks);

/* By rising id; for one id, the recorded line before the pair. */
void line_tables_add_summary(struct line_tables *tables, const struct stored_line *line,
                             bool is_pair);
