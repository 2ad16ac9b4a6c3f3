/* Rows in aligned columns that fit the width. */
#include "analyze/render/printer.h"
#include "analyze/table/display.h"
#include "c2cdb/text.h"

enum {
	GAP = 2,
	READABLE_WIDTH = 26, /* rather than cut a name below this, drop an optional column */
	LEAST_WIDTH = 8,
	FOLD_INDENT = 8,
};

size_t grid_width(const struct grid *grid)
{
	size_t width = 0;
	vector_for_each(column, &grid->columns)
		width += column->width + (column == grid->columns.items ? 0 : GAP);
	return width;
}

static void column_measure(struct grid_column *column, const struct table *table)
{
	const struct column *described = &table->columns[column->index];
	AUTO_FREE char *heading = column_heading(described);
	column->width = MAXIMUM(column->width, text_width(heading));
	for (size_t row = 0; row < table->row_count; row++) {
		AUTO_FREE char *text = table_display(table, row, column->index);
		size_t width = text_width(text);
		column->width = MAXIMUM(column->width, width);
	}
}

/* A cut number or address would mislead, and what can fold need not be cut. */
static bool column_can_shrink(const struct table *table, size_t index)
{
	if (table->columns[index].flags & COLUMN_FOLD)
		return false;
	for (size_t row = 0; row < table->row_count; row++) {
		enum cell_type type = table_cell(table, row, index)->type;
		if (type != CELL_NULL)
			return !column_is_numeric(table, index) && type != CELL_ADDRESS;
	}
	return true;
}

/* The grid's width if the columns that can shrink were cut to LIMIT. */
static size_t grid_width_within(const struct grid *grid, size_t limit)
{
	size_t width = grid_width(grid);
	vector_for_each(column, &grid->columns)
		if (column->shrinks && column->width > limit)
			width -= column->width - limit;
	return width;
}

/* Drops the rightmost column that has all of FLAGS. */
static bool grid_drop(struct grid *grid, const struct table *table, unsigned flags)
{
	for (size_t i = grid->columns.count; grid->columns.count > 1 && i--;) {
		struct grid_column *column = &grid->columns.items[i];
		if ((table->columns[column->index].flags & flags) != flags)
			continue;
		if (flags == COLUMN_FOLD)
			vector_push(&grid->folded, column->index);
		memmove(column, column + 1, (--grid->columns.count - i) * sizeof(*column));
		return true;
	}
	return false;
}

/* Whether a name would otherwise be cut, even without the optional columns. */
static bool grid_must_fold(const struct grid *grid, const struct table *table, size_t room)
{
	size_t width = 0;
	vector_for_each(column, &grid->columns)
		if (!(table->columns[column->index].flags & COLUMN_OPTIONAL))
			width += GAP + column->width;
	return width > room + GAP;
}

/* Cuts the widest of the columns that have all of FLAGS, no further than LIMIT. */
static void grid_shrink(struct grid *grid, const struct table *table, size_t room, unsigned flags,
                        size_t limit)
{
	vector_for_each(column, &grid->columns)
		if (column->shrinks)
			column->width = MINIMUM(column->width, room);
	while (grid_width(grid) > room) {
		struct grid_column *widest = NULL;
		vector_for_each(column, &grid->columns)
			if ((table->columns[column->index].flags & flags) == flags &&
			    column->shrinks && column->width > (widest ? widest->width : limit))
				widest = column;
		if (!widest)
			return;
		widest->width--;
	}
}

static void grid_fit(struct grid *grid, const struct table *table, struct printer printer)
{
	size_t room = printer_room(printer), least = printer.scrolls ? READABLE_WIDTH : LEAST_WIDTH;
	while (grid_must_fold(grid, table, room) && grid_drop(grid, table, COLUMN_FOLD))
		continue;
	bool folds = table_find_flag(table, COLUMN_FOLD) < table->column_count;
	while (grid_width_within(grid, folds ? SIZE_MAX : READABLE_WIDTH) > room &&
	       grid_drop(grid, table, COLUMN_OPTIONAL))
		continue;
	while (!printer.scrolls && grid_width_within(grid, least) > room &&
	       grid_drop(grid, table, 0))
		grid->dropped++;
	grid_shrink(grid, table, room, COLUMN_SHRINK, READABLE_WIDTH);
	grid_shrink(grid, table, room, 0, least);
}

