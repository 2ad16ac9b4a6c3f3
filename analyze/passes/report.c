/* Puts a report together: the answer first, then the sections that the plan asks for. */

#include "analyze/findings/lower_bound.h"
#include "analyze/passes/cells.h"
#include "analyze/passes/line_details.h"
#include "analyze/table/display.h"
#include "c2cdb/text.h"

enum {
	FORMAT_VERSION = 1,
	FINDINGS_IN_TEXT = 5,
	USES_IN_TEXT = 16,
	LINES_IN_SECTION = 5,
};

static void prose_put(struct table *report, const char *key, enum tone tone, char *text)
{
	table_put(report, key, "", COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_toned(tone, cell_take_text(text)));
}

static char *number_words(uint64_t number)
{
	return cell_display(&cell_count(number), &(struct column){0});
}

static void count_append(char **text, const char *before, uint64_t count, const char *noun)
{
	AUTO_FREE char *number = number_words(count);
	string_append(text, "%s%s %s%s", before, number, noun, text_plural(count));
}

static void machine_append(char **text, const struct recording *recording)
{
	AUTO_MAP struct map tids = {0};
	AUTO_MAP struct map pids = {0};
	vector_for_each(thread, &recording->threads) {
		if (thread->tid >= 0)
			map_entry(&tids, (uint64_t)thread->tid)->value = true;
		if (thread->pid >= 0)
			map_entry(&pids, (uint64_t)thread->pid)->value = true;
	}
	size_t cpus = 0;
	vector_for_each(node, &recording->cpu_nodes)
		cpus += *node != NODE_UNKNOWN;
	count_append(text, ", ", tids.count, "thread");
	if (pids.count > 1) {
		AUTO_FREE char *processes = number_words(pids.count);
		string_append(text, " in %s processes", processes);
	}
	if (cpus)
		count_append(text, ", ", cpus, "CPU");
	if (recording->nodes.count)
		count_append(text, ", ", recording->nodes.count, "node");
}

static char *run_words(const struct recording *recording)
{
	char *text = recording->label ? string_format("[%s] ", recording->label) : NULL;
	AUTO_FREE char *command = command_shorten(recording);
	string_append(&text, "%s%s", command, *command ? ": " : "");
	double seconds = (double)(recording->end_ns - recording->start_ns) / 1e9;
	string_append(&text, "%.*f s", seconds < 0.1 ? 3 : 1, seconds);
	machine_append(&text, recording);
	string_append(&text, ".");
	return text;
}

static char *sampling_words(const struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	static const char *const sources[SOURCE_COUNT] = {
		"No memory source", "Intel PEBS", "AMD IBS", "Arm SPE", "POWER", "Timer source"};
	bool other = recording->rules.source == SOURCE_OTHER;
	char *text = other && recording->events ? string_format("Sampled on %s", recording->events)
	                                        : string_copy(sources[recording->rules.source]);
	if (recording->rate_hz > 0)
		string_append(&text, " at %.0f Hz", recording->rate_hz);
	count_append(&text, ": ", recording->samples, "sample");
	if (other && analysis->totals.watch_hits)
		count_append(&text, " and ", analysis->totals.watch_hits, "watchpoint hit");
	AUTO_FREE char *lost = number_words(recording->lost);
	string_append(&text, ", %s lost", recording->lost ? lost : "none");
	if (recording->ticks_at_access) {
		struct cell share =
			cell_share(recording->ticks_recovered, recording->ticks_at_access);
		AUTO_FREE char *percent = cell_display(&share, &(struct column){0});
		string_append(&text, "; %s of the addresses recovered", percent);
	}
	string_append(&text, ".");
	return text;
}

