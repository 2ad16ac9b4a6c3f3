/* Private to the files that implement struct stored_reader. */
#pragma once

#include "c2cdb/stored.h"
#include "sql/stored_types.h"

#define LINE_COLUMNS "id, page, address, mapping, kernel, read_only, first_sample, sample_count"
enum {
	LINE_ID,
	LINE_PAGE,
	LINE_ADDRESS,
	LINE_MAPPING,
	LINE_KERNEL,
	LINE_READ_ONLY,
	LINE_FIRST,
	LINE_COUNT
};

struct stored_reader {
	sqlite3 *db;
	uint32_t line_size;
	VECTOR(struct access) classes; /* by id - 1, with only the class's fields set */
	sqlite3_stmt *select_lines, *select_page, *feed_samples, *select_objects, *select_members;
	struct stored_types types;
};
