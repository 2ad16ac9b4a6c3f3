#include "analyze/table/display.h"

#include <ctype.h>
#include <inttypes.h>

#include "c2cdb/text.h"

/* A sum of shares that falls short of 100 by less than this is all of it. */
static const double ROUNDING_ERROR = 1e-9;

/* Takes NUMBER. */
static char *number_grouped(char *number)
{
	size_t sign = *number == '-', end = sign + strspn(number + sign, "0123456789");
	char *grouped = memory_zeroed(2 * strlen(number) + 1, 1), *next = grouped;
	for (size_t i = 0; number[i]; i++) {
		if (i > sign && i < end && (end - i) % 3 == 0)
			*next++ = ',';
		*next++ = number[i];
	}
	free(number);
	return grouped;
}

static void ranges_write(FILE *stream, const int64_t *values, size_t count)
{
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		while (last + 1 < count && values[last] >= 0 && values[last] < INT64_MAX &&
		       values[last + 1] == values[last] + 1)
			last++;
		fprintf(stream, "%s%" PRId64, first ? "," : "", values[first]);
		if (last > first)
			fprintf(stream, "-%" PRId64, values[last]);
	}
}

static char *list_display(const struct cell *cell)
{
	char *text = NULL;
	size_t size = 0;
	FILE *stream = memory_checked(open_memstream(&text, &size));
	if (cell->type == CELL_INTEGERS)
		ranges_write(stream, cell->integers, cell->length);
	for (size_t i = 0; cell->type == CELL_TEXTS && i < cell->length; i++)
		fprintf(stream, "%s%s", i ? ", " : "", cell->texts[i]);
	fclose(stream);
	return memory_checked(text);
}

static char *value_display(const struct cell *cell)
{
	switch (cell->type) {
	case CELL_TEXT:
		return string_copy(cell->text + cell->length);
	case CELL_BLOB:
		return string_format("x'%s'", cell->text);
	case CELL_INTEGER:
		return string_format("%" PRId64, cell->integer);
	case CELL_COUNT:
		return number_grouped(string_format("%" PRIu64, cell->count));
	case CELL_REAL:
		return number_grouped(string_format("%.1f", cell->real));
	case CELL_ROUNDED:
		return number_grouped(string_format("%.0f", cell->real));
	case CELL_EXACT:
		return string_format("%.15g", cell->real);
	case CELL_PERCENT:
		if (cell->real > 0 && cell->real < 0.05)
			return string_copy("<0.1%");
		if (cell->real >= 99.95 && cell->real < 100 - ROUNDING_ERROR)
			return string_copy(">99.9%");
		return string_format("%.1f%%", cell->real);
	case CELL_ADDRESS:
		return string_format("0x%" PRIx64, cell->count);
	case CELL_BOOLEAN:
		return string_copy(cell->boolean ? "yes" : "no");
	default:
		return list_display(cell);
	}
}

char *cell_display(const struct cell *cell, const struct column *column)
{
	if (cell->type == CELL_NULL)
		return string_copy("-");
	AUTO_FREE char *text = value_display(cell);
	if (column->unit)
		string_append(&text, "%s", column->unit);
	return text_printable(text);
}

char *table_display(const struct table *table, size_t row, size_t column)
{
	const struct cell *cell = table_cell(table, row, column);
	return table->is_listing && cell->type == CELL_NULL
	               ? string_copy("")
	               : cell_display(cell, &table->columns[column]);
}

char *column_heading(const struct column *column)
{
	char *heading = text_printable(column->heading ? column->heading : column->key);
	for (char *letter = heading; !column->heading && *letter; letter++)
		if (*letter == '_')
			*letter = ' ';
	return heading;
}

char *column_title(const struct column *column)
{
	char *title = column_heading(column);
	if (!column->heading)
		*title = (char)toupper((unsigned char)*title);
	return title;
}

bool column_is_shown(const struct table *table, size_t column, bool detailed)
{
	unsigned flags = table->columns[column].flags;
	if (flags & (COLUMN_DATA | COLUMN_SEARCHED) || (flags & COLUMN_DETAIL && !detailed))
		return false;
	if (!(flags & COLUMN_SPARSE))
		return true;
	for (size_t row = 0; row < table->row_count; row++)
		if (!cell_is_empty(table_cell(table, row, column)))
			return true;
	return false;
}

bool column_is_nested(const struct table *table, size_t column)
{
	for (size_t row = 0; row < table->row_count; row++)
		if (table_cell(table, row, column)->type == CELL_TABLE)
			return true;
	return false;
}

bool column_is_numeric(const struct table *table, size_t column)
{
	bool numeric = false;
	for (size_t row = 0; row < table->row_count; row++) {
		const struct cell *cell = table_cell(table, row, column);
		if (cell_is_number(cell))
			numeric = true;
		else if (cell->type != CELL_NULL)
			return false;
	}
	return numeric;
}

bool table_has_blocks(const struct table *table)
{
	for (size_t column = 0; column < table->column_count; column++)
		if (column_is_shown(table, column, false) &&
		    (table->columns[column].flags & (COLUMN_HEADLINE | COLUMN_PARAGRAPH) ||
		     column_is_nested(table, column)))
			return true;
	return table->is_record;
}

/* Steps over one character and gives its width. */
static size_t character_take(const char **text)
{
	wchar_t character = 0;
	size_t length = (unsigned char)**text < 0x80 ? 0 : text_decode(*text, &character);
	*text += length ? length : 1;
	return length ? (size_t)MAXIMUM(wcwidth(character), 0) : 1;
}

size_t text_width(const char *text)
{
	size_t width = 0;
	while (*text)
		width += character_take(&text);
	return width;
}

size_t text_fit(const char *text, size_t width)
{
	const char *end = text, *next = text;
	for (size_t used = 0; *next && (used += character_take(&next)) <= width;)
		end = next;
	return (size_t)(end - text);
}

char *text_abridge(const char *text, size_t width)
{
	size_t remaining = text_width(text);
	if (remaining <= width)
		return string_copy(text);
	if (width < 4)
		return memory_checked(strndup(text, text_fit(text, width)));
	size_t tail_width = (width - 1) / 2;
	const char *tail = text;
	while (remaining > tail_width)
		remaining -= character_take(&tail);
	return string_format("%.*s..%s", (int)text_fit(text, width - 2 - remaining), text, tail);
}
