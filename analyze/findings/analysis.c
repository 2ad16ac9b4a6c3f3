#include "analyze/findings/analysis.h"

static struct error *line_size_choose(const struct analysis_options *options, uint32_t recorded,
                                      uint32_t *line_size)
{
	uint32_t size = options->line_size ? options->line_size : recorded;
	size *= options->double_line ? 2 : 1;
	if (size < recorded || size > PAGE_BYTES || size & (size - 1))
		return error_usage("the line size must be a power of two from the recorded "
		                   "machine's %u to %d, not %u",
		                   recorded, PAGE_BYTES, size);
	*line_size = size;
	return NULL;
}

static struct error *lines_load(struct analysis *analysis)
{
	AUTO_VECTOR stored_lines stored = {0};
	TRY(scanner_survey(analysis->scanner, analysis->options.show_all, &analysis->census,
	                   &stored));
	analysis->line_storage = memory_zeroed(stored.count, sizeof(struct line));
	for (size_t i = 0; i < stored.count; i++) {
		analysis->line_storage[i].stored = stored.items[i];
		vector_push(&analysis->lines, &analysis->line_storage[i]);
	}
	return NULL;
}

static struct error *whole_cost_find(struct analysis *analysis)
{
	analysis->whole_cost = analysis->totals.cost;
	if (!filter_is_set(&analysis->scanner->filter))
		return NULL;
	CLEANUP(census_free) struct census whole = {0};
	TRY(stored_census_load(analysis->db, &whole));
	analysis->whole_cost = totals_sum(&whole).cost;
	return NULL;
}

static double selected_share(const struct analysis *analysis)
{
	return analysis->whole_cost > 0 ? analysis->totals.cost / analysis->whole_cost : 1;
}

struct error *analysis_open(sqlite3 *db, const struct analysis_options *options,
                            struct analysis **analysis)
{
	AUTO_ANALYSIS struct analysis *self = memory_zeroed(1, sizeof(*self));
	self->db = db;
	if (options)
		self->options = *options;
	TRY(recording_load(db, &self->recording));
	TRY(line_size_choose(&self->options, self->recording.rules.recorded_line_size,
	                     &self->line_size));
	TRY(scanner_open(db, &self->recording, self->line_size, &self->options.filter,
	                 &self->scanner));
	TRY(lines_load(self));
	self->totals = totals_sum(&self->census);
	TRY(whole_cost_find(self));
	self->coverage = coverage_find(&self->recording, &self->census);
	CLEANUP(causes_free) struct causes causes = {0};
	TRY(causes_find(self->scanner, &self->lines, &causes));
	TRY(findings_make(self->scanner, &self->totals, &causes, &self->findings));
	/* They were found by their share of the selection. */
	vector_for_each(finding, &self->findings) {
		finding->cost_percent *= selected_share(self);
		finding->access_percent *= selected_share(self);
	}
	struct conclusion conclusion = outcome_decide(self->scanner, &self->totals, &self->coverage,
	                                              &causes, &self->findings);
	self->outcome = conclusion.outcome;
	self->doubts = conclusion.doubts;
	self->caveats = conclusion.caveats;
	analysis_sort(self, self->options.sort);
	*analysis = TAKE(self);
	return NULL;
}

void analysis_close(struct analysis *analysis)
{
	vector_for_each(finding, &analysis->findings)
		finding_free(finding);
	vector_free(&analysis->findings);
	vector_for_each(line, &analysis->lines)
		line_detail_free_at_exit(&(*line)->detail);
	vector_free(&analysis->lines);
	free(analysis->line_storage);
	string_list_free(&analysis->doubts);
	string_list_free(&analysis->caveats);
	scanner_close(analysis->scanner);
	census_free(&analysis->census);
	recording_free(&analysis->recording);
	free(analysis);
}

uint64_t analysis_metric(enum sort_key key, const struct line_summary *summary)
{
	switch (key) {
	case SORT_HITM:
		return summary->local_hitm + summary->remote_hitm;
	case SORT_REMOTE:
		return summary->remote_hitm;
	case SORT_LOCAL:
		return summary->local_hitm;
	case SORT_PEER:
		return summary->local_peer + summary->remote_peer;
	case SORT_COST:
		return 0;
	default:
		return summary_load_transfers(summary);
	}
}

/* The keys lie side by side, which sorts several times faster than following pointers. */
struct ranked_line {
	uint64_t metric;
	double cost;
	uint64_t address;
	struct line *line;
};