static char *answer(const struct analysis *analysis)
{
	if (analysis->outcome == OUTCOME_INCONCLUSIVE)
		return string_copy(
			"Inconclusive: this recording cannot tell whether there is contention.");
	if (analysis->outcome == OUTCOME_CLEAN)
		return string_copy("Clean: no cacheline is contended enough to be worth fixing.");
	size_t lines = 0;
	double percent = 0;
	vector_for_each(finding, &analysis->findings) {
		lines += finding->lines.count;
		percent += finding->cost_percent;
	}
	char *text = NULL;
	count_append(&text, "", lines, "contended cacheline");
	if (lines > 1)
		count_append(&text, ", with ", analysis->findings.count, "cause");
	if (isnan(percent))
		string_append(&text, "; too few samples to tell the cost.");
	else
		string_append(&text, "%s %s %.0f%% of %s.", lines > 1 ? ", cost" : " costs",
		              lower_bound_margin(analysis) > 0 ? "at least" : "about", percent,
		              analysis_cost_words(analysis));
	return text;
}

static char *headline(const struct analysis *analysis)
{
	AUTO_FREE char *filter = filter_words(&analysis->options.filter);
	AUTO_FREE char *text = answer(analysis);
	return filter ? string_format("With %s: %s", filter, text) : TAKE(text);
}

/* Takes TEXT. */
static char *coverage_append(char *text, const struct coverage *coverage)
{
	if (!isnan(coverage->examined_percent) && !isnan(coverage->parallel_percent))
		string_append(&text,
		              " %.0f%% of the CPU time was examined, and threads ran side by side "
		              "for %.0f%% of it.",
		              coverage->examined_percent, coverage->parallel_percent);
	return text;
}

static struct cell cell_coverage(const struct coverage *coverage)
{
	struct table *record = table_new_record();
	table_put(record, "examined_percent", NULL, 0, cell_percent(coverage->examined_percent));
	table_put(record, "parallel_percent", NULL, 0, cell_percent(coverage->parallel_percent));
	return cell_table(record);
}

/* What a clean outcome rests on. */
static char *clean_reason(const struct analysis *analysis)
{
	size_t shared = 0;
	double most = 0;
	vector_for_each(line, &analysis->lines) {
		const struct line_summary *summary = &(*line)->stored.summary;
		shared += summary->shared;
		most = fmax(most, summary->shared ? summary->cost : 0);
	}
	char *text = NULL;
	if (!shared) {
		count_append(&text, "In ", analysis->totals.samples, "sample");
		string_append(&text, ", no line was seen to pass between threads.");
		return text;
	}
	count_append(&text, "", shared, "line");
	string_append(&text,
	              " passed between threads, with too little cost or evidence for a finding");
	struct cell cost = cell_cost(analysis, most);
	AUTO_FREE char *percent = cell_display(&cost, &(struct column){0});
	if (cost.type != CELL_NULL)
		string_append(&text, "; %s takes %s of %s", shared > 1 ? "the costliest" : "it",
		              percent, analysis_cost_words(analysis));
	string_append(&text, ".");
	return text;
}

static char *lower_bound_words(const struct analysis *analysis)
{
	return string_format(
		"Costs are a lower bound: another %.0f%% of CPU time is at accesses whose address "
		"could not be recovered. '--section stalls' lists that code.",
		lower_bound_margin(analysis));
}

static struct cell cell_notes(const struct analysis *analysis)
{
	AUTO_VECTOR VECTOR(char *) notes = {0};
	AUTO_FREE char *lower_bound = lower_bound_words(analysis);
	if (lower_bound_margin(analysis) > 0)
		vector_push(&notes, lower_bound);
	vector_for_each(doubt, &analysis->doubts)
		vector_push(&notes, *doubt);
	vector_for_each(caveat, &analysis->caveats)
		vector_push(&notes, *caveat);
	return cell_texts(notes.items, notes.count);
}

