/* Each struct of a finding as pahole prints it, with its users, and the layout proposed for it. */
#include <inttypes.h>

#include "analyze/advice/advice.h"
#include "analyze/findings/routes.h"
#include "analyze/passes/cells.h"

static const struct column member_columns[] = {
	COLUMN("offset"),
	COLUMN("size"),
	COLUMN("kind", NULL, COLUMN_DATA),
	COLUMN("name", NULL, COLUMN_DATA),
	COLUMN("member", NULL, COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("type", NULL, COLUMN_SHRINK | COLUMN_OPTIONAL),
	COLUMN("group", NULL, COLUMN_SPARSE),
	COLUMN("writers", "written by", COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("readers", "read by", COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("writer_tids", NULL, COLUMN_DATA),
	COLUMN("reader_tids", NULL, COLUMN_DATA),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
};

struct drawing {
	const struct analysis *analysis;
	const struct struct_usage *usage;
	struct table *table;
	uint64_t end;           /* of the rows so far */
	uint64_t next_boundary; /* counted from the struct's start, as pahole does */
};

static void boundary_draw(struct drawing *drawing, uint64_t offset)
{
	if (offset < drawing->next_boundary)
		return;
	uint64_t line_size = drawing->analysis->line_size, line = offset / line_size;
	table_add(drawing->table, cell_integer(line * line_size), cell_null(),
	          cell_text("boundary"), cell_null(),
	          cell_toned(TONE_FAINT, cell_format("--- line %" PRIu64 " ---", line)));
	drawing->next_boundary = (line + 1) * line_size;
}

static void hole_draw(struct drawing *drawing, uint64_t end)
{
	if (end <= drawing->end)
		return;
	boundary_draw(drawing, drawing->end);
	table_add(drawing->table, cell_integer(drawing->end), cell_integer(end - drawing->end),
	          cell_text("hole"), cell_null(), cell_toned(TONE_FAINT, cell_text("(hole)")));
}

static void member_draw(struct drawing *drawing, const struct placed_member *placed)
{
	const struct analysis *analysis = drawing->analysis;
	const struct type_member *member = &drawing->usage->type->members.items[placed->index];
	const struct member_usage *usage = &drawing->usage->members[placed->index];
	hole_draw(drawing, placed->offset);
	boundary_draw(drawing, placed->offset);
	const char *name = member_label(member);
	struct cell group = usage->group == GROUP_READ_MOSTLY ? cell_text("read-mostly")
	                    : usage->group
	                            ? cell_format("written %u", usage->group - GROUP_READ_MOSTLY)
	                            : cell_null();
	table_add(drawing->table, cell_integer(placed->offset), cell_integer(placed->size),
	          cell_text("member"), cell_text(name),
	          cell_toned(placed->is_separated ? TONE_STRONG : TONE_PLAIN,
	                     member->bit_size ? cell_format("%s:%u", name, member->bit_size)
	                                      : cell_text(name)),
	          cell_text(member->type->name), group,
	          cell_toned(TONE_WARNING, cell_thread_names(analysis, &usage->writers)),
	          cell_thread_names(analysis, &usage->readers),
	          cell_tids(analysis, &usage->writers), cell_tids(analysis, &usage->readers),
	          cell_if(usage->cost > 0, cell_cost(analysis, usage->cost)));
	drawing->end = MAXIMUM(drawing->end, placed->offset + placed->size);
}

static int placed_compare(const void *left, const void *right)
{
	const struct placed_member *first = left, *second = right;
	int order = COMPARE(first->offset, second->offset);
	return order ? order : COMPARE(first->index, second->index);
}

/* PROPOSED is NULL for today's layout. */
static struct table *members_table(const struct analysis *analysis,
                                   const struct struct_usage *usage,
                                   const struct arrangement *proposed)
{
	const struct type *type = usage->type;
	AUTO_VECTOR VECTOR(struct placed_member) members = {0};
	for (uint32_t i = 0; i < type->members.count; i++) {
		const struct type_member *member = &type->members.items[i];
		vector_push(&members, proposed ? proposed->members.items[i]
		                               : (struct placed_member){
							 i, member->offset,
							 member->size % SIZE_UNBOUNDED, false, 0});
	}
	vector_sort(&members, placed_compare);
	struct drawing drawing = {analysis, usage, table_new(member_columns), 0, 0};
	drawing.table->is_listing = true;
	vector_for_each(member, &members)
		member_draw(&drawing, member);
	hole_draw(&drawing, proposed ? proposed->shape.size : type->size);
	return drawing.table;
}

static const struct column columns[] = {
	COLUMN("name", NULL, COLUMN_HEADLINE),
	COLUMN("extent", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("declared_at", NULL, COLUMN_HEADLINE),
	COLUMN("finding", NULL, COLUMN_DATA),
	COLUMN("size", NULL, COLUMN_DATA),
	COLUMN("alignment", NULL, COLUMN_DATA),
	COLUMN("library", NULL, COLUMN_DATA),
	COLUMN("members", ""),
	COLUMN("proposal", "Proposal", COLUMN_PARAGRAPH),
	COLUMN("proposed_size", NULL, COLUMN_DATA),
	COLUMN("reordered", NULL, COLUMN_DATA),
	COLUMN("going_percent", NULL, COLUMN_DATA),
	COLUMN("staying_percent", NULL, COLUMN_DATA),
	COLUMN("proposed", ""),
};

/* CHANGE is NULL for a type whose layout is to stay. */
static char *proposal_words(const struct remedy *remedy, const struct finding *finding,
                            const struct type *type, const struct change *change)
{
	if (!change)
		return string_copy(
			type->is_library
				? "None: this type is a library's, and not yours to change."
			: finding->summary.verdict == VERDICT_TRUE
				? "None: the threads need the same bytes, wherever those lie."
				: "None for its own members; the finding says what to change.");
	char *words = change_in_words(remedy, change);
	double going = finding->cost_percent * finding->summary.false_share;
	if (!isnan(going))
		string_append(&words, " About %.1f%% of %s should go, and %.1f%% stay.", going,
		              analysis_cost_words(remedy->analysis), finding->cost_percent - going);
	return words;
}

static void type_add(struct table *table, const struct remedy *remedy,
                     const struct finding *finding, const struct struct_usage *usage,
                     const struct change *change)
{
	const struct analysis *analysis = remedy->analysis;
	const struct type *type = usage->type;
	size_t number = (size_t)(finding - analysis->findings.items) + 1;
	const struct arrangement *proposed = change ? &change->arrangement : NULL;
	bool is_exact = proposed && proposed->is_exact && !remedy->idiom->hides_layout;
	/* Rust picks the order of fields itself. */
	bool has_offsets = is_exact && remedy->idiom->separation != SEPARATE_BY_WRAPPING;
	double going = change ? finding->cost_percent * finding->summary.false_share : 0;
	table_add(table,
	          cell_toned(TONE_STRONG, change ? cell_take_text(change_type_label(change))
	                                         : cell_text(type->name)),
	          cell_format("%" PRIu64 " bytes, finding %zu", type->size, number),
	          cell_take_text(declaration_text(type->declaration)), cell_integer(number),
	          cell_integer(type->size), cell_integer(type->alignment),
	          cell_boolean(type->is_library), cell_table(members_table(analysis, usage, NULL)),
	          cell_take_text(proposal_words(remedy, finding, type, change)),
	          cell_if(is_exact, cell_integer(proposed->shape.size)),
	          cell_if(proposed, cell_boolean(proposed->is_reordered)), cell_percent(going),
	          cell_percent(finding->cost_percent - going),
	          cell_if(has_offsets, cell_table(members_table(analysis, usage, proposed))));
}

static struct error *finding_types_add(struct table *table, struct analysis *analysis,
                                       const struct finding *finding)
{
	CLEANUP(remedy_free) struct remedy remedy = {0};
	TRY(remedy_make(analysis, &finding, 1,
	                (struct remedy_options){.keeps_order = analysis->options.keeps_order},
	                &remedy));
	AUTO_MAP struct map shown = {0};
	vector_for_each(change, &remedy.changes)
		if (change->kind == CHANGE_STRUCT && change->type->size)
			type_add(table, &remedy, finding, &change->usage, change);
	vector_for_each(change, &remedy.changes)
		map_entry(&shown, (uintptr_t)change->type)->value = change->kind == CHANGE_STRUCT;
	vector_for_each(line, &remedy.lines)
		vector_for_each(field, &line->fields) {
			const struct type *type =
				field->member ? route_holder(field->member) : NULL;
			if (!type || !type->size || map_entry(&shown, (uintptr_t)type)->value++)
				continue;
			CLEANUP(struct_usage_free) struct struct_usage usage = {0};
			TRY(struct_usage_find(analysis, &remedy.lines, type, &usage));
			type_add(table, &remedy, finding, &usage, NULL);
		}
	return NULL;
}

static struct error *types_run(struct analysis *analysis, struct table **table)
{
	AUTO_TABLE struct table *types = table_new(columns);
	for (size_t i = 0; i < analysis_top(analysis, analysis->findings.count, USUAL_ROWS); i++)
		TRY(finding_types_add(types, analysis, &analysis->findings.items[i]));
	*table =
		types->row_count
			? TAKE(types)
			: table_absent("no finding lies in a struct that the debug "
	                               "information describes, or an earlier release imported it.");
	return NULL;
}

const struct pass types_pass = {"types", "Structs, and the layouts proposed for them",
                                .run = types_run};
