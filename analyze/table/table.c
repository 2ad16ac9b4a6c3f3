#include "analyze/table/table.h"

#include <assert.h>
#include <math.h>

static void cell_free(struct cell *cell)
{
	switch (cell->type) {
	case CELL_TEXT:
	case CELL_BLOB:
		free(cell->text);
		break;
	case CELL_INTEGERS:
		free(cell->integers);
		break;
	case CELL_TEXTS:
		for (size_t i = 0; i < cell->length; i++)
			free(cell->texts[i]);
		free(cell->texts);
		break;
	case CELL_TABLE:
		table_free(cell->table);
		break;
	default:
		break;
	}
}

struct cell cell_take_text(char *text)
{
	return cell_if(text, CELL_OF(CELL_TEXT, text, text));
}

struct cell cell_term(const char *name, const char *words)
{
	if (!name)
		return cell_null();
	size_t start = strlen(name) + 1, size = strlen(words) + 1;
	char *both = memory_zeroed(start + size, 1);
	memcpy(mempcpy(both, name, start), words, size);
	return (struct cell){.type = CELL_TEXT, .length = (uint32_t)start, .text = both};
}

struct cell cell_table(struct table *table)
{
	return cell_if(table, CELL_OF(CELL_TABLE, table, table));
}

struct cell cell_of_real(enum cell_type type, double value)
{
	return cell_if(isfinite(value), CELL_OF(type, real, value));
}

