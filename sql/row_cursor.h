/*
 * Reads a table of integers straight from its b-tree pages. SELECT takes eight times as long, which
 * would make a report that visits every sample as slow as the import.
 */
#pragma once

#include "c2cdb/db.h"

enum {
	CURSOR_COLUMN_LIMIT = 32,
	CURSOR_DEPTH_LIMIT = 12,
};

/* Where a table is. Its first column is the id. */
struct integer_table {
	sqlite3_file *file;
	uint32_t page_size, root;
	const char *name;
};

struct cursor_page {
	uint32_t number, cell_count;
	uint8_t *bytes;
};

/* All zeroes but for the table is a new one. It does not use the connection. */
struct row_cursor {
	const struct integer_table *table;
	struct cursor_page path[CURSOR_DEPTH_LIMIT];
	const struct cursor_page *leaf;
	uint32_t next_cell;
	uint64_t next_id;      /* no later row has a lower one */
	uint64_t leaf_last_id; /* no row of the leaf has a higher one */
	/* The row in hand. NULL is 0, as is the last value, which stands for missing columns. */
	uint64_t values[CURSOR_COLUMN_LIMIT + 1];
};

/* Gives the place in row_cursor.values of each of the COUNT COLUMNS. */
MUST_CHECK struct error *integer_table_open(sqlite3 *db, const char *name,
                                            const char *const *columns, size_t count,
                                            uint8_t *places, struct integer_table *table);

/* The next row will be the first with at least this id. */
static inline void row_cursor_seek(struct row_cursor *cursor, uint64_t id)
{
	if (id != cursor->next_id)
		cursor->leaf = NULL;
	cursor->next_id = id;
}

/* Reads the next row if its id is below END. Like db_next, it is false once *ERROR is set. */
bool row_cursor_next(struct row_cursor *cursor, uint64_t end, struct error **error);

void row_cursor_free(struct row_cursor *cursor);