void grid_lay_out(struct grid *grid, struct printer printer, const struct table *table)
{
	bool fresh = !grid->columns.count;
	for (size_t i = 0; fresh && i < table->column_count; i++)
		if (column_is_shown(table, i, false) && !column_is_nested(table, i) &&
		    !(table->columns[i].flags & COLUMN_PARAGRAPH))
			vector_push(&grid->columns, {i, 0, column_is_numeric(table, i),
			                             column_can_shrink(table, i)});
	vector_for_each(column, &grid->columns)
		column_measure(column, table);
	if (!printer.unabridged)
		grid_fit(grid, table, printer);
}

/* Spaces are *OWED until text follows them, so that no line ends in any. */
static void field_write(struct printer printer, const struct grid_column *column, enum tone tone,
                        const char *text, size_t *owed)
{
	AUTO_FREE char *fitted = text_abridge(text, column->width);
	size_t slack = column->width - text_width(fitted);
	*owed += column->numeric ? slack : 0;
	if (*fitted) {
		printer_pad(printer, *owed);
		printer_span(printer, tone, fitted);
		*owed = 0;
	}
	*owed += GAP + (column->numeric ? 0 : slack);
}

void grid_write_heading(const struct grid *grid, struct printer printer, const struct table *table)
{
	size_t owed = printer.indent;
	vector_for_each(column, &grid->columns) {
		AUTO_FREE char *heading = column_heading(&table->columns[column->index]);
		field_write(printer, column, TONE_FAINT, heading, &owed);
	}
	putc('\n', printer.stream);
}

/* A call chain is wrapped between its calls, since cutting its middle would lose the user's. */
static void parts_flow(struct printer printer, enum tone tone, char *text, size_t *used)
{
	for (char *gap; text_width(text) > printer_room(printer) && (gap = strstr(text, " < "));
	     text = gap + 1) {
		*gap = '\0';
		printer_flow(printer, tone, text, used);
	}
	printer_flow(printer, tone, text, used);
}

static void folded_write(const struct grid *grid, struct printer printer, const struct table *table,
                         size_t row)
{
	printer.indent += FOLD_INDENT;
	size_t used = 0;
	for (size_t i = grid->folded.count; i--;) {
		const struct column *column = &table->columns[grid->folded.items[i]];
		const struct cell *cell = table_cell(table, row, grid->folded.items[i]);
		bool listed = cell->type == CELL_TEXTS;
		for (size_t item = 0; item < (listed ? cell->length : !cell_is_empty(cell));
		     item++) {
			AUTO_FREE char *text = listed ? text_printable(cell->texts[item])
			                              : cell_display(cell, column);
			parts_flow(printer, cell->tone, text, &used);
		}
	}
	fputs(used ? "\n" : "", printer.stream);
}

void grid_write_row(const struct grid *grid, struct printer printer, const struct table *table,
                    size_t row)
{
	size_t owed = printer.indent;
	vector_for_each(column, &grid->columns) {
		const struct cell *cell = table_cell(table, row, column->index);
		AUTO_FREE char *text = table_display(table, row, column->index);
		field_write(printer, column, cell->tone, text, &owed);
	}
	putc('\n', printer.stream);
	folded_write(grid, printer, table, row);
}

void grid_write(struct printer printer, const struct table *table)
{
	AUTO_GRID struct grid grid = {0};
	grid_lay_out(&grid, printer, table);
	grid_write_heading(&grid, printer, table);
	for (size_t row = 0; row < table->row_count; row++)
		grid_write_row(&grid, printer, table, row);
	if (grid.dropped) {
		AUTO_FREE char *note = string_format("(no room for %zu more column%s)",
		                                     grid.dropped, text_plural(grid.dropped));
		printer_paragraph(printer, TONE_FAINT, note);
	}
}