struct cell cell_blob(const void *bytes, size_t size)
{
	char *digits = memory_zeroed(2 * size + 1, 1);
	for (size_t i = 0; i < size; i++)
		sprintf(digits + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
	return CELL_OF(CELL_BLOB, text, digits);
}

struct cell cell_texts(char *const *texts, size_t count)
{
	struct cell cell = {.type = CELL_TEXTS, .length = (uint32_t)count};
	cell.texts = memory_zeroed(count, sizeof(*cell.texts));
	for (size_t i = 0; i < count; i++)
		cell.texts[i] = string_copy(texts[i] ? texts[i] : "");
	return cell;
}

bool cell_is_number(const struct cell *cell)
{
	return cell->type >= CELL_INTEGER && cell->type <= CELL_PERCENT;
}

double cell_number(const struct cell *cell)
{
	if (cell->type == CELL_INTEGER)
		return (double)cell->integer;
	if (cell->type == CELL_COUNT)
		return (double)cell->count;
	return cell_is_number(cell) ? cell->real : 0;
}

bool cell_is_empty(const struct cell *cell)
{
	switch (cell->type) {
	case CELL_TEXT:
		return !*cell->text;
	case CELL_INTEGERS:
	case CELL_TEXTS:
		return !cell->length;
	case CELL_TABLE:
		return !cell->table->row_count;
	default:
		return cell->type == CELL_NULL;
	}
}

int cell_compare(const struct cell *first, const struct cell *second)
{
	if (first->type != second->type && !(cell_is_number(first) && cell_is_number(second)))
		return COMPARE(first->type, second->type);
	switch (first->type) {
	case CELL_TEXT:
	case CELL_BLOB:
		return strverscmp(first->text, second->text);
	case CELL_ADDRESS:
		return COMPARE(first->count, second->count);
	case CELL_BOOLEAN:
		return COMPARE(first->boolean, second->boolean);
	case CELL_INTEGERS:
	case CELL_TEXTS:
		return COMPARE(first->length, second->length);
	default:
		return COMPARE(cell_number(first), cell_number(second));
	}
}

struct table *table_create(const struct column *columns, size_t count)
{
	struct table *table = memory_zeroed(1, sizeof(*table));
	table->columns = columns;
	table->column_count = count;
	return table;
}

struct table *table_new_record(void)
{
	struct table *record = table_create(NULL, 0);
	record->is_record = true;
	record->row_count = 1;
	return record;
}

struct table *table_absent(const char *reason)
{
	struct table *table = table_create(NULL, 0);
	table->absence = string_copy(reason);
	return table;
}

void table_truncate(struct table *table, size_t count)
{
	table->row_count = MINIMUM(table->row_count, count);
	while (table->cells.count > table->row_count * table->column_count)
		cell_free(&table->cells.items[--table->cells.count]);
}

void table_filter(struct table *table, const bool *kept)
{
	size_t count = 0;
	for (size_t i = 0; i < table->cells.count; i++)
		if (kept[i / table->column_count])
			table->cells.items[count++] = table->cells.items[i];
		else
			cell_free(&table->cells.items[i]);
	table->cells.count = count;
	table->row_count = count / MAXIMUM(table->column_count, 1);
}

void table_free(struct table *table)
{
	if (!table)
		return;
	table_truncate(table, 0);
	vector_free(&table->cells);
	vector_free(&table->own_columns);
	string_list_free(&table->own_names);
	free(table->caption);
	free(table->absence);
	free(table);
}

struct cell *table_add_cells(struct table *table, const struct cell *cells, size_t count)
{
	assert(count <= table->column_count);
	vector_reserve(&table->cells, table->cells.count + table->column_count);
	struct cell *row = table->cells.items + table->cells.count;
	for (size_t i = 0; i < table->column_count; i++)
		row[i] = cell_if(i < count, cells[i]);
	table->cells.count += table->column_count;
	table->row_count++;
	return row;
}

static const char *table_keep_name(struct table *table, const char *name)
{
	char *copy = string_copy(name);
	vector_push(&table->own_names, copy);
	return copy;
}

static void columns_make_own(struct table *table)
{
	for (size_t i = table->own_columns.count; i < table->column_count; i++)
		vector_push(&table->own_columns, table->columns[i]);
	table->columns = table->own_columns.items;
}

struct column *table_own_column(struct table *table, size_t index)
{
	assert(index < table->column_count);
	columns_make_own(table);
	return &table->own_columns.items[index];
}

void table_add_column(struct table *table, struct column column)
{
	columns_make_own(table);
	size_t width = table->column_count++;
	column.key = table_keep_name(table, column.key);
	column.heading = table_keep_name(table, column.heading);
	column.unit = table_keep_name(table, column.unit);
	vector_push(&table->own_columns, column);
	table->columns = table->own_columns.items;

	vector_reserve(&table->cells, table->cells.count + table->row_count);
	table->cells.count += table->row_count;
	for (size_t row = table->row_count; row--;) {
		struct cell *moved = table->cells.items + row * (width + 1);
		memmove(moved, table->cells.items + row * width, width * sizeof(*moved));
		moved[width] = cell_null();
	}
}

void table_put(struct table *record, const char *key, const char *heading, unsigned flags,
               struct cell cell)
{
	assert(record->row_count == 1);
	table_add_column(record, (struct column){.key = key, .heading = heading, .flags = flags});
	record->cells.items[record->column_count - 1] = cell;
}

void table_set(struct table *table, size_t row, const char *key, struct cell cell)
{
	size_t column = table_find(table, key);
	assert(row < table->row_count && column < table->column_count);
	struct cell *replaced = &table->cells.items[row * table->column_count + column];
	cell_free(replaced);
	*replaced = cell;
}

struct ordering {
	const struct table *table;
	size_t column;
	bool descending;
};

static int row_compare(const void *first, const void *second, void *context)
{
	const struct ordering *ordering = context;
	size_t first_row = *(const size_t *)first, second_row = *(const size_t *)second;
	const struct cell *a = table_cell(ordering->table, first_row, ordering->column);
	const struct cell *b = table_cell(ordering->table, second_row, ordering->column);
	int order = COMPARE(a->type == CELL_NULL, b->type == CELL_NULL);
	if (!order)
		order = ordering->descending ? cell_compare(b, a) : cell_compare(a, b);
	return order ? order : COMPARE(first_row, second_row);
}

void table_sort(struct table *table, size_t column, bool descending)
{
	AUTO_FREE size_t *rows = memory_zeroed(table->row_count, sizeof(*rows));
	for (size_t row = 0; row < table->row_count; row++)
		rows[row] = row;
	qsort_r(rows, table->row_count, sizeof(*rows), row_compare,
	        &(struct ordering){table, column, descending});
	struct cell *sorted = memory_zeroed(table->cells.count, sizeof(*sorted));
	for (size_t row = 0; row < table->row_count; row++)
		memcpy(sorted + row * table->column_count, table_cell(table, rows[row], 0),
		       table->column_count * sizeof(*sorted));
	free(table->cells.items);
	table->cells.items = sorted;
	table->cells.capacity = table->cells.count;
}

size_t table_find(const struct table *table, const char *key)
{
	size_t column = 0;
	while (column < table->column_count && strcmp(table->columns[column].key, key) != 0)
		column++;
	return column;
}

size_t table_find_flag(const struct table *table, enum column_flag flag)
{
	size_t column = 0;
	while (column < table->column_count && !(table->columns[column].flags & flag))
		column++;
	return column;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	static const struct cell missing;
	if (row >= table->row_count || column >= table->column_count)
		return &missing;
	return &table->cells.items[row * table->column_count + column];
}

const struct cell *table_get(const struct table *table, size_t row, const char *key)
{
	return table_cell(table, row, table_find(table, key));
}
