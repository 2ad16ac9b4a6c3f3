/* Private to the files that implement struct stored_reader. */
#pragma once

#include "c2cdb/stored.h"
#include "sql/row_cursor.h"
#include "sql/stored_types.h"

enum sample_column {
	SAMPLE_TIME,
	SAMPLE_CODE,
	SAMPLE_CLASS,
	SAMPLE_THREAD,
	SAMPLE_PLACE,
	SAMPLE_LATENCY,
	SAMPLE_PERIOD,
	SAMPLE_STACK,
	SAMPLE_MARKS,
	SAMPLE_COLUMN_COUNT
};

enum line_column {
	LINE_PAGE,
	LINE_ADDRESS,
	LINE_MAPPING,
	LINE_KERNEL,
	LINE_READ_ONLY,
	LINE_FIRST,
	LINE_COUNT,
	LINE_COLUMN_COUNT
};

struct stored_reader {
	sqlite3 *db;
	uint32_t line_size;
	VECTOR(struct access) classes; /* by id - 1, with only the class's fields set */
	struct integer_table line_table, sample_table;
	uint8_t line_places[LINE_COLUMN_COUNT], sample_places[SAMPLE_COLUMN_COUNT];
	struct row_cursor lines, samples;
	sqlite3_stmt *select_objects, *select_members;
	struct stored_types types;
};

/* A row of line_rows. */
struct line_fields {
	struct stored_page_line place;
	uint32_t page; /* 0 for the samples with no address */
	bool kernel, read_only;
	uint64_t first_sample, end_sample;
};

/* As row_cursor_next. */
bool line_next(const struct stored_reader *reader, struct row_cursor *cursor, uint64_t end_id,
               struct line_fields *line, struct error **error);

/* VALUES are a row of sample_rows, of the line at LINE_OFFSET in its page. */
static inline struct error *access_decode(const struct stored_reader *reader,
                                          const uint64_t *values, uint16_t line_offset,
                                          unsigned contended_mark, struct access *access)
{
	const uint8_t *at = reader->sample_places;
	uint64_t class = values[at[SAMPLE_CLASS]] - 1, place = values[at[SAMPLE_PLACE]];
	if (class >= reader->classes.count)
		return error_new("damaged database: a sample has no class");
	uint64_t cpu = (place % (1 << PLACE_NODE_SHIFT) >> PLACE_CPU_SHIFT) - 1;
	uint64_t node = (place >> PLACE_NODE_SHIFT) - 1;
	*access = reader->classes.items[class];
	access->code = (uint32_t)values[at[SAMPLE_CODE]];
	access->time_ns = values[at[SAMPLE_TIME]];
	access->thread = (uint32_t)values[at[SAMPLE_THREAD]];
	access->page_offset = (uint16_t)(line_offset + (place & (reader->line_size - 1)));
	access->cpu = cpu < CPU_LIMIT ? (uint16_t)cpu : CPU_UNKNOWN;
	access->home_node = node < NODE_LIMIT ? (uint16_t)node : NODE_UNKNOWN;
	access->latency = (uint32_t)values[at[SAMPLE_LATENCY]];
	access->period = values[at[SAMPLE_PERIOD]];
	access->stack = (uint32_t)values[at[SAMPLE_STACK]];
	access->contended = values[at[SAMPLE_MARKS]] & contended_mark;
	access->in_lock = values[at[SAMPLE_MARKS]] & MARK_IN_LOCK;
	return NULL;
}
