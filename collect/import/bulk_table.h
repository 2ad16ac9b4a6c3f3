/*
 * Fills an empty table of numbers by writing its b-tree pages straight into the database file, as
 * https://www.sqlite.org/fileformat2.html lays them out. INSERT takes ten times as long, which
 * alone would be more than an import of millions of samples may take.
 */
#pragma once

#include "c2cdb/db.h"
#include "c2cdb/vector.h"

/* The end of a database file. Its connection must not touch the main database meanwhile. */
struct bulk_file {
	int descriptor;
	uint32_t page_count, unwritten_count;
	uint8_t *unwritten;  /* the last pages */
	struct error *error; /* the first failure; later writes are dropped */
};

struct bulk_child {
	uint32_t page;
	uint64_t last_id;
};

struct bulk_table {
	struct bulk_file *file;
	uint32_t root;
	uint64_t last_id;
	uint8_t *leaf;
	uint32_t cell_count, content_start;
	VECTOR(struct bulk_child) leaves;
};

enum {
	BULK_COLUMN_LIMIT = 30
};

/* The columns after the id, encoded as they are added. BULK_ROW declares an empty one. */
struct bulk_row {
	uint32_t column_count, body_size;
	uint8_t types[BULK_COLUMN_LIMIT];
	uint8_t body[8 * BULK_COLUMN_LIMIT];
};

#define BULK_ROW(name)                                                                             \
	struct bulk_row name;                                                                      \
	(name).column_count = (name).body_size = 0

static inline void bulk_row_put(struct bulk_row *row, uint8_t type, uint64_t bits, unsigned size)
{
	uint64_t stored = htobe64(bits << ((64 - 8 * size) & 63));
	memcpy(row->body + row->body_size, &stored, sizeof(stored));
	row->body_size += size;
	row->types[row->column_count++] = type;
}

static inline void bulk_null(struct bulk_row *row)
{
	row->types[row->column_count++] = 0;
}

/* BITS is taken as signed. */
static inline void bulk_integer(struct bulk_row *row, uint64_t bits)
{
	/* By the bytes that a value needs: the serial type, and the bytes that it takes. */
	static const uint8_t types[] = {1, 2, 3, 4, 5, 5, 6, 6}, sizes[] = {1, 2, 3, 4, 6, 6, 8, 8};
	unsigned index = (unsigned)(63 - __builtin_clrsbll((int64_t)bits)) / 8;
	if (bits <= 1)
		row->types[row->column_count++] = (uint8_t)(8 + bits);
	else
		bulk_row_put(row, types[index], bits, sizes[index]);
}

static inline void bulk_real(struct bulk_row *row, double value)
{
	uint64_t bits = 0;
	memcpy(&bits, &value, sizeof(bits));
	bulk_row_put(row, 7, bits, sizeof(bits));
}

/* DESCRIPTOR is open on a database that db_create made and that has been committed. */
MUST_CHECK struct error *bulk_file_start(struct bulk_file *file, int descriptor);

/* After its tables are finished: tells SQLite that the file has changed. */
MUST_CHECK struct error *bulk_file_finish(struct bulk_file *file);
void bulk_file_free(struct bulk_file *file);

/* The table's first column must be an INTEGER PRIMARY KEY, and it must have no index. */
MUST_CHECK struct error *bulk_table_start(struct bulk_table *table, struct bulk_file *file,
                                          sqlite3 *db, const char *name);

/* Ids must rise, and stay below 2^56. */
void bulk_table_add(struct bulk_table *table, uint64_t id, const struct bulk_row *row);
void bulk_table_finish(struct bulk_table *table);
void bulk_table_free(struct bulk_table *table);
