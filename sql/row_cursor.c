#include "sql/row_cursor.h"

#include <endian.h>

#include "c2cdb/btree_format.h"

enum {
	/* Beyond a page's end, so that a row can be decoded first and checked afterwards. */
	PAGE_SLACK = 32 + 9 * CURSOR_COLUMN_LIMIT,
	LAST_INTEGER_TYPE = 9,
	REAL_TYPE = 7,
};

static uint32_t get16(const uint8_t *place)
{
	return (uint32_t)place[0] << 8 | place[1];
}

static uint64_t get64(const uint8_t *place)
{
	uint64_t value = 0;
	memcpy(&value, place, sizeof(value));
	return be64toh(value);
}

/* Ids and sizes never need the ninth byte. */
static const uint8_t *varint_get(const uint8_t *place, uint64_t *value)
{
	*value = *place & 0x7fU;
	for (int i = 1; *place++ & 0x80 && i < 8; i++)
		*value = *value << 7 | (*place & 0x7fU);
	return place;
}

struct error *integer_table_open(sqlite3 *db, const char *name, const char *const *columns,
                                 size_t count, uint8_t *places, struct integer_table *table)
{
	*table = (struct integer_table){.name = name};
	AUTO_STMT sqlite3_stmt *select = NULL;
	TRY(db_prepare(
		db,
		"SELECT cid, name, page_size FROM pragma_table_info(?, 'main'), pragma_page_size",
		&select));
	db_bind(select, "t", name);
	memset(places, CURSOR_COLUMN_LIMIT, count);
	struct error *error = NULL;
	while (db_next(select, &error)) {
		table->page_size = db_u32(select, 2);
		for (size_t i = 0; i < count; i++)
			if (!strcmp(columns[i], (const char *)sqlite3_column_text(select, 1)))
				places[i] =
					(uint8_t)MINIMUM(db_u32(select, 0), CURSOR_COLUMN_LIMIT);
	}
	sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &table->file);
	return error ? error : db_root_page(db, name, &table->root);
}

static bool page_load(const struct integer_table *table, struct cursor_page *page, uint32_t number)
{
	if (number < 2 || page->number == number)
		return number >= 2;
	if (!page->bytes)
		page->bytes = memory_zeroed(1, table->page_size + PAGE_SLACK);
	page->number = 0;
	if (table->file->pMethods->xRead(table->file, page->bytes, (int)table->page_size,
	                                 (int64_t)(number - 1) * table->page_size) != SQLITE_OK)
		return false;
	page->cell_count = get16(page->bytes + PAGE_CELL_COUNT);
	if ((page->bytes[0] != PAGE_LEAF && page->bytes[0] != PAGE_INTERIOR) ||
	    INTERIOR_HEADER_BYTES + 2 * page->cell_count > table->page_size)
		return false;
	page->number = number;
	return true;
}

/* A pointer out of the page gives the zeroes after it, which are neither a row nor a child. */
static const uint8_t *cell_at(const struct row_cursor *cursor, const struct cursor_page *page,
                              uint32_t index)
{
	size_t header = page->bytes[0] == PAGE_LEAF ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES;
	uint32_t offset = get16(page->bytes + header + 2 * (size_t)index);
	return page->bytes + MINIMUM(offset, cursor->table->page_size);
}

static uint64_t cell_id(const struct row_cursor *cursor, const struct cursor_page *page,
                        uint32_t index)
{
	const uint8_t *cell = cell_at(cursor, page, index);
	uint64_t id = 0;
	varint_get(page->bytes[0] == PAGE_LEAF ? varint_get(cell, &id) : cell + 4, &id);
	return id;
}

/* The first cell whose id is at least next_id. */
static uint32_t cell_search(const struct row_cursor *cursor, const struct cursor_page *page)
{
	uint32_t low = 0, high = page->cell_count;
	while (low < high) {
		uint32_t middle = (low + high) / 2;
		if (cell_id(cursor, page, middle) < cursor->next_id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool leaf_find(struct row_cursor *cursor)
{
	uint32_t number = cursor->table->root;
	cursor->leaf_last_id = UINT64_MAX;
	for (size_t depth = 0; depth < CURSOR_DEPTH_LIMIT; depth++) {
		struct cursor_page *page = &cursor->path[depth];
		if (!page_load(cursor->table, page, number))
			return false;
		uint32_t index = cell_search(cursor, page);
		if (page->bytes[0] == PAGE_LEAF) {
			cursor->leaf = page;
			cursor->next_cell = index;
			return true;
		}
		const uint8_t *child = page->bytes + PAGE_LAST_CHILD;
		if (index < page->cell_count) {
			child = cell_at(cursor, page, index);
			cursor->leaf_last_id = cell_id(cursor, page, index);
		}
		number = (uint32_t)(get64(child) >> 32);
	}
	return false;
}

static bool record_decode(const uint8_t *record, uint64_t size, uint64_t *values)
{
	/* By serial type. NULL, 0 and 1 take no bytes. */
	static const uint8_t sizes[16] = {0, 1, 2, 3, 4, 6, 8};
	static const uint8_t shifts[16] = {0, 56, 48, 40, 32, 16};
	static const int8_t masks[16] = {0, -1, -1, -1, -1, -1, -1}, constants[16] = {[9] = 1};
	size_t count = (size_t)record[0] - 1;
	if (!count || count > CURSOR_COLUMN_LIMIT)
		return false;
	const uint8_t *body = record + 1 + count;
	bool is_other = record[1];
	for (size_t i = 1; i < count; i++) {
		unsigned type = record[1 + i];
		is_other |= (type > LAST_INTEGER_TYPE) | (type == REAL_TYPE);
		type %= ARRAY_COUNT(sizes);
		values[i] = (uint64_t)(((int64_t)get64(body) >> shifts[type] & masks[type]) |
		                       constants[type]);
		body += sizes[type];
	}
	return !is_other && body == record + size;
}

static bool damage_report(struct row_cursor *cursor, struct error **error)
{
	cursor->leaf = NULL;
	*error = error_new("damaged database: %s is malformed", cursor->table->name);
	return false;
}

bool row_cursor_next(struct row_cursor *cursor, uint64_t end, struct error **error)
{
	if (*error || cursor->next_id >= end)
		return false;
	while (!cursor->leaf || cursor->next_cell == cursor->leaf->cell_count) {
		if (cursor->leaf && cursor->leaf_last_id == UINT64_MAX)
			return false;
		if (cursor->leaf)
			cursor->next_id = MAXIMUM(cursor->next_id, cursor->leaf_last_id + 1);
		if (!leaf_find(cursor))
			return damage_report(cursor, error);
	}
	uint64_t size = 0, id = 0;
	const uint8_t *record = varint_get(
		varint_get(cell_at(cursor, cursor->leaf, cursor->next_cell), &size), &id);
	if (id < cursor->next_id || !record_decode(record, size, cursor->values) ||
	    record + size > cursor->leaf->bytes + cursor->table->page_size)
		return damage_report(cursor, error);
	if (id >= end)
		return false;
	cursor->values[0] = id;
	cursor->next_id = id + 1;
	cursor->next_cell++;
	return true;
}

void row_cursor_free(struct row_cursor *cursor)
{
	for (size_t depth = 0; depth < CURSOR_DEPTH_LIMIT; depth++)
		free(cursor->path[depth].bytes);
}
