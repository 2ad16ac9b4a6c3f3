/* Tables as lines of text, for a file, a terminal or the browser. */
#pragma once

#include "analyze/table/table.h"

struct printer {
	FILE *stream;
	size_t width, indent;
	bool unabridged;               /* grids and headlines may exceed the width */
	bool scrolls;                  /* grids exceed the width rather than lose a needed column */
	bool detailed;                 /* with COLUMN_DETAIL, and cachelines drawn as bytes */
	size_t line_size;              /* for drawing them */
	const char *const *tone_codes; /* what switches to each tone; NULL for none */
};

/* text.c: any table, and one row of any table as a block. */
void text_write(struct printer printer, const struct table *table);
void text_write_row(struct printer printer, const struct table *table, size_t row);

/* printer.c. All TEXT must be printable. */
void printer_span(struct printer printer, enum tone tone, const char *text);
void printer_pad(struct printer printer, size_t width);

/* Whole lines, wrapped at spaces. */
void printer_paragraph(struct printer printer, enum tone tone, const char *text);

/* Adds TEXT to a line of which *USED columns are taken, 0 at first; wraps if it has no room. */
void printer_flow(struct printer printer, enum tone tone, const char *text, size_t *used);

/* The columns to the right of the indent. */
size_t printer_room(struct printer printer);

/* grid.c: a heading line and a line for each row, in aligned columns. */
struct grid_column {
	size_t index, width;
	bool numeric, shrinks;
};

struct grid {
	VECTOR(struct grid_column) columns;
	VECTOR(size_t) folded; /* the table's columns that go under each row */
	size_t dropped;        /* columns that were not optional and still found no room */
};

static inline void grid_free(struct grid *grid)
{
	vector_free(&grid->columns);
	vector_free(&grid->folded);
}

#define AUTO_GRID CLEANUP(grid_free)

/* Chooses columns and widths. A grid that was laid out before keeps its columns, or widens them. */
void grid_lay_out(struct grid *grid, struct printer printer, const struct table *table);
size_t grid_width(const struct grid *grid);
void grid_write_heading(const struct grid *grid, struct printer printer, const struct table *table);
void grid_write_row(const struct grid *grid, struct printer printer, const struct table *table,
                    size_t row);

/* All of the above. */
void grid_write(struct printer printer, const struct table *table);

/* chart.c: a table as its chart, or as a grid if it has none or there is no room. */
void chart_write(struct printer printer, const struct table *table);

/* bytes.c: the drawing of a CHART_BYTES table. */
void bytes_write(struct printer printer, const struct table *accesses);
