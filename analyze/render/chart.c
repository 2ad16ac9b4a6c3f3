/* Bars, matrices and timelines in plain characters. */
#include <math.h>

#include "analyze/render/printer.h"
#include "analyze/table/display.h"

enum {
	BAR_WIDTH = 30,
	TIMELINE_WIDTH = 60,
	MOST_LABELS = 64,
};

struct roles {
	size_t x, series, measure;
};

/* The distinct values of a column, up to MOST_LABELS, each by the first row that has it. */
struct labels {
	size_t rows[MOST_LABELS], count;
	bool overflowed;
};

static size_t label_find(const struct labels *labels, const struct table *table, size_t column,
                         size_t row)
{
	size_t i = 0;
	while (i < labels->count && cell_compare(table_cell(table, labels->rows[i], column),
	                                         table_cell(table, row, column)))
		i++;
	return i;
}

static struct labels labels_gather(const struct table *table, size_t column, bool sorted)
{
	struct labels labels = {0};
	for (size_t row = 0; row < table->row_count && !labels.overflowed; row++) {
		if (label_find(&labels, table, column, row) < labels.count)
			continue;
		labels.overflowed = labels.count == MOST_LABELS;
		if (labels.overflowed)
			break;
		size_t at = labels.count++;
		for (; sorted && at &&
		       cell_compare(table_cell(table, labels.rows[at - 1], column),
		                    table_cell(table, row, column)) > 0;
		     at--)
			labels.rows[at] = labels.rows[at - 1];
		labels.rows[at] = row;
	}
	return labels;
}

static struct cell label_cell(const struct table *table, size_t row, size_t column)
{
	if (column == table->column_count)
		return cell_text("");
	return cell_take_text(
		cell_display(table_cell(table, row, column), &table->columns[column]));
}

static double column_maximum(const struct table *table, size_t column)
{
	double maximum = 0;
	for (size_t row = 0; row < table->row_count; row++)
		maximum = fmax(maximum, cell_number(table_cell(table, row, column)));
	return maximum;
}

/* VALUE as 0 to STEPS, where only nothing gives 0. */
static size_t scaled(double value, double maximum, size_t steps)
{
	return value > 0 ? (size_t)ceil(fmin(value / maximum, 1) * (double)steps) : 0;
}

static void bars_write(struct printer printer, const struct table *table, struct roles roles)
{
	static const char bar[BAR_WIDTH + 1] = "##############################";
	AUTO_TABLE struct table *drawn = table_create(table->columns, table->column_count);
	table_add_column(drawn, (struct column){.key = "", .flags = COLUMN_OPTIONAL});
	double maximum = column_maximum(table, roles.measure);
	for (size_t row = 0; row < table->row_count; row++) {
		struct cell *cells = table_add_cells(drawn, NULL, 0);
		for (size_t i = 0; i < table->column_count; i++) {
			const struct cell *cell = table_cell(table, row, i);
			bool copied = cell_is_number(cell) || cell->type == CELL_NULL;
			cells[i] = copied ? *cell : label_cell(table, row, i);
		}
		double value = cell_number(table_cell(table, row, roles.measure));
		cells[table->column_count] =
			cell_format("%.*s", (int)scaled(value, maximum, BAR_WIDTH), bar);
	}
	grid_write(printer, drawn);
}

/* The part of the matrix with the labels ACROSS. A pair that the table lacks is 0. */
static struct table *band_make(const struct table *table, struct roles roles,
                               const struct labels *down, const struct labels *across)
{
	struct table *band = table_create(NULL, 0);
	AUTO_FREE char *side = column_heading(&table->columns[roles.series]);
	AUTO_FREE char *top = column_heading(&table->columns[roles.x]);
	string_append(&side, " \\ %s", top);
	table_add_column(band, (struct column){.key = "", .heading = side});
	for (size_t i = 0; i < across->count; i++) {
		AUTO_FREE char *label = label_cell(table, across->rows[i], roles.x).text;
		table_add_column(band, (struct column){.key = "", .heading = label});
	}
	for (size_t i = 0; i < down->count; i++) {
		struct cell *cells =
			table_add(band, label_cell(table, down->rows[i], roles.series));
		for (size_t j = 0; j < across->count; j++)
			cells[1 + j] = cell_toned(TONE_FAINT, cell_count(0));
	}
	for (size_t row = 0; row < table->row_count; row++) {
		const struct cell *measure = table_cell(table, row, roles.measure);
		size_t line = label_find(down, table, roles.series, row);
		size_t place = label_find(across, table, roles.x, row);
		if (place < across->count)
			band->cells.items[line * band->column_count + 1 + place] =
				cell_if(cell_is_number(measure), *measure);
	}
	return band;
}

static bool band_fits(struct printer printer, const struct table *band)
{
	AUTO_GRID struct grid grid = {0};
	grid_lay_out(&grid, (struct printer){.unabridged = true}, band);
	return printer.unabridged || grid_width(&grid) <= printer_room(printer);
}

