/*
 * One self-contained page. It is complete without its script, which adds sorting, search and links
 * and draws the charts from the page's tables, so names only ever reach a browser as escaped text.
 */
#include "analyze/render/formats.h"
#include "analyze/table/display.h"
#include "c2cdb/embed.h"
#include "c2cdb/text.h"

EMBED(html_template, "analyze/render/page/page.html");
EMBED(html_style, "analyze/render/page/page.css");
EMBED(html_terms, "analyze/render/page/terms.html");
EMBED(html_table_script, "analyze/render/page/tables.js");
EMBED(html_chart_script, "analyze/render/page/charts.js");
EMBED(html_bytes_script, "analyze/render/page/bytes.js");
EMBED(html_navigation_script, "analyze/render/page/navigation.js");
EMBED(html_page_script, "analyze/render/page/page.js");

enum {
	SECTION_LEVEL = 2
};

static void table_write(FILE *stream, const struct table *table, int level);

static void escaped_write(FILE *stream, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);
	for (const char *letter = printable; *letter; letter++) {
		if (strchr("<>&\"'", *letter))
			fprintf(stream, "&#%d;", *letter);
		else
			putc(*letter, stream);
	}
}

/* TAG may be followed by attributes. */
static void element_write(FILE *stream, const char *tag, const char *text)
{
	fprintf(stream, "<%s>", tag);
	escaped_write(stream, text);
	fprintf(stream, "</%.*s>", (int)strcspn(tag, " "), tag);
}

/* The script reads a number from data-value where the text has separators, a unit or rounding. */
static void cell_write(FILE *stream, const char *tag, const struct cell *cell,
                       const struct column *column)
{
	static const char *const tones[] = {"", "strong", "faint", "good", "warning", "bad"};
	AUTO_FREE char *text = cell_display(cell, column);
	bool numeric = cell_is_number(cell);
	fprintf(stream, "<%s", tag);
	if (cell->tone || cell->type == CELL_NULL)
		fprintf(stream, " class=%s", cell->type == CELL_NULL ? "null" : tones[cell->tone]);
	if (numeric) {
		fputs(" data-value=", stream);
		json_write_number(stream, cell);
	} else if (cell->type == CELL_ADDRESS) {
		fputs(" data-address", stream);
	}
	putc('>', stream);
	escaped_write(stream, text);
	fprintf(stream, "</%.*s>", (int)strcspn(tag, " "), tag);
}

/* The script knows a cell by its column's key. */
static char *tag_keyed(const char *tag, const struct column *column)
{
	size_t plain = strspn(column->key, "abcdefghijklmnopqrstuvwxyz0123456789_");
	return string_format("%s data-key=\"%.*s\"", tag, (int)plain, column->key);
}

static void remainder_write(FILE *stream, size_t shown, size_t total)
{
	if (shown < total)
		fprintf(stream,
		        "<p class=faint>The first %zu of %zu rows; JSON and CSV have them "
		        "all.</p>\n",
		        shown, total);
}

static void paragraphs_write(FILE *stream, const struct cell *cell, const struct column *column)
{
	bool listed = cell->type == CELL_TEXTS;
	for (size_t i = 0; i < (listed ? cell->length : !cell_is_empty(cell)); i++) {
		AUTO_FREE char *tag = tag_keyed("p class=prose", column);
		fprintf(stream, "<%s>", tag);
		if (column->heading && *column->heading)
			element_write(stream, "b", column->heading);
		struct cell item = {CELL_TEXT, cell->tone, .text = listed ? cell->texts[i] : NULL};
		cell_write(stream, "span", listed ? &item : cell, column);
		fputs("</p>\n", stream);
	}
}

static void section_write(FILE *stream, const struct table *table, const struct column *column,
                          int level)
{
	AUTO_FREE char *title = column_title(column);
	AUTO_FREE char *tag = string_format("h%d", MINIMUM(level, 6));
	if (!table->row_count && !table->absence && (!*title || level > SECTION_LEVEL))
		return;
	fprintf(stream, "<section data-key=%s%s>", column->key,
	        table->row_count ? "" : " class=absent");
	if (*title)
		element_write(stream, tag, title);
	table_write(stream, table, level + 1);
	fputs("</section>\n", stream);
}

