/* A cacheline's bytes in plain characters, with a row for each thread. */
#include <inttypes.h>
#include <math.h>

#include "analyze/render/printer.h"
#include "analyze/table/display.h"
#include "c2cdb/text.h"

enum {
	BYTES_ACROSS = 64,
	MOST_THREADS = 16,
	LABEL_WIDTH = 7, /* fits any thread id */
};

/* Marks what thread TID does to the bytes from START on: r for a read, W for a write. */
static void thread_bytes_mark(const struct table *accesses, int64_t tid, size_t start, char *marks)
{
	for (size_t row = 0; row < accesses->row_count; row++) {
		const struct cell *tids = table_get(accesses, row, "tids");
		const struct cell *op = table_get(accesses, row, "op");
		bool included = false;
		for (size_t i = 0; tids->type == CELL_INTEGERS && i < tids->length; i++)
			included |= tids->integers[i] == tid;
		bool writes = op->type == CELL_TEXT && strcmp(op->text, "load") != 0;
		double offset = cell_number(table_get(accesses, row, "offset")) - (double)start;
		double end = offset + fmax(cell_number(table_get(accesses, row, "size")), 1);
		for (int byte = 0; included && marks[byte]; byte++)
			if (byte >= offset && byte < end && marks[byte] != 'W')
				marks[byte] = writes ? 'W' : 'r';
	}
}

static size_t threads_gather(const struct table *accesses, int64_t tids[MOST_THREADS + 1])
{
	size_t count = 0;
	for (size_t row = 0; row < accesses->row_count; row++) {
		const struct cell *cell = table_get(accesses, row, "tids");
		for (size_t i = 0; cell->type == CELL_INTEGERS && i < cell->length; i++) {
			size_t at = 0;
			while (at < count && tids[at] != cell->integers[i])
				at++;
			if (at == count && count <= MOST_THREADS)
				tids[count++] = cell->integers[i];
		}
	}
	return count;
}

/* Each field's last member at its offset, as far as there is room before the next. */
static void fields_write(struct printer printer, const struct table *accesses, size_t start)
{
	AUTO_FREE char *line = NULL;
	size_t used = 0;
	for (size_t row = 0, next = 0; row < accesses->row_count; row = next) {
		const struct cell *field = table_get(accesses, row, "field");
		double at = cell_number(table_get(accesses, row, "offset")) - (double)start;
		while (next < accesses->row_count &&
		       !cell_compare(field, table_get(accesses, next, "field")))
			next++;
		if (field->type != CELL_TEXT || at < (double)used || at >= BYTES_ACROSS)
			continue;
		double end = cell_number(table_get(accesses, next, "offset")) - (double)start;
		size_t room = (size_t)((end > at ? fmin(end, BYTES_ACROSS) : BYTES_ACROSS) - at);
		const char *dot = strrchr(field->text, '.');
		AUTO_FREE char *name = text_printable(dot ? dot + 1 : field->text);
		name[text_fit(name, room - 1)] = '\0';
		string_append(&line, "%*s|%s", (int)((size_t)at - used), "", name);
		used = (size_t)at + 1 + text_width(name);
	}
	if (line)
		fprintf(printer.stream, "\n%*s %s", (int)printer.indent + LABEL_WIDTH, "field",
		        line);
}

void bytes_write(struct printer printer, const struct table *accesses)
{
	int64_t tids[MOST_THREADS + 1];
	size_t count = threads_gather(accesses, tids);
	for (size_t start = 0; count && start < printer.line_size; start += BYTES_ACROSS) {
		size_t across = MINIMUM(printer.line_size - start, BYTES_ACROSS);
		AUTO_FREE char *ruler =
			string_format("%*s ", (int)printer.indent + LABEL_WIDTH, "byte");
		for (size_t byte = 0; byte < across; byte += 8)
			string_append(&ruler, "%-8zu", start + byte);
		printer_span(printer, TONE_FAINT, ruler);
		fields_write(printer, accesses, start);
		for (size_t i = 0; i < MINIMUM(count, MOST_THREADS); i++) {
			char marks[BYTES_ACROSS + 1] = {0};
			thread_bytes_mark(accesses, tids[i], start, memset(marks, '.', across));
			fprintf(printer.stream, "\n%*" PRId64 " ",
			        (int)printer.indent + LABEL_WIDTH, tids[i]);
			for (const char *mark = marks; *mark; mark++)
				printer_span(printer,
				             *mark == 'W'   ? TONE_BAD
				             : *mark == 'r' ? TONE_GOOD
				                            : TONE_FAINT,
				             (char[]){*mark, '\0'});
		}
		putc('\n', printer.stream);
	}
	if (count)
		printer_paragraph(
			printer, TONE_FAINT,
			count > MOST_THREADS
				? "A row for each of the first threads: W writes, r reads."
				: "A row for each thread: W writes, r reads.");
}