/* A matrix that is too wide goes on underneath. */
static bool matrix_write(struct printer printer, const struct table *table, struct roles roles)
{
	struct labels down = labels_gather(table, roles.series, true);
	struct labels left = labels_gather(table, roles.x, true);
	if (down.overflowed || left.overflowed || roles.series == table->column_count)
		return false;
	for (struct labels across = left; left.count;) {
		AUTO_TABLE struct table *band = band_make(table, roles, &down, &across);
		if (across.count > 1 && !band_fits(printer, band)) {
			across.count--;
			continue;
		}
		grid_write(printer, band);
		left.count -= across.count;
		memmove(left.rows, left.rows + across.count, left.count * sizeof(*left.rows));
		across = left;
		fputs(left.count ? "\n" : "", printer.stream);
	}
	return true;
}

/* Where the rows of a timeline fall among at most TIMELINE_WIDTH characters. */
struct axis {
	size_t first_row, last_row, slots;
	double start, step;
};

static struct axis axis_measure(const struct table *table, size_t x)
{
	static const struct column columns[] = {COLUMN("time"), COLUMN("row")};
	AUTO_TABLE struct table *times = table_new(columns);
	for (size_t row = 0; row < table->row_count; row++)
		table_add(times, cell_real(cell_number(table_cell(table, row, x))),
		          cell_count(row));
	table_sort(times, 0, false);
	struct axis axis = {.first_row = table_cell(times, 0, 1)->count,
	                    .last_row = table_cell(times, times->row_count - 1, 1)->count,
	                    .start = table_cell(times, 0, 0)->real,
	                    .step = INFINITY};
	double span = 0;
	for (size_t row = 1; row < times->row_count; row++) {
		double gap = table_cell(times, row, 0)->real - axis.start - span;
		axis.step = gap > 0 ? fmin(axis.step, gap) : axis.step;
		span = table_cell(times, row, 0)->real - axis.start;
	}
	axis.step = fmax(axis.step, span / (TIMELINE_WIDTH - 1));
	axis.slots = (size_t)lround(span / axis.step) + 1;
	return axis;
}

static bool timeline_write(struct printer printer, const struct table *table, struct roles roles)
{
	static const char shades[] = " .:-=+*#";
	struct labels series = labels_gather(table, roles.series, false);
	if (series.overflowed || printer_room(printer) < TIMELINE_WIDTH + 14)
		return false;
	struct axis axis = axis_measure(table, roles.x);
	double peaks[MOST_LABELS][TIMELINE_WIDTH] = {0};
	for (size_t row = 0; row < table->row_count; row++) {
		double time = cell_number(table_cell(table, row, roles.x)) - axis.start;
		double *peak = &peaks[label_find(&series, table, roles.series, row)]
		                     [lround(fmax(time, 0) / axis.step)];
		*peak = fmax(*peak, cell_number(table_cell(table, row, roles.measure)));
	}
	AUTO_FREE char *time = column_heading(&table->columns[roles.x]);
	AUTO_FREE char *measure = column_heading(&table->columns[roles.measure]);
	AUTO_FREE char *from = label_cell(table, axis.first_row, roles.x).text;
	size_t end = table_find_flag(table, COLUMN_X_END);
	AUTO_FREE char *to =
		label_cell(table, axis.last_row, end < table->column_count ? end : roles.x).text;
	double maximum = column_maximum(table, roles.measure);
	AUTO_FREE char *legend = string_format("From %s to %s %s; the marks %s rise to %.0f %s.",
	                                       from, to, time, shades + 1, maximum, measure);
	size_t room = printer_room(printer) - axis.slots - 4, width = 0;
	for (size_t i = 0; i < series.count; i++) {
		AUTO_FREE char *label = label_cell(table, series.rows[i], roles.series).text;
		width = MINIMUM(MAXIMUM(width, text_width(label)), room);
	}
	printer_paragraph(printer, TONE_FAINT, legend);
	for (size_t i = 0; i < series.count; i++) {
		AUTO_FREE char *whole = label_cell(table, series.rows[i], roles.series).text;
		AUTO_FREE char *label = text_abridge(whole, width);
		printer_pad(printer, printer.indent);
		fprintf(printer.stream, "%s%*s|", label, (int)(width - text_width(label) + 2), "");
		for (size_t slot = 0; slot < axis.slots; slot++)
			putc(shades[scaled(peaks[i][slot], maximum, sizeof(shades) - 2)],
			     printer.stream);
		fputs("|\n", printer.stream);
	}
	return true;
}

void chart_write(struct printer printer, const struct table *table)
{
	struct roles roles = {table_find_flag(table, COLUMN_X),
	                      table_find_flag(table, COLUMN_SERIES),
	                      table_find_flag(table, COLUMN_MEASURE)};
	bool plotted = table->row_count && MAXIMUM(roles.x, roles.measure) < table->column_count;
	if (table->chart == CHART_BYTES && printer.detailed)
		bytes_write(printer, table);
	if (plotted && table->chart == CHART_MATRIX && matrix_write(printer, table, roles))
		return;
	if (plotted && table->chart == CHART_TIMELINE && timeline_write(printer, table, roles))
		return;
	if (plotted && table->chart == CHART_BARS)
		bars_write(printer, table, roles);
	else if (!table->chart_suffices)
		grid_write(printer, table);
}