static void headline_write(FILE *stream, const struct table *table, size_t row)
{
	bool opened = false;
	for (size_t i = 0; i < table->column_count; i++) {
		const struct cell *cell = table_cell(table, row, i);
		if (!(table->columns[i].flags & COLUMN_HEADLINE) || cell_is_empty(cell) ||
		    !column_is_shown(table, i, true))
			continue;
		fputs(opened ? " " : "<header>", stream);
		if (!opened && table->numbered)
			fprintf(stream, "<i>%zu</i>", row + 1);
		opened = true;
		AUTO_FREE char *tag = tag_keyed("span", &table->columns[i]);
		cell_write(stream, tag, cell, &table->columns[i]);
	}
	fputs(opened ? "</header>\n" : "", stream);
}

static bool column_is_in_grid(const struct table *table, size_t column)
{
	return column_is_shown(table, column, false) && !column_is_nested(table, column);
}

/* A row's cells one under another; under a line of a grid, only those that the line lacks. */
static void block_write(FILE *stream, const struct table *table, size_t row, int level,
                        bool under_grid)
{
	bool listing = false;
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		const struct cell *cell = table_cell(table, row, i);
		if (column->flags & COLUMN_HEADLINE || !column_is_shown(table, i, true) ||
		    (under_grid && column_is_in_grid(table, i)) ||
		    (cell_is_empty(cell) && column->flags & COLUMN_SPARSE) ||
		    (cell->type == CELL_NULL && column_is_nested(table, i)))
			continue;
		bool labelled = cell->type != CELL_TABLE && !(column->flags & COLUMN_PARAGRAPH);
		if (labelled != listing)
			fputs(labelled ? "<dl>" : "</dl>\n", stream);
		listing = labelled;
		if (cell->type == CELL_TABLE) {
			section_write(stream, cell->table, column, level);
		} else if (!labelled) {
			paragraphs_write(stream, cell, column);
		} else {
			AUTO_FREE char *heading = column_heading(column);
			AUTO_FREE char *tag = tag_keyed("div", column);
			fprintf(stream, "<%s>", tag);
			element_write(stream, "dt", heading);
			cell_write(stream, "dd", cell, column);
			fputs("</div>", stream);
		}
	}
	fputs(listing ? "</dl>\n" : "", stream);
}

static void blocks_write(FILE *stream, const struct table *table, int level)
{
	size_t rows = MINIMUM(table->row_count, PAGE_BLOCK_LIMIT);
	for (size_t row = 0; row < rows; row++) {
		fputs(table->is_record ? "" : "<article>", stream);
		headline_write(stream, table, row);
		block_write(stream, table, row, level, false);
		fputs(table->is_record ? "" : "</article>\n", stream);
	}
	remainder_write(stream, rows, table->row_count);
}

/* The charts need some columns that people are not shown. */
static bool column_feeds_chart(const struct table *table, size_t column)
{
	const struct column *described = &table->columns[column];
	bool has_bytes = table_find(table, "offset") < table->column_count;
	return described->flags & (COLUMN_X | COLUMN_X_END | COLUMN_SERIES | COLUMN_MEASURE) ||
	       (has_bytes && (!strcmp(described->key, "field") || !strcmp(described->key, "tids")));
}

static void heading_write(FILE *stream, const struct table *table, size_t index, bool hidden)
{
	const struct column *column = &table->columns[index];
	AUTO_FREE char *heading = column_heading(column);
	AUTO_FREE char *tag =
		string_format("th data-key=%s%s%s%s%s%s%s", column->key, hidden ? " hidden" : "",
	                      column_is_numeric(table, index) ? " class=number" : "",
	                      column->flags & COLUMN_X ? " data-role=x" : "",
	                      column->flags & COLUMN_X_END ? " data-role=end" : "",
	                      column->flags & COLUMN_SERIES ? " data-role=series" : "",
	                      column->flags & COLUMN_MEASURE ? " data-role=measure" : "");
	element_write(stream, tag, heading);
}

/* Where a column of a grid goes. */
enum placing {
	PLACED_NOWHERE,
	PLACED_IN_LINE,
	PLACED_HIDDEN,
	PLACED_UNDER
};

static enum placing column_placing(const struct table *table, size_t column, bool expands)
{
	if (column_is_in_grid(table, column))
		return PLACED_IN_LINE;
	if (column_is_shown(table, column, true))
		return expands ? PLACED_UNDER : PLACED_IN_LINE;
	return column_feeds_chart(table, column) ? PLACED_HIDDEN : PLACED_NOWHERE;
}

static bool table_rows_expand(const struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (column_is_shown(table, i, true) && column_is_nested(table, i))
			return true;
	return false;
}

