#include "analyze/passes/annotate.h"

#include "analyze/findings/paths.h"
#include "analyze/passes/cells.h"
#include "analyze/passes/listing.h"
#include "analyze/table/display.h"

enum {
	USUAL_FINDINGS = 5,
	/* Of a finding, unless all are asked for. With their context that is a few screens. */
	ACCESS_LIMIT = 12,
	/* Likewise. Each is read in full, and the others repeat the code of the costliest. */
	LINE_LIMIT = 16,
};

/* The accesses to some lines. Processes that run one binary have each instruction in common. */
struct annotation {
	struct analysis *analysis;
	struct dictionary places; /* an object, an offset in it, and the name of a lock's caller */
	VECTOR(struct annotated_access) accesses;
	size_t shown; /* after annotation_choose, the first ones */
};

static void annotation_free(struct annotation *annotation)
{
	dictionary_free(&annotation->places);
	vector_for_each(access, &annotation->accesses) {
		string_list_free(&access->fields);
		excerpt_free(&access->excerpt);
	}
	vector_free(&annotation->accesses);
}

static bool analysis_shows_all(const struct analysis *analysis)
{
	return analysis->options.top == SIZE_MAX;
}

static void annotation_add(struct annotation *annotation, const struct line *line)
{
	vector_for_each(group, &line->detail->groups) {
		const struct recorded_code *code =
			recording_code(&annotation->analysis->recording, group->code);
		uint64_t key[] = {code->object_number, code->object_offset, code->name_number};
		uint32_t number = dictionary_number(&annotation->places, key, sizeof(key), NULL);
		bool is_new = number >= annotation->accesses.count;
		vector_extend(&annotation->accesses, number + (size_t)1);
		struct annotated_access *access = &annotation->accesses.items[number];
		if (is_new)
			access->code = group->code;
		access->op |= group->op;
		access->tally.samples += group->tally.samples;
		access->tally.contended += group->tally.contended;
		access->tally.cost += group->tally.cost;
		const struct layout_member *member =
			layout_member_at(&line->detail->layout, group->offset);
		AUTO_FREE char *field = member && member->pattern
		                                ? path_shortened(member->pattern)
		                                : string_format("offset %u", group->offset);
		name_set_add(&access->fields, field);
	}
}

static int access_compare(const void *left, const void *right)
{
	const struct annotated_access *first = left, *second = right;
	int order = tally_compare(&first->tally, &second->tally);
	return order ? order : COMPARE(first->code, second->code);
}

/* Writes are cheap but cause the rest, so they get half of the places if they need them. */
static struct error *annotation_choose(struct annotation *annotation)
{
	struct annotated_access *accesses = annotation->accesses.items;
	size_t count = annotation->accesses.count, writes = 0;
	vector_sort(&annotation->accesses, access_compare);
	size_t shown =
		analysis_shows_all(annotation->analysis) ? count : MINIMUM(count, ACCESS_LIMIT);
	for (size_t i = 0; i < shown; i++)
		writes += (accesses[i].op & OP_STORE) != 0;
	for (size_t next = shown, last = shown; next < count && 2 * writes < shown; next++) {
		if (!(accesses[next].op & OP_STORE))
			continue;
		while (accesses[--last].op & OP_STORE)
			continue;
		struct annotated_access read = accesses[last];
		accesses[last] = accesses[next];
		accesses[next] = read;
		writes++;
	}
	annotation->shown = shown;
	for (size_t i = 0; i < shown; i++)
		TRY(stored_excerpt_load(annotation->analysis->db, accesses[i].code,
		                        &accesses[i].excerpt));
	return NULL;
}

static char *source_note(const struct excerpt *excerpt)
{
	if (!excerpt->path)
		return string_copy("No source lines are known for this code; build it with -g.");
	switch (excerpt->state) {
	case SOURCE_STATE_READ:
		return NULL;
	case SOURCE_STATE_CHANGED:
		return string_format(
			"%s has changed since the build, so these may not be the lines "
			"that ran. Build and record again.",
			excerpt->path);
	case SOURCE_STATE_REFUSED:
		return string_format(
			"%s was not read, as it and the binary belong to different users.",
			excerpt->path);
	default:
		return string_format("The source is missing: %s was not found at import.",
		                     excerpt->path);
	}
}

static struct cell cell_notes(const struct analysis *analysis, const struct excerpt *excerpt)
{
	CLEANUP(string_list_free) string_list notes = {0};
	char *source =
		excerpt->is_kept && !analysis->options.no_source ? source_note(excerpt) : NULL;
	if (!excerpt->is_kept)
		vector_push(&notes,
		            string_copy("No code was kept here. Import keeps it for the busiest "
		                        "accesses to shared lines; earlier releases kept none."));
	else if (!excerpt->instructions.count && !excerpt->path)
		vector_push(&notes,
		            string_copy("Neither instructions nor source lines could be read for "
		                        "this code at import."));
	else if (source)
		vector_push(&notes, TAKE(source));
	if (excerpt->path && !excerpt->instructions.count)
		vector_push(&notes, string_copy("Only x86-64 functions can be disassembled."));
	free(source);
	return cell_toned(TONE_WARNING, cell_texts(notes.items, notes.count));
}

