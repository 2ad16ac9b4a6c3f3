/* Opens a reader, and reads the accesses of single lines. */
#include "sql/stored_reader.h"

static const char *const sample_columns[SAMPLE_COLUMN_COUNT] = {
	"time_ns", "code", "class", "thread", "place", "latency", "period", "stack", "marks"};
static const char *const line_columns[LINE_COLUMN_COUNT] = {
	"page", "address", "mapping", "kernel", "read_only", "first_sample", "sample_count"};

bool line_next(const struct stored_reader *reader, struct row_cursor *cursor, uint64_t end_id,
               struct line_fields *line, struct error **error)
{
	if (!row_cursor_next(cursor, end_id, error))
		return false;
	const uint64_t *values = cursor->values;
	const uint8_t *at = reader->line_places;
	uint64_t address = values[at[LINE_ADDRESS]];
	*line = (struct line_fields){
		.place = {(uint32_t)values[0], (uint32_t)values[at[LINE_MAPPING]], address,
	                  (uint16_t)(address % PAGE_BYTES & ~(reader->line_size - 1))},
		.page = (uint32_t)values[at[LINE_PAGE]],
		.kernel = values[at[LINE_KERNEL]],
		.read_only = values[at[LINE_READ_ONLY]],
		.first_sample = values[at[LINE_FIRST]],
		.end_sample = values[at[LINE_FIRST]] + values[at[LINE_COUNT]],
	};
	return true;
}

struct error *stored_accesses_visit(struct stored_reader *reader, uint32_t first_id,
                                    uint32_t last_id, unsigned contended_mark,
                                    stored_access_visitor *visit, void *context)
{
	struct error *error = NULL;
	struct line_fields line;
	row_cursor_seek(&reader->lines, first_id);
	while (line_next(reader, &reader->lines, (uint64_t)last_id + 1, &line, &error)) {
		row_cursor_seek(&reader->samples, line.first_sample);
		while (row_cursor_next(&reader->samples, line.end_sample, &error)) {
			struct access access;
			TRY(access_decode(reader, reader->samples.values, line.place.page_offset,
			                  contended_mark, &access));
			visit(context, &access);
		}
	}
	return error;
}

static struct error *classes_load(struct stored_reader *reader)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	TRY(db_prepare(reader->db, "SELECT kind, op, size, level, flags FROM class_rows", &row));
	struct error *error = NULL;
	while (db_next(row, &error))
		*vector_add(&reader->classes) = (struct access){
			.kind = db_enum(row, 0, KIND_COUNT),
			.op = db_enum(row, 1, OP_COUNT),
			.size = (uint8_t)db_u32(row, 2),
			.level = db_enum(row, 3, LEVEL_COUNT),
			.flags = db_u32(row, 4),
		};
	return error;
}

static struct error *line_size_load(struct stored_reader *reader)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	TRY(db_prepare(reader->db, "SELECT line_size FROM recording_row", &row));
	struct error *error = NULL;
	if (db_next(row, &error))
		reader->line_size = db_u32(row, 0);
	if (!error && !line_size_is_valid(reader->line_size))
		return error_new("damaged database: its line size is %u", reader->line_size);
	return error;
}

static struct error *tables_open(struct stored_reader *reader)
{
	sqlite3 *db = reader->db;
	TRY(integer_table_open(db, "sample_rows", sample_columns, SAMPLE_COLUMN_COUNT,
	                       reader->sample_places, &reader->sample_table));
	TRY(integer_table_open(db, "line_rows", line_columns, LINE_COLUMN_COUNT,
	                       reader->line_places, &reader->line_table));
	reader->samples.table = &reader->sample_table;
	reader->lines.table = &reader->line_table;
	TRY(db_prepare(db, "SELECT * FROM object_rows WHERE line = ?", &reader->select_objects));
	return db_prepare(db, "SELECT * FROM member_rows WHERE line = ?", &reader->select_members);
}

struct error *stored_reader_open(sqlite3 *db, struct stored_reader **reader)
{
	CLEANUP(stored_reader_close_at_exit)
	struct stored_reader *opened = memory_zeroed(1, sizeof(*opened));
	opened->db = db;
	TRY(line_size_load(opened));
	TRY(classes_load(opened));
	TRY(tables_open(opened));
	*reader = TAKE(opened);
	return NULL;
}

void stored_reader_close(struct stored_reader *reader)
{
	row_cursor_free(&reader->lines);
	row_cursor_free(&reader->samples);
	sqlite3_finalize(reader->select_objects);
	sqlite3_finalize(reader->select_members);
	stored_types_free(&reader->types);
	vector_free(&reader->classes);
	free(reader);
}
