#include "analyze/passes/listing.h"

#include "analyze/passes/cells.h"

enum {
	/* Narrow, since deep code must fit beside the costs. */
	TAB_WIDTH = 4,
	FIELDS_SHOWN = 1,
};

struct cell cell_accesses_cost(const struct analysis *analysis, const annotated_accesses *accesses)
{
	double cost = 0;
	uint64_t samples = 0;
	vector_for_each(access, accesses) {
		cost += (*access)->tally.cost;
		samples += (*access)->tally.samples;
	}
	return cell_if(cost > 0 || (samples && !analysis->totals.has_levels),
	               cell_cost(analysis, cost));
}

#define ACCESS_COLUMNS COLUMN("cost_percent", "cost", COLUMN_SPARSE), COLUMN("samples")

/* Adds a row, whose first cells are those of ACCESS_COLUMNS. HERE is empty for a row of context. */
static void row_add(struct table *table, const struct analysis *analysis,
                    const annotated_accesses *here, struct cell place, const char *text)
{
	uint64_t samples = 0;
	uint8_t op = OP_UNKNOWN;
	CLEANUP(string_list_free) string_list fields = {0};
	vector_for_each(access, here) {
		samples += (*access)->tally.samples;
		op |= (*access)->op;
		vector_for_each(field, &(*access)->fields)
			name_set_add(&fields, *field);
	}
	enum tone tone = here->count ? TONE_STRONG : TONE_PLAIN;
	table_add(table, cell_toned(tone, cell_accesses_cost(analysis, here)),
	          cell_if(here->count, cell_count(samples)), cell_toned(TONE_FAINT, place),
	          cell_toned(tone, cell_text(text)), cell_text(op_names[op]),
	          cell_if(here->count, cell_texts(fields.items, fields.count)));
	/* A source line names its field itself. */
	if (here->count && table_find(table, "field") < table->column_count)
		table_set(table, table->row_count - 1, "field",
		          cell_take_text(names_in_words(&fields, FIELDS_SHOWN, "")));
}

static void gap_add(struct table *table, const char *key)
{
	table_add_cells(table, NULL, 0);
	table_set(table, table->row_count - 1, key, cell_toned(TONE_FAINT, cell_text("...")));
}

static char *tabs_expand(const char *text)
{
	char *expanded = memory_zeroed(TAB_WIDTH * strlen(text) + 1, 1), *end = expanded;
	for (; *text; text++) {
		if (*text == '\t')
			end += sprintf(end, "%*s", TAB_WIDTH - (int)((end - expanded) % TAB_WIDTH),
			               "");
		else
			*end++ = *text;
	}
	while (end > expanded && end[-1] == ' ')
		*--end = '\0';
	return expanded;
}

static int source_line_compare(const void *left, const void *right)
{
	const struct source_line *first = left, *second = right;
	return COMPARE(first->number, second->number);
}

static const struct column source_columns[] = {
	ACCESS_COLUMNS,
	COLUMN("line"),
	COLUMN("text", "source", COLUMN_SHRINK),
	COLUMN("op", NULL, COLUMN_DATA),
	COLUMN("fields", NULL, COLUMN_DATA),
};

struct table *source_listing(const struct analysis *analysis, const annotated_accesses *accesses)
{
	AUTO_VECTOR VECTOR(struct source_line) lines = {0};
	vector_for_each(access, accesses)
		vector_for_each(line, &(*access)->excerpt.source)
			vector_push(&lines, *line);
	vector_sort(&lines, source_line_compare);
	struct table *table = table_new(source_columns);
	table->is_listing = true;
	vector_for_each(line, &lines) {
		if (line > lines.items && line->number == line[-1].number)
			continue;
		if (line > lines.items && line->number != line[-1].number + 1)
			gap_add(table, "text");
		AUTO_VECTOR annotated_accesses here = {0};
		vector_for_each(access, accesses)
			if ((*access)->excerpt.line == line->number)
				vector_push(&here, *access);
		AUTO_FREE char *text = tabs_expand(line->text);
		row_add(table, analysis, &here, cell_integer(line->number), text);
	}
	return table;
}

static int instruction_compare(const void *left, const void *right)
{
	const struct listed_instruction *first = left, *second = right;
	return COMPARE(first->address, second->address);
}

static const struct column instruction_columns[] = {
	ACCESS_COLUMNS,
	COLUMN("address", NULL, COLUMN_SPARSE),
	COLUMN("instruction"),
	COLUMN("op", NULL, COLUMN_DETAIL),
	COLUMN("fields", NULL, COLUMN_DATA),
	COLUMN("field", NULL, COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("location", "source", COLUMN_SPARSE | COLUMN_OPTIONAL),
};

/* An access with no listing, under the address that it ran at. */
static void lone_access_add(struct table *table, const struct analysis *analysis,
                            const struct annotated_access *access)
{
	const struct recorded_code *code = recording_code(&analysis->recording, access->code);
	AUTO_VECTOR annotated_accesses here = {0};
	vector_push(&here, access);
	row_add(table, analysis, &here, cell_address(code->ip), code->instruction);
	table_set(table, table->row_count - 1, "location", cell_location(analysis, access->code));
}

struct table *instruction_listing(const struct analysis *analysis,
                                  const annotated_accesses *accesses)
{
	AUTO_VECTOR instruction_list all = {0};
	vector_for_each(access, accesses)
		vector_for_each(instruction, &(*access)->excerpt.instructions)
			vector_push(&all, *instruction);
	vector_sort(&all, instruction_compare);
	struct table *table = table_new(instruction_columns);
	table->is_listing = true;
	vector_for_each(each, &all) {
		if (each > all.items && each->address == each[-1].address)
			continue;
		if (each > all.items && each->address != each[-1].address + each[-1].size)
			gap_add(table, "instruction");
		AUTO_VECTOR annotated_accesses here = {0};
		vector_for_each(access, accesses)
			if ((*access)->excerpt.instructions.count &&
			    (*access)->excerpt.address == each->address)
				vector_push(&here, *access);
		row_add(table, analysis, &here, cell_address(each->address), each->text);
		if (!analysis->options.no_source)
			table_set(table, table->row_count - 1, "location",
			          cell_toned(TONE_FAINT, cell_text(each->location)));
	}
	vector_for_each(access, accesses)
		if (!(*access)->excerpt.instructions.count)
			lone_access_add(table, analysis, *access);
	return table;
}
