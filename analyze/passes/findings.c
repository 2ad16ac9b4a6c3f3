/* The problems worth acting on: what each is, who touches which field, and what to change. */
#include "analyze/advice/advice.h"
#include "analyze/findings/finding_id.h"
#include "analyze/findings/paths.h"
#include "analyze/passes/cells.h"
#include "analyze/passes/finding_nodes.h"
#include "analyze/passes/roles.h"
#include "analyze/passes/titles.h"

static const struct column use_columns[] = {
	COLUMN("offset"),
	COLUMN("size", NULL, COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("field", NULL, COLUMN_DATA),
	COLUMN("short_field", "field", COLUMN_DISPLAY | COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("op"),
	COLUMN("threads", NULL, COLUMN_DISPLAY | COLUMN_SHRINK),
	COLUMN("tids", NULL, COLUMN_DATA),
	COLUMN("samples", NULL, COLUMN_DETAIL),
	COLUMN("transfers", "HITM+peer", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
	COLUMN("function"),
	COLUMN("source", NULL, COLUMN_DISPLAY | COLUMN_SPARSE),
	COLUMN("location", NULL, COLUMN_DATA),
};

static void use_add(struct table *uses, const struct analysis *analysis,
                    const struct finding *finding, const struct field_usage *part,
                    const struct field_use *use)
{
	if (!use->busiest)
		return;
	uint32_t code = use->busiest->code, size = MAXIMUM(part->size, use->size);
	const char *path = part->member ? part->member->path : NULL;
	table_add(uses, cell_integer(part->offset), cell_if(size, cell_integer(size)),
	          cell_text(path), cell_if(path, cell_take_text(path_shortened(path))),
	          cell_text(op_names[use->op]), cell_thread_names(analysis, &use->threads),
	          cell_tids(analysis, &use->threads), cell_count(use->samples),
	          cell_level_count(analysis, use->transfers), cell_use_cost(analysis, finding, use),
	          cell_text(recording_code(&analysis->recording, code)->name),
	          cell_short_location(analysis, code), cell_location(analysis, code));
}

static struct table *uses_table(const struct analysis *analysis, const struct finding *finding)
{
	struct table *uses = table_new(use_columns);
	uses->chart = CHART_BYTES;
	uses->chart_suffices = true;
	vector_for_each(part, &finding->parts) {
		CLEANUP(function_use_list_free) function_use_list functions = {0};
		field_usage_by_function(part, &analysis->recording, &functions);
		vector_for_each(function, &functions)
			use_add(uses, analysis, finding, part, &function->writes);
		vector_for_each(function, &functions)
			use_add(uses, analysis, finding, part, &function->reads);
	}
	table_hide_zeroes(uses);
	return uses;
}

static struct cell cell_kind(const struct line_summary *summary)
{
	double percent = 100 * summary->false_share;
	struct cell kind = summary->verdict == VERDICT_MIXED
	                           ? cell_format("MIXED SHARING (%.0f%% false, %.0f%% true)",
	                                         percent, 100 - percent)
	                           : cell_text(summary->verdict == VERDICT_FALSE ? "FALSE SHARING"
	                                                                         : "TRUE SHARING");
	return cell_toned(verdict_tone(summary->verdict), kind);
}

static struct cell cell_weight(const struct analysis *analysis, const struct finding *finding)
{
	if (isnan(finding->cost_percent))
		return cell_text("cost unknown");
	return cell_format("%.*f%% of %s", finding->cost_percent < 10, finding->cost_percent,
	                   analysis_cost_words(analysis));
}

static struct cell cell_trials(const struct analysis *analysis, const struct finding *finding)
{
	if (!recording_is_timer(&analysis->recording) || isnan(finding->cost_percent))
		return cell_null();
	if (!cost_is_discounted(finding->cost_percent, finding->access_percent))
		return cell_text("This is the time at the accesses and in waits for them; no trial "
		                 "measured the saving.");
	return cell_format(
		"These accesses take %.0f%% of CPU time. Brief trials of a thread without "
		"its rivals suggest that a fix saves about %.*f%%.",
		finding->access_percent, finding->cost_percent < 10, finding->cost_percent);
}

static struct cell cell_line_ids(const struct finding *finding)
{
	AUTO_VECTOR VECTOR(uint32_t) ids = {0};
	vector_for_each(line, &finding->lines)
		vector_push(&ids, (*line)->stored.id);
	return cell_integers(ids.items, ids.count);
}

static const struct column columns[] = {
	COLUMN("kind", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("weight", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("verdict", NULL, COLUMN_DATA),
	COLUMN("false_percent", NULL, COLUMN_DATA),
	COLUMN("cost_percent", NULL, COLUMN_DATA),
	COLUMN("access_percent", NULL, COLUMN_DATA),
	COLUMN("evidence", NULL, COLUMN_DATA),
	COLUMN("title", NULL, COLUMN_HEADLINE),
	COLUMN("processes", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("address", NULL, COLUMN_HEADLINE | COLUMN_DETAIL),
	COLUMN("fix", "Fix", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("line_ids", NULL, COLUMN_DATA),
	COLUMN("fields", NULL, COLUMN_DATA),
	COLUMN("sites", NULL, COLUMN_DATA),
	COLUMN("functions", NULL, COLUMN_DATA),
	COLUMN("accesses", "", COLUMN_DETAIL),
	COLUMN("roles", "", COLUMN_DISPLAY),
	COLUMN("trials", "Cost", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("crossing", "NUMA", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("nodes", NULL, COLUMN_DATA),
	COLUMN("advice", NULL, COLUMN_DATA),
	COLUMN("id", NULL, COLUMN_DATA),
	COLUMN("recordings", NULL, COLUMN_DATA),
	COLUMN("tag", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
};

static struct error *findings_run(struct analysis *analysis, struct table **table)
{
	*table = table_new(columns);
	(*table)->numbered = true;
	vector_for_each(finding, &analysis->findings) {
		const struct line_summary *summary = &finding->summary;
		AUTO_FREE char *title = finding_title_words(finding);
		AUTO_FREE char *advice = NULL;
		TRY(advice_make(analysis, finding, &advice));
		struct finding_id id = finding_identify(&analysis->recording, finding);
		table_add(
			*table, cell_kind(summary), cell_weight(analysis, finding),
			cell_verdict(summary->verdict), cell_percent(100 * summary->false_share),
			cell_percent(finding->cost_percent), cell_percent(finding->access_percent),
			cell_text(evidence_names[summary->evidence]),
			cell_toned(TONE_STRONG, cell_term(finding->title, title)),
			cell_sharing_processes(analysis, finding),
			cell_toned(TONE_FAINT,
		                   cell_address(finding->lines.items[0]->stored.address)),
			cell_text(advice), cell_line_ids(finding),
			cell_texts(finding->fields.items, finding->fields.count),
			cell_texts(finding->sites.items, finding->sites.count),
			cell_texts(finding->functions.items, finding->functions.count),
			cell_table(uses_table(analysis, finding)),
			cell_table(roles_table(analysis, finding)), cell_trials(analysis, finding),
			cell_finding_crosses_nodes(analysis, finding),
			cell_finding_nodes(analysis, finding), cell_text(advice),
			cell_text(id.text), cell_count(1),
			cell_toned(TONE_FAINT, cell_format("id %s", id.text)));
	}
	return NULL;
}

const struct pass findings_pass = {"findings", "", .is_default = pass_is_always_default,
                                   .run = findings_run};