static void head_put(struct table *report, const struct analysis *analysis)
{
	static const enum tone tones[OUTCOME_COUNT] = {TONE_GOOD, TONE_BAD, TONE_WARNING};
	const struct recording *recording = &analysis->recording;
	table_put(report, "version", NULL, COLUMN_DATA, cell_integer(FORMAT_VERSION));
	table_put(report, "source", NULL, COLUMN_DATA,
	          cell_text(source_names[recording->rules.source]));
	table_put(report, "label", NULL, COLUMN_DATA, cell_text(recording->label));
	table_put(report, "host", NULL, COLUMN_DATA, cell_text(recording->hostname));
	table_put(report, "command", NULL, COLUMN_DATA, cell_text(recording->command));
	table_put(report, "outcome", NULL, COLUMN_DATA,
	          cell_text(outcome_names[analysis->outcome]));
	table_put(report, "notes", NULL, COLUMN_DATA, cell_notes(analysis));
	table_put(report, "cost_basis", NULL, COLUMN_DATA,
	          cell_text(analysis_cost_basis(analysis)));
	table_put(report, "false_cost_percent", NULL, COLUMN_DATA,
	          cell_percent(analysis_false_percent(analysis)));
	table_put(report, "cost_margin_percent", NULL, COLUMN_DATA,
	          cell_percent(lower_bound_margin(analysis)));
	table_put(report, "coverage", NULL, COLUMN_DATA, cell_coverage(&analysis->coverage));
	table_put(report, "filter", NULL, COLUMN_DATA,
	          cell_take_text(filter_words(&analysis->options.filter)));
	table_put(report, "line_size", NULL, COLUMN_DATA, cell_integer(analysis->line_size));
	table_put(report, "lines_total", NULL, COLUMN_DATA, cell_count(analysis->lines.count));
	prose_put(report, "run", TONE_PLAIN, run_words(recording));
	prose_put(report, "sampling", TONE_PLAIN, sampling_words(analysis));
	prose_put(report, "answer", tones[analysis->outcome], headline(analysis));
	if (analysis->outcome == OUTCOME_CLEAN)
		prose_put(report, "reason", TONE_PLAIN,
		          coverage_append(clean_reason(analysis), &analysis->coverage));
	if (lower_bound_margin(analysis) > 0 && !analysis->doubts.count)
		prose_put(report, "lower_bound", TONE_PLAIN, lower_bound_words(analysis));
	table_put(report, "doubts",
	          analysis->outcome == OUTCOME_INCONCLUSIVE ? "" : "There may be more",
	          COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_texts(analysis->doubts.items, analysis->doubts.count));
}

