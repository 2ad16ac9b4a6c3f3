/* How cells and columns read to people. All text from here is printable and newly allocated. */
#pragma once

#include "analyze/table/table.h"

/* Thousands separators, ranges and the column's unit; "-" for null. Not for a nested table. */
char *cell_display(const struct cell *cell, const struct column *column);

/* The same for a cell of a grid. */
char *table_display(const struct table *table, size_t row, size_t column);

/* A column's heading, and the same as the title of a section. */
char *column_heading(const struct column *column);
char *column_title(const struct column *column);

/* Whether people see a column; DETAILED where there is room for COLUMN_DETAIL. */
bool column_is_shown(const struct table *table, size_t column, bool detailed);

/* Whether it holds nested tables, and whether it holds only numbers. */
bool column_is_nested(const struct table *table, size_t column);
bool column_is_numeric(const struct table *table, size_t column);

/* Whether each row is a block of its own and not a line of a grid. */
bool table_has_blocks(const struct table *table);

/* The terminal columns that printable TEXT takes. */
size_t text_width(const char *text);

/* The length in bytes of the longest start of TEXT that fits in WIDTH columns. */
size_t text_fit(const char *text, size_t width);

/* TEXT with ".." for its middle if it is too wide: names differ most at their two ends. */
char *text_abridge(const char *text, size_t width);