static int ranked_line_compare(const void *left, const void *right)
{
	const struct ranked_line *first = left, *second = right;
	int order = COMPARE(second->metric, first->metric);
	order = order ? order : COMPARE(second->cost, first->cost);
	order = order ? order : COMPARE(first->address, second->address);
	return order ? order : COMPARE(first->line, second->line);
}

void analysis_sort(struct analysis *analysis, enum sort_key key)
{
	analysis->options.sort = key;
	AUTO_VECTOR VECTOR(struct ranked_line) ranked = {0};
	vector_for_each(line, &analysis->lines) {
		const struct stored_line *stored = &(*line)->stored;
		vector_push(&ranked,
		            (struct ranked_line){analysis_metric(key, &stored->summary),
		                                 stored->summary.cost, stored->address, *line});
	}
	vector_sort(&ranked, ranked_line_compare);
	for (size_t i = 0; i < ranked.count; i++)
		analysis->lines.items[i] = ranked.items[i].line;
}

struct error *analysis_line_layout(struct analysis *analysis, const struct line *line,
                                   struct layout *layout)
{
	return stored_layout_load(analysis->scanner->reader, &line->stored, layout);
}

struct error *analysis_line_detail(struct analysis *analysis, struct line *line)
{
	return line_detail_load(analysis->scanner, line);
}

double analysis_cost_percent(const struct analysis *analysis, double cost)
{
	return totals_cost_percent(&analysis->totals, cost) * selected_share(analysis);
}

double analysis_false_percent(const struct analysis *analysis)
{
	double percent = 0;
	vector_for_each(finding, &analysis->findings)
		if (finding->summary.verdict != VERDICT_TRUE)
			percent += finding->cost_percent * finding->summary.false_share;
	return percent;
}

const char *analysis_cost_basis(const struct analysis *analysis)
{
	return recording_is_timer(&analysis->recording) ? "cpu_time" : "load_latency";
}

const char *analysis_cost_words(const struct analysis *analysis)
{
	return recording_is_timer(&analysis->recording) ? "CPU time" : "sampled load latency";
}

struct error *analysis_line_visit(struct analysis *analysis, const struct line *line,
                                  stored_access_visitor *visit, void *context)
{
	return scanner_line_visit(analysis->scanner, &line->stored, false, visit, context);
}

struct error *analysis_line_groups(struct analysis *analysis, const struct line *line,
                                   unsigned keys, access_group_list *groups)
{
	return scanner_line_groups(analysis->scanner, &line->stored, false, keys, groups);
}

struct error *analysis_scan(struct analysis *analysis, line_run_visitor *visit, void *context)
{
	return scanner_scan(analysis->scanner, visit, context);
}

static int line_compare_id(const void *left, const void *right)
{
	return COMPARE((*(struct line *const *)left)->stored.id,
	               (*(struct line *const *)right)->stored.id);
}

enum {
	RUN_ACCESSES = 1 << 16
};

struct gathered_run {
	struct line_run run;
	struct access *accesses;
	line_run_visitor *visit;
	void *context;
};

static void run_flush(struct gathered_run *gathered)
{
	gathered->visit(gathered->context, &gathered->run);
	gathered->run.count = 0;
}

static void run_gather(void *context, const struct access *access)
{
	struct gathered_run *gathered = context;
	if (gathered->run.count == RUN_ACCESSES)
		run_flush(gathered);
	gathered->accesses[gathered->run.count++] = *access;
}

struct error *analysis_scan_shared(struct analysis *analysis, line_run_visitor *visit,
                                   void *context)
{
	if (!analysis->scanner->stored_mark)
		return analysis_scan(analysis, visit, context);
	AUTO_VECTOR VECTOR(struct line *) shared = {0};
	vector_for_each(line, &analysis->lines)
		if ((*line)->stored.summary.shared)
			vector_push(&shared, *line);
	vector_sort(&shared, line_compare_id);
	AUTO_FREE struct access *accesses = memory_resize(NULL, RUN_ACCESSES, sizeof(*accesses));
	struct gathered_run gathered = {.accesses = accesses, .visit = visit, .context = context};
	vector_for_each(line, &shared) {
		const struct stored_line *stored = &(*line)->stored;
		gathered.run = (struct line_run){stored->id, stored->mapping, stored->address,
		                                 .kernel = stored->kernel, .accesses = accesses};
		TRY(analysis_line_visit(analysis, *line, run_gather, &gathered));
		run_flush(&gathered);
	}
	return NULL;
}
