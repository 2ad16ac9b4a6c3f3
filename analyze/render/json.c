/* JSON. A row without nested tables takes one line, which suits grep and diff. */
#include <inttypes.h>

#include "analyze/render/formats.h"
#include "c2cdb/text.h"

static void table_write(FILE *stream, const struct table *table, int depth);

/* All controls are escaped, not only those that JSON requires, since it is often read raw. */
static void string_write(FILE *stream, const char *text)
{
	putc('"', stream);
	for (size_t length = 0; *text; text += length ? length : 1) {
		wchar_t character = 0;
		length = text_decode(text, &character);
		if (!length)
			fputs("\\ufffd", stream);
		else if (character == '"' || character == '\\')
			fprintf(stream, "\\%c", *text);
		else if (character == '\n')
			fputs("\\n", stream);
		else if (iswcntrl((wint_t)character) || character_is_bidi_control(character))
			fprintf(stream, "\\u%04x", (unsigned)character);
		else
			fwrite(text, 1, length, stream);
	}
	putc('"', stream);
}

/* As few digits as read back to the same value. */
static void real_write(FILE *stream, double value)
{
	char digits[32];
	for (int precision = 15; precision <= 17; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, value);
		if (strtod(digits, NULL) == value)
			break;
	}
	fputs(digits, stream);
}

void json_write_number(FILE *stream, const struct cell *cell)
{
	if (cell->type == CELL_INTEGER)
		fprintf(stream, "%" PRId64, cell->integer);
	else if (cell->type == CELL_COUNT)
		fprintf(stream, "%" PRIu64, cell->count);
	else if (cell->type == CELL_BOOLEAN)
		fputs(cell->boolean ? "true" : "false", stream);
	else if (cell->type == CELL_PERCENT)
		fprintf(stream, "%.6g", cell->real);
	else
		real_write(stream, cell->real);
}

static void list_write(FILE *stream, const struct cell *cell)
{
	putc('[', stream);
	for (size_t i = 0; i < cell->length; i++) {
		fputs(i ? ", " : "", stream);
		if (cell->type == CELL_TEXTS)
			string_write(stream, cell->texts[i]);
		else
			fprintf(stream, "%" PRId64, cell->integers[i]);
	}
	putc(']', stream);
}

static void cell_write(FILE *stream, const struct cell *cell, int depth)
{
	switch (cell->type) {
	case CELL_NULL:
		fputs("null", stream);
		break;
	case CELL_TEXT:
	case CELL_BLOB:
		string_write(stream, cell->text);
		break;
	case CELL_ADDRESS:
		fprintf(stream, "\"0x%" PRIx64 "\"", cell->count);
		break;
	case CELL_INTEGERS:
	case CELL_TEXTS:
		list_write(stream, cell);
		break;
	case CELL_TABLE:
		table_write(stream, cell->table, depth);
		break;
	default:
		json_write_number(stream, cell);
	}
}

static void line_start(FILE *stream, int depth)
{
	fprintf(stream, "\n%*s", 2 * depth, "");
}

static void key_write(FILE *stream, const char *key)
{
	string_write(stream, key);
	fputs(": ", stream);
}

/* NULL for a cell that holds no table, or that is not for programs. */
static const struct table *nested_table(const struct table *table, size_t row, size_t column)
{
	const struct cell *cell = table_cell(table, row, column);
	bool wanted = cell->type == CELL_TABLE && !(table->columns[column].flags & COLUMN_DISPLAY);
	return wanted ? cell->table : NULL;
}

static void absences_write(FILE *stream, const struct table *table, size_t row, int depth)
{
	size_t written = 0;
	for (size_t column = 0; column < table->column_count; column++) {
		const struct table *nested = nested_table(table, row, column);
		if (!nested || !nested->absence)
			continue;
		putc(',', stream);
		if (!written++) {
			line_start(stream, depth);
			fputs("\"absent\": {", stream);
		}
		line_start(stream, depth + 1);
		key_write(stream, table->columns[column].key);
		string_write(stream, nested->absence);
	}
	if (written) {
		line_start(stream, depth);
		putc('}', stream);
	}
}

static void row_write(FILE *stream, const struct table *table, size_t row, int depth)
{
	bool spread = table->is_record;
	for (size_t column = 0; column < table->column_count; column++)
		spread |= nested_table(table, row, column) != NULL;
	putc('{', stream);
	for (size_t column = 0, written = 0; column < table->column_count; column++) {
		if (table->columns[column].flags & COLUMN_DISPLAY)
			continue;
		if (written++)
			fputs(spread ? "," : ", ", stream);
		if (spread)
			line_start(stream, depth + 1);
		key_write(stream, table->columns[column].key);
		cell_write(stream, table_cell(table, row, column), depth + 1);
	}
	if (spread) {
		absences_write(stream, table, row, depth + 1);
		line_start(stream, depth);
	}
	putc('}', stream);
}

static void array_continue(FILE *stream, const struct table *table, size_t rows_before, int depth)
{
	for (size_t row = 0; row < table->row_count; row++) {
		putc(rows_before + row ? ',' : '[', stream);
		line_start(stream, depth + 1);
		row_write(stream, table, row, depth + 1);
	}
}

static void array_end(FILE *stream, size_t rows, int depth)
{
	if (rows)
		line_start(stream, depth);
	fputs(rows ? "]" : "[]", stream);
}

static void table_write(FILE *stream, const struct table *table, int depth)
{
	if (table->absence) {
		fputs("null", stream);
	} else if (table->is_record) {
		row_write(stream, table, 0, depth);
	} else {
		array_continue(stream, table, 0, depth);
		array_end(stream, table->row_count, depth);
	}
}

void json_write(FILE *stream, const struct table *table)
{
	table_write(stream, table, 0);
	putc('\n', stream);
}

void json_write_rows(FILE *stream, const struct table *table, size_t rows_before)
{
	array_continue(stream, table, rows_before, 0);
}

void json_write_end(FILE *stream, size_t rows)
{
	array_end(stream, rows, 0);
	putc('\n', stream);
}

void json_write_lines(FILE *stream, const struct table *table)
{
	for (size_t row = 0; row < table->row_count; row++) {
		row_write(stream, table, row, 0);
		putc('\n', stream);
	}
}
