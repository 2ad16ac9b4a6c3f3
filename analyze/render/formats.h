/* The writers behind render. They leave write errors in the stream. */
#pragma once

#include "analyze/table/table.h"
#include "c2cdb/error.h"

void json_write(FILE *stream, const struct table *table);

/* An array in parts: json_write_rows any number of times, with the count of rows before. */
void json_write_rows(FILE *stream, const struct table *table, size_t rows_before);
void json_write_end(FILE *stream, size_t rows);

/* Each row of a flat table as an object on its own line. */
void json_write_lines(FILE *stream, const struct table *table);

/* A number or boolean as JSON spells it, which CSV and HTML's sort keys follow. */
void json_write_number(FILE *stream, const struct cell *cell);

/*
 * A flat table gives a header and its rows. So does the one at the path ONLY, such as "lines" or
 * "lines.accesses". Otherwise all tables share one header: "table", "row", then every key.
 */
MUST_CHECK struct error *csv_write(FILE *stream, const struct table *table, const char *only);

/* A flat table in parts. */
void csv_write_rows(FILE *stream, const struct table *table, bool with_header);

void html_write(FILE *stream, const struct table *table, const char *title);
