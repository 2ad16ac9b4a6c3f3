/* Reads sample_rows back into accesses, by line or by page. */
#include "sql/stored_reader.h"

enum {
	BATCH_ROWS = 1 << 16
};

static const char feed_type[] = "c2cdb feed";

/* Where the rows of one line go. */
struct feed {
	const struct stored_reader *reader;
	uint16_t line_offset;
	unsigned contended_mark;
	stored_access_visitor *visit;
	void *context;
};

static uint64_t argument(sqlite3_value **values, int index)
{
	return (uint64_t)sqlite3_value_int64(values[index]);
}

/* An SQL function, since being called for each row costs half as much as stepping to it. */
static void feed_row(sqlite3_context *call, int count __attribute__((unused)),
                     sqlite3_value **values)
{
	const struct feed *feed = sqlite3_get_auxdata(call, 0);
	if (!feed) {
		feed = sqlite3_value_pointer(values[0], feed_type);
		sqlite3_set_auxdata(call, 0, (void *)feed, NULL);
	}
	uint64_t class = argument(values, 2) - 1, place = argument(values, 4);
	uint64_t marks = argument(values, 8);
	if (!feed || class >= feed->reader->classes.count) {
		sqlite3_result_error(call, "damaged database: a sample has no class", -1);
		return;
	}
	uint64_t cpu = (place % (1 << PLACE_NODE_SHIFT) >> PLACE_CPU_SHIFT) - 1;
	uint64_t node = (place >> PLACE_NODE_SHIFT) - 1;
	struct access access = feed->reader->classes.items[class];
	access.code = (uint32_t)argument(values, 9);
	access.time_ns = argument(values, 1);
	access.thread = (uint32_t)argument(values, 3);
	access.page_offset =
		(uint16_t)(feed->line_offset + (place & (feed->reader->line_size - 1)));
	access.cpu = cpu < CPU_LIMIT ? (uint16_t)cpu : CPU_UNKNOWN;
	access.home_node = node < NODE_LIMIT ? (uint16_t)node : NODE_UNKNOWN;
	access.latency = (uint32_t)argument(values, 5);
	access.period = argument(values, 6);
	access.stack = (uint32_t)argument(values, 7);
	access.contended = marks & feed->contended_mark;
	access.in_lock = marks & MARK_IN_LOCK;
	feed->visit(feed->context, &access);
}

static struct error *rows_feed(struct feed *feed, uint64_t first, uint64_t count)
{
	sqlite3_stmt *statement = feed->reader->feed_samples;
	db_bind(statement, "ii", first, first + count);
	sqlite3_bind_pointer(statement, 3, feed, feed_type, NULL);
	struct error *error = NULL;
	db_next(statement, &error);
	return error;
}

static uint16_t line_page_offset(const struct stored_reader *reader, sqlite3_stmt *line)
{
	return (uint16_t)(db_u64(line, LINE_ADDRESS) % PAGE_BYTES & ~(reader->line_size - 1));
}

struct error *stored_accesses_visit(struct stored_reader *reader, uint32_t first_id,
                                    uint32_t last_id, unsigned contended_mark,
                                    stored_access_visitor *visit, void *context)
{
	sqlite3_stmt *line = reader->select_lines;
	db_bind(line, "uu", first_id, last_id);
	struct error *error = NULL;
	while (db_next(line, &error)) {
		struct feed feed = {reader, line_page_offset(reader, line), contended_mark, visit,
		                    context};
		error = rows_feed(&feed, db_u64(line, LINE_FIRST), db_u64(line, LINE_COUNT));
	}
	return error;
}

/* Gathers lines until their page is complete. */
struct page_builder {
	struct stored_reader *reader;
	unsigned contended_mark;
	stored_page_visitor *visit;
	void *context;
	uint32_t page_id;
	bool kernel, read_only;
	VECTOR(struct access) accesses;
	VECTOR(struct stored_page_line) lines;
};

static void page_builder_free(struct page_builder *builder)
{
	vector_free(&builder->accesses);
	vector_free(&builder->lines);
}

static void access_collect(void *context, const struct access *access)
{
	struct page_builder *builder = context;
	vector_push(&builder->accesses, *access);
}

static struct error *page_flush(struct page_builder *builder)
{
	struct stored_page page = {
		.page = {builder->accesses.items, builder->accesses.count, builder->kernel,
	                 builder->read_only},
		.lines = builder->lines.items,
		.line_count = builder->lines.count,
	};
	builder->accesses.count = builder->lines.count = 0;
	return page.page.count ? builder->visit(builder->context, &page) : NULL;
}