static const struct column section_columns[] = {
	COLUMN("line", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("line_id", NULL, COLUMN_DATA),
	COLUMN("address", NULL, COLUMN_HEADLINE),
	COLUMN("verdict", NULL, COLUMN_HEADLINE),
	COLUMN("cost_percent", NULL, COLUMN_HEADLINE, " of the cost"),
	COLUMN("object", NULL, COLUMN_HEADLINE),
	COLUMN("rows", ""),
};

/* A line's pass as a section of its own: a block for each of the hottest lines. */
static struct error *line_section_make(struct analysis *analysis, const struct pass *pass,
                                       struct table **table)
{
	AUTO_TABLE struct table *section = table_new(section_columns);
	section->caption = pass->legend ? pass->legend(analysis) : NULL;
	size_t usual = analysis->options.show_all ? SIZE_MAX : LINES_IN_SECTION;
	for (size_t i = 0; i < analysis_top(analysis, analysis->lines.count, usual); i++) {
		struct line *line = analysis->lines.items[i];
		struct table *rows = NULL;
		TRY(pass_run(pass, analysis, line, &rows));
		const struct layout_object *object =
			line_main_object(analysis, line, &line->detail->layout);
		table_add(section, cell_toned(TONE_STRONG, cell_format("Line %u", line->stored.id)),
		          cell_integer(line->stored.id), cell_address(line->stored.address),
		          cell_verdict(line->stored.summary.verdict),
		          cell_cost(analysis, line->stored.summary.cost), cell_object(object),
		          cell_table(rows));
	}
	*table = TAKE(section);
	return NULL;
}

static void findings_abridge(struct table *report, struct table *findings,
                             const struct analysis *analysis)
{
	size_t shown = analysis_top(analysis, findings->row_count, FINDINGS_IN_TEXT);
	size_t hidden = findings->row_count - shown;
	table_truncate(findings, shown);
	for (size_t row = 0; row < shown; row++)
		table_keep_busiest(table_get(findings, row, "roles")->table, "samples",
		                   USES_IN_TEXT);
	if (hidden)
		prose_put(report, "more_findings", TONE_FAINT,
		          string_format("%zu smaller finding%s left out; --top N shows more.",
		                        hidden, hidden > 1 ? "s are" : " is"));
}

static bool report_plan_names(const struct report_plan *plan, const struct pass *pass)
{
	for (size_t i = 0; passes[i]; i++)
		if (passes[i] == pass)
			return plan->sections >> i & 1;
	return false;
}

/* Takes TABLE, if a survey has already made it. */
static struct error *section_put(struct table *report, struct analysis *analysis,
                                 const struct report_plan *plan, const struct pass *pass,
                                 struct table *table)
{
	if (pass->run_line && !pass_obstacle(pass, analysis))
		TRY(line_section_make(analysis, pass, &table));
	else if (pass == &lines_pass)
		TRY(lines_in_depth(analysis, plan->depth, &table));
	else if (!table)
		TRY(pass_run(pass, analysis, NULL, &table));
	/* Nobody needs to be told of an empty table that they did not ask for. */
	bool dropped = !table->row_count && pass->is_default == pass_is_always_default &&
	               !report_plan_names(plan, pass);
	bool hidden = (dropped && plan->depth == LINES_FLAT) ||
	              (pass == &placement_pass && analysis->recording.nodes.count < 2);
	table_put(report, pass->name, pass->title, hidden ? COLUMN_DATA : 0, cell_table(table));
	if (pass == &findings_pass && plan->depth == LINES_FLAT)
		findings_abridge(report, table, analysis);
	return NULL;
}

static void caveats_put(struct table *report, const struct analysis *analysis)
{
	table_put(report, "caveats", "Note", COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_texts(analysis->caveats.items, analysis->caveats.count));
}

static struct error *sections_put(struct table *report, struct analysis *analysis,
                                  const struct report_plan *plan)
{
	const struct pass *chosen[PASS_LIMIT] = {0};
	size_t count = 0;
	for (size_t i = 0; passes[i]; i++)
		if (plan->sections >> i & 1 || (plan->with_defaults && passes[i]->is_default &&
		                                passes[i]->is_default(analysis)))
			chosen[count++] = passes[i];
	struct table *surveyed[PASS_LIMIT] = {0};
	struct error *error = surveys_run(chosen, count, analysis, surveyed);
	/* Notes qualify the findings: they follow those of a text, and precede a page's long ones.
	 */
	size_t before_notes = plan->depth == LINES_FLAT && chosen[0] == &findings_pass;
	for (size_t i = 0; i <= count; i++) {
		if (i == before_notes)
			caveats_put(report, analysis);
		if (error)
			table_free(surveyed[i]);
		else if (i < count)
			error = section_put(report, analysis, plan, chosen[i], surveyed[i]);
	}
	return error;
}

static char *further_reading(const struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	return string_format("More: --section %s%sfunctions%s%s or all; 'c2cdb browse'%s.",
	                     analysis->findings.count ? "types,annotate," : "",
	                     analysis->lines.count ? "offsets,layout," : "",
	                     recording->has_stacks ? ",callchains" : "",
	                     recording->nodes.count > 1 ? ",node_matrix" : "",
	                     analysis_false_percent(analysis) != 0 ? ", 'c2cdb fix'" : "");
}

struct error *report_assemble(struct analysis *analysis, const struct report_plan *plan,
                              struct table **report)
{
	AUTO_TABLE struct table *record = table_new_record();
	head_put(record, analysis);
	TRY(sections_put(record, analysis, plan));
	if (plan->with_defaults && plan->depth == LINES_FLAT && analysis->totals.with_address)
		prose_put(record, "more", TONE_FAINT, further_reading(analysis));
	*report = TAKE(record);
	return NULL;
}
