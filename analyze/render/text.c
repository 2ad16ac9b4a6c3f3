/* A document as text: sections, headlines, paragraphs and labelled values. */
#include "c2cdb/text.h"
#include "analyze/render/printer.h"
#include "analyze/table/display.h"

enum {
	SECTION_INDENT = 2,
	BLOCK_INDENT = 3,
	PAIR_GAP = 4
};

/* What was printed last decides whether a blank line comes next. */
enum part {
	PART_NONE,
	PART_PROSE,
	PART_ABSENCE,
	PART_TABLE
};

struct block {
	struct printer printer;
	const struct table *table;
	size_t row;
	bool spaced; /* with blank lines between its parts */
	enum part last;
};

struct pair {
	char *label, *value;
	const struct cell *cell;
};

typedef VECTOR(struct pair) pair_list;

static void table_write(struct printer printer, const struct table *table);

static void block_separate(struct block *block, enum part next)
{
	if (block->spaced && block->last != PART_NONE &&
	    (next == PART_TABLE || next != block->last))
		putc('\n', block->printer.stream);
	block->last = next;
}

/* Returns the indent of what comes under the headline. */
static size_t headline_write(struct block *block)
{
	struct printer printer = block->printer;
	const struct table *table = block->table;
	AUTO_FREE char *number = table->numbered ? string_format("%zu. ", block->row + 1) : NULL;
	struct printer under = printer;
	under.indent += number ? strlen(number) : BLOCK_INDENT;
	size_t used = 0;
	for (size_t i = 0; i < table->column_count; i++) {
		const struct cell *cell = table_cell(table, block->row, i);
		if (!(table->columns[i].flags & COLUMN_HEADLINE) || cell_is_empty(cell) ||
		    !column_is_shown(table, i, printer.detailed))
			continue;
		AUTO_FREE char *part = cell_display(cell, &table->columns[i]);
		if (!used && number) {
			AUTO_FREE char *bare = text_abridge(part, printer_room(under));
			fprintf(printer.stream, "%*s", (int)under.indent, number);
			printer_span(printer, cell->tone, bare);
			used = under.indent + text_width(bare);
		} else {
			printer_flow(used ? under : printer, cell->tone, part, &used);
		}
	}
	if (!used)
		return printer.indent;
	putc('\n', printer.stream);
	block->last = PART_PROSE;
	return table->is_record ? printer.indent : under.indent;
}

static void paragraph_write(struct block *block, const struct column *column,
                            const struct cell *cell)
{
	AUTO_FREE char *text = cell_display(cell, column);
	if (column->heading && *column->heading) {
		AUTO_FREE char *body = TAKE(text);
		text = column_heading(column);
		string_append(&text, ": %s", body);
	}
	block_separate(block, PART_PROSE);
	printer_paragraph(block->printer, cell->tone, text);
}

static void paragraphs_write(struct block *block, const struct column *column,
                             const struct cell *cell)
{
	if (cell->type != CELL_TEXTS && !cell_is_empty(cell))
		paragraph_write(block, column, cell);
	for (size_t i = 0; cell->type == CELL_TEXTS && i < cell->length; i++)
		paragraph_write(block, column,
		                &(struct cell){CELL_TEXT, cell->tone, .text = cell->texts[i]});
}

static void absence_write(struct block *block, const char *title, const char *reason)
{
	AUTO_FREE char *because = text_printable(reason);
	AUTO_FREE char *line = string_format("%s%s%s", title, *title ? ": " : "", because);
	block_separate(block, PART_ABSENCE);
	printer_paragraph(block->printer, TONE_FAINT, line);
}

static void section_write(struct block *block, const struct column *column,
                          const struct table *table)
{
	AUTO_FREE char *title = column_title(column);
	if (!table->row_count) {
		if (table->absence || (*title && block->spaced))
			absence_write(block, title, table->absence ? table->absence : "none");
		return;
	}
	struct printer printer = block->printer;
	block_separate(block, PART_TABLE);
	printer_paragraph(printer, TONE_STRONG, title);
	printer.indent += *title ? SECTION_INDENT : 0;
	table_write(printer, table);
}

/* As many labelled values on a line as fit, to be read downwards. */
static void pairs_write(struct printer printer, const pair_list *pairs)
{
	size_t room = printer_room(printer), labels = 0, values = 0;
	vector_for_each(pair, pairs) {
		labels = MAXIMUM(labels, text_width(pair->label));
		values = MAXIMUM(values, text_width(pair->value));
	}
	if (!printer.unabridged) {
		labels = MINIMUM(labels, room / 2);
		values = MINIMUM(values, room - labels - 2);
	}
	size_t across = MAXIMUM((room + PAIR_GAP) / (labels + 2 + values + PAIR_GAP), 1);
	size_t lines = (pairs->count + across - 1) / across;
	for (size_t line = 0; line < lines; line++) {
		size_t owed = printer.indent;
		for (size_t i = line; i < pairs->count; i += lines) {
			const struct pair *pair = &pairs->items[i];
			AUTO_FREE char *label = text_abridge(pair->label, labels);
			AUTO_FREE char *value = text_abridge(pair->value, values);
			size_t slack = values - text_width(value);
			size_t before = across > 1 ? slack : 0;
			printer_pad(printer, owed);
			printer_span(printer, TONE_FAINT, label);
			printer_pad(printer, labels - text_width(label) + 2 + before);
			printer_span(printer, pair->cell->tone, value);
			owed = slack - before + PAIR_GAP;
		}
		putc('\n', printer.stream);
	}
}

static void pairs_flush(struct block *block, pair_list *pairs)
{
	if (pairs->count) {
		block_separate(block, PART_TABLE);
		pairs_write(block->printer, pairs);
	}
	vector_for_each(pair, pairs) {
		free(pair->label);
		free(pair->value);
	}
	vector_free(pairs);
}

static void block_write(struct block *block)
{
	const struct table *table = block->table;
	block->printer.indent = headline_write(block);
	pair_list pairs = {0};
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		const struct cell *cell = table_cell(table, block->row, i);
		if (column->flags & COLUMN_HEADLINE ||
		    (column->flags & COLUMN_SPARSE && cell_is_empty(cell)) ||
		    !column_is_shown(table, i, block->printer.detailed))
			continue;
		if (cell->type == CELL_TABLE) {
			pairs_flush(block, &pairs);
			section_write(block, column, cell->table);
		} else if (column->flags & COLUMN_PARAGRAPH) {
			pairs_flush(block, &pairs);
			paragraphs_write(block, column, cell);
		} else if (cell->type != CELL_NULL || !column_is_nested(table, i)) {
			vector_push(&pairs,
			            {column_heading(column), cell_display(cell, column), cell});
		}
	}
	pairs_flush(block, &pairs);
}

static void table_write(struct printer printer, const struct table *table)
{
	if (table->caption) {
		AUTO_FREE char *caption = text_printable(table->caption);
		printer_paragraph(printer, TONE_FAINT, caption);
	}
	if (!table_has_blocks(table)) {
		chart_write(printer, table);
		return;
	}
	for (size_t row = 0; row < table->row_count; row++) {
		fputs(row ? "\n" : "", printer.stream);
		block_write(&(struct block){printer, table, row, .spaced = table->is_record});
	}
}

void text_write(struct printer printer, const struct table *table)
{
	if (table->absence)
		absence_write(&(struct block){.printer = printer}, "", table->absence);
	else
		table_write(printer, table);
}

void text_write_row(struct printer printer, const struct table *table, size_t row)
{
	block_write(&(struct block){printer, table, row, .spaced = true});
}