static struct error *page_add_line(struct page_builder *builder, sqlite3_stmt *line)
{
	uint16_t offset = line_page_offset(builder->reader, line);
	if (db_u32(line, LINE_PAGE) != builder->page_id)
		TRY(page_flush(builder));
	else if (builder->lines.count &&
	         offset <= builder->lines.items[builder->lines.count - 1].page_offset)
		return error_new("damaged database: the lines of a page are out of order");
	builder->page_id = db_u32(line, LINE_PAGE);
	builder->kernel = db_u64(line, LINE_KERNEL);
	builder->read_only = db_u64(line, LINE_READ_ONLY);
	vector_push(&builder->lines, {db_u32(line, LINE_ID), db_u32(line, LINE_MAPPING),
	                              db_u64(line, LINE_ADDRESS), offset});
	struct feed feed = {builder->reader, offset, builder->contended_mark, access_collect,
	                    builder};
	return rows_feed(&feed, db_u64(line, LINE_FIRST), db_u64(line, LINE_COUNT));
}

static struct error *pages_visit(struct page_builder *builder, sqlite3_stmt *line)
{
	struct error *error = NULL;
	while (db_next(line, &error))
		error = page_add_line(builder, line);
	return error ? error : page_flush(builder);
}

static struct error *addressless_visit(struct page_builder *builder)
{
	AUTO_STMT sqlite3_stmt *range = NULL;
	TRY(db_prepare(builder->reader->db,
	               "SELECT first_sample, min(sample_count, (SELECT count(*) FROM sample_rows "
	               "WHERE id >= first_sample)) FROM line_rows WHERE page = 0 AND id = (SELECT "
	               "max(id) FROM line_rows)",
	               &range));
	builder->kernel = builder->read_only = false;
	struct feed feed = {builder->reader, 0, builder->contended_mark, access_collect, builder};
	struct error *error = NULL;
	if (!db_next(range, &error))
		return error;
	int64_t count = sqlite3_column_int64(range, 1);
	for (int64_t done = 0; done < count; done += BATCH_ROWS) {
		TRY(rows_feed(&feed, db_u64(range, 0) + (uint64_t)done,
		              (uint64_t)MINIMUM(count - done, BATCH_ROWS)));
		TRY(page_flush(builder));
	}
	return NULL;
}

struct error *stored_pages_visit(struct stored_reader *reader, unsigned contended_mark,
                                 stored_page_visitor *visit, void *context)
{
	CLEANUP(page_builder_free)
	struct page_builder builder = {.reader = reader,
	                               .contended_mark = contended_mark,
	                               .visit = visit,
	                               .context = context};
	/* A statement of its own, so that the visitor may use the reader. */
	AUTO_STMT sqlite3_stmt *lines = NULL;
	TRY(db_prepare(reader->db, "SELECT " LINE_COLUMNS " FROM line_rows WHERE page > 0",
	               &lines));
	TRY(pages_visit(&builder, lines));
	return addressless_visit(&builder);
}

struct error *stored_page_visit(struct stored_reader *reader, uint32_t line_id,
                                stored_page_visitor *visit, void *context)
{
	CLEANUP(page_builder_free)
	struct page_builder builder = {.reader = reader, .visit = visit, .context = context};
	db_bind(reader->select_page, "uu", line_id, PAGE_BYTES / reader->line_size);
	return pages_visit(&builder, reader->select_page);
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

static struct error *statements_prepare(struct stored_reader *reader)
{
	sqlite3 *db = reader->db;
	/* This fails, harmlessly, if another reader has already defined it and is running. */
	sqlite3_create_function(db, "feed_row", 10, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, feed_row,
	                        NULL, NULL);
	TRY(db_prepare(
		db,
		"SELECT 1 FROM sample_rows WHERE id >= ?1 AND id < ?2 AND feed_row(?3, time_ns, "
		"class, thread, place, latency, period, stack, marks, code)",
		&reader->feed_samples));
	TRY(db_prepare(db, "SELECT " LINE_COLUMNS " FROM line_rows WHERE id BETWEEN ? AND ?",
	               &reader->select_lines));
	TRY(db_prepare(db,
	               "WITH first AS (SELECT page AS line FROM line_rows WHERE id = ?1) "
	               "SELECT " LINE_COLUMNS " FROM first CROSS JOIN line_rows "
	               "WHERE id >= line AND id < line + ?2 AND page = line",
	               &reader->select_page));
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
	TRY(statements_prepare(opened));
	*reader = TAKE(opened);
	return NULL;
}

void stored_reader_close(struct stored_reader *reader)
{
	sqlite3_finalize(reader->select_lines);
	sqlite3_finalize(reader->select_page);
	sqlite3_finalize(reader->feed_samples);
	sqlite3_finalize(reader->select_objects);
	sqlite3_finalize(reader->select_members);
	stored_types_free(&reader->types);
	vector_free(&reader->classes);
	free(reader);
}