static const struct column columns[] = {
	COLUMN("finding", NULL, COLUMN_DATA),
	COLUMN("of", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("function", NULL, COLUMN_HEADLINE),
	COLUMN("file", NULL, COLUMN_DATA),
	COLUMN("file_name", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("source_state", NULL, COLUMN_DATA),
	COLUMN("cost_percent", NULL, COLUMN_DATA),
	COLUMN("weight", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("notes", "", COLUMN_PARAGRAPH),
	COLUMN("source", "", COLUMN_SPARSE),
	COLUMN("instructions", ""),
};

/* FINDING counts from 1, and is 0 for a line by itself. */
static void function_add(struct table *table, const struct analysis *analysis, size_t finding,
                         const annotated_accesses *accesses)
{
	static const char *const states[SOURCE_STATE_COUNT] = {"missing", "read", "changed",
	                                                       "refused"};
	const struct excerpt *excerpt = &accesses->items[0]->excerpt;
	const char *path = analysis->options.no_source ? NULL : excerpt->path;
	struct cell cost = cell_accesses_cost(analysis, accesses);
	AUTO_FREE char *percent = cell_display(&cost, &(struct column){0});
	table_add(table, cell_if(finding, cell_integer(finding)),
	          cell_if(finding, cell_format("Finding %zu", finding)),
	          cell_toned(TONE_STRONG, cell_text(recording_code(&analysis->recording,
	                                                           accesses->items[0]->code)
	                                                    ->name)),
	          cell_text(path), cell_if(path, cell_text(basename(path))),
	          cell_if(path, cell_text(states[excerpt->state])), cost,
	          cell_if(cost.type != CELL_NULL,
	                  cell_format("%s of %s", percent, analysis_cost_words(analysis))),
	          cell_notes(analysis, excerpt),
	          cell_if(path, cell_table(source_listing(analysis, accesses))),
	          cell_table(instruction_listing(analysis, accesses)));
}

static bool accesses_share_block(const struct recording *recording,
                                 const struct annotated_access *first,
                                 const struct annotated_access *second)
{
	const struct recorded_code *a = recording_code(recording, first->code);
	const struct recorded_code *b = recording_code(recording, second->code);
	return a->name_number == b->name_number && a->object_number == b->object_number &&
	       first->excerpt.file == second->excerpt.file &&
	       first->excerpt.is_kept == second->excerpt.is_kept;
}

/* A block for each function, that of the costliest access first. */
static struct error *annotation_list(struct annotation *annotation, size_t finding,
                                     struct table *table)
{
	TRY(annotation_choose(annotation));
	const struct annotated_access *accesses = annotation->accesses.items;
	AUTO_FREE bool *listed = memory_zeroed(annotation->shown, sizeof(*listed));
	for (size_t first = 0; first < annotation->shown; first++) {
		if (listed[first])
			continue;
		AUTO_VECTOR annotated_accesses own = {0};
		for (size_t i = first; i < annotation->shown; i++) {
			if (!accesses_share_block(&annotation->analysis->recording,
			                          &accesses[first], &accesses[i]))
				continue;
			listed[i] = true;
			vector_push(&own, &accesses[i]);
		}
		function_add(table, annotation->analysis, finding, &own);
	}
	return NULL;
}

/* Says in the caption what part of NAME the table has, unless that is all of it. */
static void omission_note(struct table *table, const char *name, size_t shown, size_t total,
                          const char *what)
{
	if (shown < total)
		string_append(&table->caption, "%s%s: the main %zu of %zu %s.",
		              table->caption ? " " : "", name, shown, total, what);
}

static struct error *finding_annotate(struct analysis *analysis, size_t index, struct table *table)
{
	const struct finding *finding = &analysis->findings.items[index];
	CLEANUP(annotation_free) struct annotation annotation = {.analysis = analysis};
	size_t total = finding->lines.count;
	size_t lines = analysis_shows_all(analysis) ? total : MINIMUM(total, LINE_LIMIT);
	for (size_t i = 0; i < lines; i++) {
		TRY(analysis_line_detail(analysis, finding->lines.items[i]));
		annotation_add(&annotation, finding->lines.items[i]);
	}
	TRY(annotation_list(&annotation, index + 1, table));
	AUTO_FREE char *name = string_format("Finding %zu", index + 1);
	omission_note(table, name, lines, total, "cachelines, so its costs here are lower");
	omission_note(table, name, annotation.shown, annotation.accesses.count, "instructions");
	return NULL;
}

static const char *annotate_obstacle(const struct analysis *analysis)
{
	return analysis->findings.count ? NULL : "there is no finding.";
}

static struct error *annotate_run(struct analysis *analysis, struct table **table)
{
	AUTO_TABLE struct table *blocks = table_new(columns);
	size_t shown = analysis_top(analysis, analysis->findings.count, USUAL_FINDINGS);
	omission_note(blocks, "Findings", shown, analysis->findings.count, "are here");
	for (size_t i = 0; i < shown; i++)
		TRY(finding_annotate(analysis, i, blocks));
	if (blocks->caption)
		string_append(&blocks->caption, " Text and JSON have all with --top 0.");
	*table = TAKE(blocks);
	return NULL;
}

const struct pass annotate_pass = {"annotate", "Source and instructions", annotate_obstacle,
                                   .run = annotate_run};

static struct error *line_annotate_run(struct analysis *analysis, const struct line *line,
                                       struct table **table)
{
	AUTO_TABLE struct table *blocks = table_new(columns);
	CLEANUP(annotation_free) struct annotation annotation = {.analysis = analysis};
	annotation_add(&annotation, line);
	TRY(annotation_list(&annotation, 0, blocks));
	omission_note(blocks, "This line", annotation.shown, annotation.accesses.count,
	              "instructions");
	*table = TAKE(blocks);
	return NULL;
}

const struct pass line_annotate_pass = {"annotate", "Source and instructions",
                                        .run_line = line_annotate_run};
