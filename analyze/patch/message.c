/* The text above a patch: what was measured, what changes, and what a reviewer should check. */

#include "analyze/advice/advice.h"
#include "analyze/findings/paths.h"
#include "analyze/passes/cells.h"
#include "analyze/patch/patch.h"
#include "c2cdb/text.h"

enum {
	SUBJECT_NAME_LIMIT = 2,
	FIELD_ROW_LIMIT = 40,
};

static const struct column field_columns[] = {
	COLUMN("field", NULL, COLUMN_SHRINK),
	COLUMN("writers", "written by", COLUMN_SHRINK),
	COLUMN("readers", "read by", COLUMN_SHRINK),
	COLUMN("function", "written in", COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
};

static struct cell cell_function(const struct analysis *analysis, uint32_t code)
{
	return cell_if(code, cell_text(recording_code(&analysis->recording, code)->name));
}

static struct table *fields_table(const struct remedy *remedy, const struct change *change)
{
	const struct analysis *analysis = remedy->analysis;
	struct table *table = table_new(field_columns);
	vector_for_each(placed, &change->arrangement.members) {
		const struct member_usage *usage = &change->usage.members[placed->index];
		if (usage->reads || usage->writes)
			table_add(table,
			          cell_text(member_label(
					  &change->type->members.items[placed->index])),
			          cell_thread_names(analysis, &usage->writers),
			          cell_thread_names(analysis, &usage->readers),
			          cell_function(analysis, usage->writer_code),
			          cell_cost(analysis, usage->cost));
	}
	vector_for_each(field, &change->fields) {
		const struct field_usage *usage = field->usage;
		const char *path = usage->member ? usage->member->path : NULL;
		if (change->kind != CHANGE_STRUCT)
			table_add(table,
			          path ? cell_take_text(path_shortened(path))
			               : cell_format("offset %u", usage->offset),
			          cell_thread_names(analysis, &usage->writes.threads),
			          cell_thread_names(analysis, &usage->reads.threads),
			          cell_function(analysis, usage->writes.busiest
			                                          ? usage->writes.busiest->code
			                                          : 0),
			          cell_cost(analysis, usage->reads.cost + usage->writes.cost));
	}
	table_truncate(table, FIELD_ROW_LIMIT);
	return table;
}

static char *subject_line(const struct remedy *remedy)
{
	CLEANUP(string_list_free) string_list names = {0};
	vector_for_each(change, &remedy->changes) {
		AUTO_FREE char *label = change->type ? change_type_label(change)
		                                     : string_copy(change->array.pattern);
		name_set_add(&names, label);
		vector_for_each(field, &change->fields)
			name_set_add(&names,
			             label ? NULL : layout_object_label(field_object(*field)));
	}
	AUTO_FREE char *words = names_in_words(&names, SUBJECT_NAME_LIMIT, "");
	return string_format("End false sharing in %s", words);
}

static char *cost_sentence(const struct analysis *analysis, const struct finding *const *findings,
                           size_t count)
{
	double cost = 0, going = 0;
	for (size_t i = 0; i < count; i++) {
		cost += findings[i]->cost_percent;
		going += findings[i]->cost_percent * findings[i]->summary.false_share;
	}
	AUTO_FREE char *command = command_shorten(&analysis->recording);
	char *text = string_format("In a recording%s%s, threads that use different data contended "
	                           "for the same %u-byte cachelines.",
	                           *command ? " of " : "", command, analysis->line_size);
	if (!isnan(cost))
		string_append(&text,
		              " c2cdb estimates the cost at %.1f%% of %s, of which %.1f%% should "
		              "go and %.1f%% stay.",
		              cost, analysis_cost_words(analysis), going, cost - going);
	return text;
}

static char *cautions(const struct patch *patch)
{
	const struct remedy *remedy = &patch->remedy;
	bool reorders = false, resizes = false, has_globals = false;
	vector_for_each(change, &remedy->changes) {
		reorders |= change->arrangement.is_reordered;
		resizes |= change->kind == CHANGE_STRUCT || change->kind == CHANGE_ELEMENTS;
		has_globals |= change->kind == CHANGE_GLOBALS;
	}
	char *text = NULL;
	vector_for_each(restriction, &patch->restrictions)
		string_append(&text,
		              restriction->kind == RESTRICT_ORDER
		                      ? "Grouping its members would make %s smaller, but see %s. "
		                      : "Padding takes the place of alignment in %s; see %s. ",
		              restriction->type->name, restriction->reason);
	if (reorders)
		string_append(&text, "A new order of members affects positional initializers, "
		                     "constructors and the ABI. ");
	else if (resizes)
		string_append(&text, "The order of members stays, but the new size and offsets "
		                     "change the ABI. ");
	if (resizes)
		string_append(&text, "Rebuild all code that uses the type, and check any that "
		                     "stores or sends its bytes. ");
	if (has_globals)
		string_append(&text,
		              "The linker may put another variable in the rest of each line. ");
	if (remedy->idiom->language == LANGUAGE_GO)
		string_append(&text, "Run gofmt to line the fields up. ");
	string_append(&text, "Record again, and compare with c2cdb diff.");
	return text;
}

static void paragraph_put(struct table *message, char *text)
{
	AUTO_FREE char *key = string_format("paragraph%zu", message->column_count);
	struct table *paragraph = table_new_record();
	table_put(paragraph, "text", "", COLUMN_PARAGRAPH, cell_take_text(text));
	table_put(message, key, "", 0, cell_table(paragraph));
}

struct table *patch_message(const struct patch *patch, const struct finding *const *findings,
                            size_t count)
{
	const struct remedy *remedy = &patch->remedy;
	struct table *message = table_new_record();
	paragraph_put(message, subject_line(remedy));
	paragraph_put(message, cost_sentence(remedy->analysis, findings, count));
	vector_for_each(change, &remedy->changes) {
		paragraph_put(message, change_in_words(remedy, change));
		AUTO_FREE char *key = string_format("fields%zu", message->column_count);
		table_put(message, key, "", 0, cell_table(fields_table(remedy, change)));
	}
	paragraph_put(message, cautions(patch));
	return message;
}
