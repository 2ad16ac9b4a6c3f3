#include "analyze/render/view.h"

#include "analyze/render/screen.h"
#include "analyze/table/display.h"

static void view_clear(struct view *view)
{
	string_list_free(&view->lines);
	free(TAKE(view->heading));
	grid_free(&view->grid);
	view->grid.dropped = view->widest = 0;
}

void view_free(struct view *view)
{
	view_clear(view);
	if (!view->only_row)
		table_free(view->table);
	*view = (struct view){0};
}

static bool view_is_list(const struct view *view)
{
	const struct table *table = view->table;
	return !view->only_row && table->row_count && !table_has_blocks(table) &&
	       table->chart == CHART_NONE;
}

static char *view_print(struct view *view, struct printer printer)
{
	char *text = NULL;
	size_t size = 0;
	printer.stream = memory_checked(open_memstream(&text, &size));
	printer.tone_codes = screen_tone_codes;
	if (view_is_list(view)) {
		grid_lay_out(&view->grid, printer, view->table);
		grid_write_heading(&view->grid, printer, view->table);
		for (size_t row = 0; row < view->table->row_count; row++)
			grid_write_row(&view->grid, printer, view->table, row);
	} else if (view->only_row) {
		text_write_row(printer, view->table, view->only_row - 1);
	} else if (view->table->row_count || view->table->absence) {
		text_write(printer, view->table);
	} else {
		printer_paragraph(printer, TONE_FAINT, "none");
	}
	fclose(printer.stream);
	return memory_checked(text);
}

void view_lay_out(struct view *view, struct printer printer)
{
	view_clear(view);
	AUTO_FREE char *text = view_print(view, printer);
	for (char *rest = text; rest && *rest;) {
		char *line = string_copy(strsep(&rest, "\n"));
		AUTO_FREE char *plain = screen_plain(line);
		view->widest = MAXIMUM(view->widest, text_width(plain));
		if (view_is_list(view) && !view->heading)
			view->heading = line;
		else
			vector_push(&view->lines, line);
	}
}

static size_t position_moved(size_t position, long by, size_t last)
{
	if (by < 0)
		position -= MINIMUM(position, (size_t)-by);
	else
		position += (size_t)by;
	return MINIMUM(position, last);
}

void view_move(struct view *view, long lines, size_t height)
{
	size_t count = view->lines.count, last_top = count - MINIMUM(count, height);
	if (!view->heading && lines) {
		view->cursor = view->top = position_moved(view->top, lines, last_top);
		view->found = false;
		return;
	}
	view->cursor = position_moved(view->cursor, lines, count ? count - 1 : 0);
	view->top = MINIMUM(MINIMUM(view->top, last_top), view->cursor);
	if (view->cursor >= view->top + height)
		view->top = view->cursor + 1 - height;
}

/* A list is searched by its cells, since its lines may have names cut or columns dropped. */
static bool line_matches(const struct view *view, size_t line, const char *needle)
{
	const struct table *table = view->table;
	for (size_t i = 0; view->heading && i < table->column_count; i++) {
		const struct cell *cell = table_cell(table, line, i);
		AUTO_FREE char *text =
			cell->type == CELL_TABLE ? NULL : cell_display(cell, &table->columns[i]);
		if (text && strcasestr(text, needle))
			return true;
	}
	AUTO_FREE char *plain = screen_plain(view->lines.items[line]);
	return strcasestr(plain, needle);
}

bool view_search(struct view *view, const char *needle, bool backwards)
{
	size_t count = view->lines.count;
	for (size_t step = 1; step <= count; step++) {
		size_t line = (view->cursor + (backwards ? count - step : step)) % count;
		if (line_matches(view, line, needle)) {
			view->cursor = line;
			view->found = true;
			return true;
		}
	}
	return false;
}

void view_sort(struct view *view, int step)
{
	size_t count = view->grid.columns.count, at = 0;
	if (!count)
		return;
	while (at < count && view->grid.columns.items[at].index + 1 != view->sort_column)
		at++;
	if (at == count || step) {
		at = at == count ? (step < 0 ? count - 1 : 0)
		                 : (at + (step < 0 ? count - 1 : 1)) % count;
		view->descending = view->grid.columns.items[at].numeric;
	} else {
		view->descending = !view->descending;
	}
	view->sort_column = view->grid.columns.items[at].index + 1;
	table_sort(view->table, view->sort_column - 1, view->descending);
	view->cursor = 0;
}
