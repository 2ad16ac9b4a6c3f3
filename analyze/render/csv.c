/* CSV: always one header and rows of one width, since that is all that a CSV reader can take. */
#include <inttypes.h>

#include "analyze/render/formats.h"
#include "analyze/table/display.h"
#include "c2cdb/text.h"

struct sheet {
	FILE *stream;
	const char *only;
	bool found;
	VECTOR(const char *) keys;
};

/* A table and the row that holds it. */
struct place {
	const struct table *table;
	const char *path; /* "lines.accesses"; NULL at the top */
	const struct place *parent;
	size_t parent_row;
	const char *inherited; /* the parent's key that its rows repeat, to join on; may be NULL */
};

typedef void place_visitor(struct sheet *sheet, const struct place *place);

/* A spreadsheet would run text that starts like a formula; an apostrophe stops that. */
static void text_write(FILE *stream, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);
	bool formula = strspn(printable + strspn(printable, " "), "=+-@") > 0;
	bool quoted = !*printable || strpbrk(printable, "\",;");
	fputs(quoted ? "\"" : "", stream);
	fputs(formula ? "'" : "", stream);
	for (const char *letter = printable; *letter; letter++) {
		if (*letter == '"')
			putc('"', stream);
		putc(*letter, stream);
	}
	fputs(quoted ? "\"" : "", stream);
}

static void cell_write(FILE *stream, const struct cell *cell)
{
	if (cell->type == CELL_TEXT || cell->type == CELL_BLOB) {
		text_write(stream, cell->text);
	} else if (cell->type == CELL_ADDRESS) {
		fprintf(stream, "0x%" PRIx64, cell->count);
	} else if (cell->type == CELL_INTEGERS) {
		for (size_t i = 0; i < cell->length; i++)
			fprintf(stream, "%s%" PRId64, i ? " " : "", cell->integers[i]);
	} else if (cell->type == CELL_TEXTS && cell->length) {
		AUTO_FREE char *joined = NULL;
		for (size_t i = 0; i < cell->length; i++)
			string_append(&joined, "%s%s", i ? " | " : "", cell->texts[i]);
		text_write(stream, joined);
	} else if (cell_is_number(cell) || cell->type == CELL_BOOLEAN) {
		json_write_number(stream, cell);
	}
}

static bool column_is_written(const struct table *table, size_t column)
{
	return column < table->column_count && !(table->columns[column].flags & COLUMN_DISPLAY);
}

void csv_write_rows(FILE *stream, const struct table *table, bool with_header)
{
	for (size_t line = !with_header; line <= table->row_count; line++) {
		for (size_t column = 0, written = 0; column < table->column_count; column++) {
			if (!column_is_written(table, column))
				continue;
			if (written++)
				putc(',', stream);
			if (line)
				cell_write(stream, table_cell(table, line - 1, column));
			else
				text_write(stream, table->columns[column].key);
		}
		putc('\n', stream);
	}
}

static bool column_holds_tables(const struct table *table, size_t column)
{
	return column_is_written(table, column) && column_is_nested(table, column);
}

/* What the tables nested in TABLE repeat: its first column. */
static const char *table_join_key(const struct table *table)
{
	if (table->is_record)
		return NULL;
	size_t column = 0;
	while (!column_is_written(table, column))
		column++;
	return column_is_nested(table, column) ? NULL : table->columns[column].key;
}

static void places_visit(struct sheet *sheet, const struct place *place, place_visitor *visit)
{
	const struct table *table = place->table;
	if (!sheet->only || (place->path && !strcmp(place->path, sheet->only)))
		visit(sheet, place);
	for (size_t column = 0; column < table->column_count; column++) {
		if (!column_holds_tables(table, column))
			continue;
		AUTO_FREE char *path = string_copy(place->path);
		string_append(&path, "%s%s", path ? "." : "", table->columns[column].key);
		const char *key = table_join_key(table);
		for (size_t row = 0; row < table->row_count; row++) {
			const struct cell *cell = table_cell(table, row, column);
			if (cell->type == CELL_TABLE)
				places_visit(sheet,
				             &(struct place){cell->table, path, place, row, key},
				             visit);
		}
	}
}

static void key_add(struct sheet *sheet, const char *key)
{
	vector_for_each(known, &sheet->keys)
		if (!strcmp(*known, key))
			return;
	vector_push(&sheet->keys, key);
}

static void keys_gather(struct sheet *sheet, const struct place *place)
{
	const struct table *table = place->table;
	sheet->found = true;
	if (place->inherited)
		key_add(sheet, place->inherited);
	for (size_t column = 0; column < table->column_count; column++)
		if (column_is_written(table, column) && !column_is_nested(table, column))
			key_add(sheet, table->columns[column].key);
	if (table->absence)
		key_add(sheet, "absent");
}

/* "3:2" is the second row of a table in the third row of its parent. */
static void row_number_write(FILE *stream, const struct place *place, size_t row)
{
	if (place->parent && !place->parent->table->is_record) {
		row_number_write(stream, place->parent, place->parent_row);
		putc(':', stream);
	}
	fprintf(stream, "%zu", row + 1);
}

static void field_write(FILE *stream, const struct place *place, size_t row, const char *key,
                        size_t column)
{
	const struct table *table = place->table;
	if (column_is_written(table, column))
		cell_write(stream, table_cell(table, row, column));
	else if (place->inherited && !strcmp(key, place->inherited))
		cell_write(stream, table_get(place->parent->table, place->parent_row, key));
	else if (table->absence && !strcmp(key, "absent"))
		text_write(stream, table->absence);
}

static void rows_write(struct sheet *sheet, const struct place *place)
{
	size_t rows = place->table->absence ? 1 : place->table->row_count;
	AUTO_FREE size_t *columns = memory_zeroed(sheet->keys.count, sizeof(*columns));
	for (size_t i = 0; i < sheet->keys.count; i++)
		columns[i] = table_find(place->table, sheet->keys.items[i]);
	for (size_t row = 0; row < rows; row++) {
		if (!sheet->only) {
			fprintf(sheet->stream, "%s,", place->path ? place->path : "document");
			row_number_write(sheet->stream, place, row);
		}
		for (size_t i = 0; i < sheet->keys.count; i++) {
			if (i || !sheet->only)
				putc(',', sheet->stream);
			field_write(sheet->stream, place, row, sheet->keys.items[i], columns[i]);
		}
		putc('\n', sheet->stream);
	}
}

struct error *csv_write(FILE *stream, const struct table *table, const char *only)
{
	bool flat = !only;
	for (size_t column = 0; column < table->column_count; column++)
		flat &= !column_holds_tables(table, column);
	if (flat) {
		csv_write_rows(stream, table, true);
		return NULL;
	}
	struct sheet sheet = {.stream = stream, .only = only};
	const struct place top = {.table = table};
	places_visit(&sheet, &top, keys_gather);
	if (!sheet.found)
		return error_new("there is no table '%s' to print", only);
	fputs(only ? "" : "table,row", stream);
	for (size_t i = 0; i < sheet.keys.count; i++) {
		fputs(i || !only ? "," : "", stream);
		text_write(stream, sheet.keys.items[i]);
	}
	putc('\n', stream);
	places_visit(&sheet, &top, rows_write);
	vector_free(&sheet.keys);
	return NULL;
}
