/* Prints any table, in any format. */
#pragma once

#include "analyze/table/table.h"
#include "c2cdb/error.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML
};

enum {
	TEXT_WIDTH = 100
};

struct render_options {
	enum format format;
	bool unabridged;   /* text cuts and drops nothing, however wide it gets */
	unsigned width;    /* of text; 0 for 100 columns */
	const char *title; /* of an HTML page */
	/* The key of the table that CSV prints as plain rows; NULL: see csv_write. */
	const char *csv_table;
	FILE *stream; /* NULL: standard output, with colour and a pager if that is a terminal */
};

/* Parses --format's argument; formats after LAST are refused. */
MUST_CHECK struct error *format_parse(const char *text, enum format last, enum format *format);

/* A reader that goes away early is no error; any other failed write is. */
MUST_CHECK struct error *render(const struct table *table, const struct render_options *options);

/* Adds the next row to TABLE, or none at the end. */
typedef struct error *row_source(void *context, struct table *table);

/* Prints a flat table of any length in bounded memory, unabridged, as text, JSON or CSV. */
MUST_CHECK struct error *render_rows(struct table *table, row_source *next, void *context,
                                     const struct render_options *options);
