#include "analyze/render/render.h"

#include "analyze/render/formats.h"
#include "analyze/render/output.h"
#include "analyze/render/printer.h"
#include "c2cdb/command.h"

/* Streamed text aligns this many rows at a time. */
enum {
	BATCH_ROWS = 4096
};

struct error *format_parse(const char *text, enum format last, enum format *format)
{
	static const char *const names[] = {"text", "json", "csv", "html"};
	size_t index = 0;
	TRY(option_choice("--format", text, names, (size_t)last + 1, &index));
	*format = (enum format)index;
	return NULL;
}

static struct printer printer_for(const struct output *output, const struct render_options *options)
{
	static const char *const colours[] = {
		[TONE_PLAIN] = "\033[m",  [TONE_STRONG] = "\033[1m",     [TONE_FAINT] = "\033[2m",
		[TONE_GOOD] = "\033[32m", [TONE_WARNING] = "\033[1;33m", [TONE_BAD] = "\033[1;31m",
	};
	return (struct printer){.stream = output->stream,
	                        .width = options->width ? options->width : TEXT_WIDTH,
	                        .unabridged = options->unabridged,
	                        .tone_codes = output->colour ? colours : NULL};
}

struct error *render(const struct table *table, const struct render_options *options)
{
	struct output output;
	TRY(output_open(&output, options->stream, options->format == FORMAT_TEXT));
	struct error *error = NULL;
	switch (options->format) {
	case FORMAT_TEXT:
		text_write(printer_for(&output, options), table);
		break;
	case FORMAT_JSON:
		json_write(output.stream, table);
		break;
	case FORMAT_CSV:
		error = csv_write(output.stream, table, options->csv_table);
		break;
	case FORMAT_HTML:
		html_write(output.stream, table, options->title ? options->title : "c2cdb");
		break;
	}
	return output_close(&output, error);
}

/* Replaces the table's rows. A batch that is not full is the last. */
static struct error *batch_read(struct table *table, row_source *next, void *context)
{
	table_truncate(table, 0);
	for (size_t asked = 0; asked == table->row_count && asked < BATCH_ROWS; asked++)
		TRY(next(context, table));
	return NULL;
}

static void text_write_batch(struct grid *grid, struct printer printer, const struct table *table,
                             bool with_heading)
{
	grid_lay_out(grid, printer, table);
	if (with_heading)
		grid_write_heading(grid, printer, table);
	for (size_t row = 0; row < table->row_count; row++)
		grid_write_row(grid, printer, table, row);
}

static struct error *batches_write(struct output *output, enum format format, struct table *table,
                                   row_source *next, void *context)
{
	AUTO_GRID struct grid grid = {0};
	size_t rows = 0;
	for (;;) {
		if (format == FORMAT_JSON)
			json_write_rows(output->stream, table, rows);
		else if (format == FORMAT_CSV)
			csv_write_rows(output->stream, table, !rows);
		else
			text_write_batch(
				&grid,
				printer_for(output, &(struct render_options){.unabridged = true}),
				table, !rows);
		rows += table->row_count;
		if (table->row_count < BATCH_ROWS || output->failure)
			break;
		TRY(batch_read(table, next, context));
	}
	if (format == FORMAT_JSON)
		json_write_end(output->stream, rows);
	return NULL;
}

struct error *render_rows(struct table *table, row_source *next, void *context,
                          const struct render_options *options)
{
	TRY(batch_read(table, next, context));
	struct output output;
	TRY(output_open(&output, options->stream, options->format == FORMAT_TEXT));
	return output_close(&output, batches_write(&output, options->format, table, next, context));
}