static void attribute_write(FILE *stream, const char *name, const char *text)
{
	fprintf(stream, " %s=\"", name);
	escaped_write(stream, text);
	putc('"', stream);
}

static void grid_open(FILE *stream, const struct table *table)
{
	static const char *const charts[] = {"none", "bars", "timeline", "matrix", "bytes"};
	fprintf(stream, "<div class=grid><table data-chart=%s%s%s", charts[table->chart],
	        table->is_listing ? " class=listing" : "",
	        table->chart_suffices ? " data-chart-suffices" : "");
	if (table->diagonal)
		attribute_write(stream, "data-diagonal", table->diagonal);
	fputs("><thead><tr>", stream);
}

static void line_write(FILE *stream, const struct table *table, size_t row,
                       const enum placing *placings)
{
	fputs("<tr", stream);
	size_t searched = table_find_flag(table, COLUMN_SEARCHED);
	if (searched < table->column_count) {
		AUTO_FREE char *names = table_display(table, row, searched);
		attribute_write(stream, "data-names", names);
	}
	putc('>', stream);
	for (size_t i = 0; i < table->column_count; i++) {
		const struct cell *cell = table_cell(table, row, i);
		if (placings[i] == PLACED_IN_LINE || placings[i] == PLACED_HIDDEN)
			cell_write(stream, placings[i] == PLACED_HIDDEN ? "td hidden" : "td", cell,
			           &table->columns[i]);
	}
	fputs("</tr>\n", stream);
}

static void grid_write(FILE *stream, const struct table *table, int level)
{
	AUTO_FREE enum placing *placings = memory_zeroed(table->column_count, sizeof(*placings));
	bool expands = table_rows_expand(table);
	grid_open(stream, table);
	for (size_t i = 0; i < table->column_count; i++) {
		placings[i] = column_placing(table, i, expands);
		if (placings[i] == PLACED_IN_LINE || placings[i] == PLACED_HIDDEN)
			heading_write(stream, table, i, placings[i] == PLACED_HIDDEN);
	}
	fputs("</tr></thead><tbody>\n", stream);
	bool nested = level > SECTION_LEVEL + 1;
	size_t most = expands || nested ? PAGE_BLOCK_LIMIT : PAGE_ROW_LIMIT;
	size_t rows = MINIMUM(table->row_count, most);
	for (size_t row = 0; row < rows; row++) {
		line_write(stream, table, row, placings);
		if (expands) {
			fprintf(stream, "<tr class=detail><td colspan=%zu>", table->column_count);
			block_write(stream, table, row, level, true);
			fputs("</td></tr>\n", stream);
		}
	}
	fputs("</tbody></table></div>\n", stream);
	remainder_write(stream, rows, table->row_count);
}

static void table_write(FILE *stream, const struct table *table, int level)
{
	if (!table->row_count) {
		element_write(stream, "p", table->absence ? table->absence : "none");
		return;
	}
	if (table->caption)
		element_write(stream, "p class=faint", table->caption);
	if (table_has_blocks(table))
		blocks_write(stream, table, level);
	else
		grid_write(stream, table, level);
}

static void placeholder_write(FILE *stream, const char *name, const struct table *table,
                              const char *title)
{
	if (text_starts_with(name, "title"))
		escaped_write(stream, title);
	else if (text_starts_with(name, "style"))
		fputs(html_style, stream);
	else if (text_starts_with(name, "script"))
		fprintf(stream, "%s\n%s\n%s\n%s\n%s", html_table_script, html_chart_script,
		        html_bytes_script, html_navigation_script, html_page_script);
	else if (text_starts_with(name, "terms"))
		fputs(html_terms, stream);
	else if (text_starts_with(name, "lines_total"))
		fprintf(stream, "%.0f", cell_number(table_get(table, 0, "lines_total")));
	else if (text_starts_with(name, "line_size"))
		fprintf(stream, "%.0f", cell_number(table_get(table, 0, "line_size")));
	else
		table_write(stream, table, SECTION_LEVEL);
}

void html_write(FILE *stream, const struct table *table, const char *title)
{
	const char *rest = html_template;
	for (const char *mark; (mark = strstr(rest, "{{")); rest = strstr(mark, "}}") + 2) {
		fwrite(rest, 1, (size_t)(mark - rest), stream);
		placeholder_write(stream, mark + 2, table, title);
	}
	fputs(rest, stream);
}
