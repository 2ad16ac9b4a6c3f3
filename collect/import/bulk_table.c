#include "collect/import/bulk_table.h"

#include "c2cdb/btree_format.h"
#include "c2cdb/file.h"

enum {
	PAGES_PER_WRITE = 32,
	/* SQLite keeps the page at 1 GiB for its locks. */
	LOCK_PAGE = (1 << 30) / DB_PAGE_BYTES + 1,
	/* An interior cell is a pointer, a page number and a varint of at most 8 bytes. */
	FANOUT = (DB_PAGE_BYTES - INTERIOR_HEADER_BYTES) / (2 + 4 + 8),
};

static void put16(uint8_t *place, uint32_t value)
{
	memcpy(place, &(uint16_t){htobe16((uint16_t)value)}, 2);
}

static void put32(uint8_t *place, uint32_t value)
{
	memcpy(place, &(uint32_t){htobe32(value)}, 4);
}

static uint32_t get32(const uint8_t *place)
{
	uint32_t value = 0;
	memcpy(&value, place, sizeof(value));
	return be32toh(value);
}

static uint32_t varint_size(uint64_t value)
{
	return (uint32_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static uint8_t *varint_put(uint8_t *place, uint64_t value)
{
	for (uint32_t shift = 7 * (varint_size(value) - 1); shift; shift -= 7)
		*place++ = (uint8_t)(value >> shift | 0x80);
	*place++ = value & 0x7f;
	return place;
}

static void pages_write(struct bulk_file *file, uint32_t first, const uint8_t *pages, size_t count)
{
	if (!file->error)
		file->error = file_write_at(file->descriptor, pages, count * DB_PAGE_BYTES,
		                            (uint64_t)(first - 1) * DB_PAGE_BYTES);
}

static void file_flush(struct bulk_file *file)
{
	pages_write(file, file->page_count - file->unwritten_count + 1, file->unwritten,
	            file->unwritten_count);
	file->unwritten_count = 0;
}

static uint32_t page_append(struct bulk_file *file, const uint8_t *page)
{
	if (file->unwritten_count == PAGES_PER_WRITE || file->page_count + 1 == LOCK_PAGE)
		file_flush(file);
	file->page_count += file->page_count + 1 == LOCK_PAGE;
	memcpy(file->unwritten + (size_t)file->unwritten_count++ * DB_PAGE_BYTES, page,
	       DB_PAGE_BYTES);
	return ++file->page_count;
}

struct error *bulk_file_start(struct bulk_file *file, int descriptor)
{
	uint8_t header[FILE_HEADER_BYTES];
	TRY(file_read_at(descriptor, header, sizeof(header), 0));
	*file = (struct bulk_file){
		.descriptor = descriptor,
		.page_count = get32(header + FILE_PAGE_COUNT),
		.unwritten = memory_zeroed(PAGES_PER_WRITE, DB_PAGE_BYTES),
	};
	return NULL;
}

struct error *bulk_file_finish(struct bulk_file *file)
{
	file_flush(file);
	TRY(TAKE(file->error));
	uint8_t header[FILE_HEADER_BYTES];
	TRY(file_read_at(file->descriptor, header, sizeof(header), 0));
	uint32_t change = get32(header + FILE_CHANGE_COUNTER) + 1;
	put32(header + FILE_CHANGE_COUNTER, change);
	put32(header + FILE_COUNT_VALID_FOR, change);
	put32(header + FILE_PAGE_COUNT, file->page_count);
	return file_write_at(file->descriptor, header, sizeof(header), 0);
}

void bulk_file_free(struct bulk_file *file)
{
	free(file->unwritten);
	error_free(file->error);
}

struct error *bulk_table_start(struct bulk_table *table, struct bulk_file *file, sqlite3 *db,
                               const char *name)
{
	*table = (struct bulk_table){
		.file = file,
		.leaf = memory_zeroed(1, DB_PAGE_BYTES),
		.content_start = DB_PAGE_BYTES,
	};
	return db_root_page(db, name, &table->root);
}

static void page_seal(uint8_t *page, uint8_t type, uint32_t cell_count, uint32_t content_start)
{
	page[0] = type;
	put16(page + PAGE_CELL_COUNT, cell_count);
	put16(page + PAGE_CONTENT_START, content_start);
}

static void leaf_append(struct bulk_table *table)
{
	page_seal(table->leaf, PAGE_LEAF, table->cell_count, table->content_start);
	vector_push(&table->leaves, {page_append(table->file, table->leaf), table->last_id});
	table->cell_count = 0;
	table->content_start = DB_PAGE_BYTES;
}

void bulk_table_add(struct bulk_table *table, uint64_t id, const struct bulk_row *row)
{
	/* The header is its own size, a NULL that stands for the id, and the columns' types. */
	uint32_t header_size = 2 + row->column_count, payload_size = header_size + row->body_size;
	uint32_t cell_size = varint_size(payload_size) + varint_size(id) + payload_size;
	if (LEAF_HEADER_BYTES + 2 * (table->cell_count + 1) + cell_size > table->content_start)
		leaf_append(table);
	table->content_start -= cell_size;
	put16(table->leaf + LEAF_HEADER_BYTES + 2 * table->cell_count++, table->content_start);
	uint8_t *cell =
		varint_put(varint_put(table->leaf + table->content_start, payload_size), id);
	*cell++ = (uint8_t)header_size;
	*cell++ = 0;
	memcpy(mempcpy(cell, row->types, row->column_count), row->body, row->body_size);
	table->last_id = id;
}

static void interior_fill(uint8_t *page, const struct bulk_child *children, size_t count)
{
	memset(page, 0, DB_PAGE_BYTES);
	uint32_t content_start = DB_PAGE_BYTES;
	for (size_t i = 0; i + 1 < count; i++) {
		content_start -= 4 + varint_size(children[i].last_id);
		put16(page + INTERIOR_HEADER_BYTES + 2 * i, content_start);
		put32(page + content_start, children[i].page);
		varint_put(page + content_start + 4, children[i].last_id);
	}
	put32(page + PAGE_LAST_CHILD, children[count - 1].page);
	page_seal(page, PAGE_INTERIOR, (uint32_t)count - 1, content_start);
}

/* Replaces the children by their parents. They are shared evenly: none may be an only child. */
static size_t level_build(struct bulk_table *table, struct bulk_child *children, size_t count)
{
	size_t parents = (count + FANOUT - 1) / FANOUT;
	for (size_t i = 0; i < parents; i++) {
		size_t first = i * count / parents, end = (i + 1) * count / parents;
		interior_fill(table->leaf, children + first, end - first);
		children[i] = (struct bulk_child){page_append(table->file, table->leaf),
		                                  children[end - 1].last_id};
	}
	return parents;
}

void bulk_table_finish(struct bulk_table *table)
{
	if (table->leaves.count) {
		leaf_append(table);
		size_t count = table->leaves.count;
		while (count > FANOUT)
			count = level_build(table, table->leaves.items, count);
		interior_fill(table->leaf, table->leaves.items, count);
	} else {
		page_seal(table->leaf, PAGE_LEAF, table->cell_count, table->content_start);
	}
	pages_write(table->file, table->root, table->leaf, 1);
}

void bulk_table_free(struct bulk_table *table)
{
	free(table->leaf);
	vector_free(&table->leaves);
}
