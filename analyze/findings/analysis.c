#include "analyze/findings/analysis.h"

#include "analyze/findings/findings.h"
#include "analyze/findings/scanner.h"

enum {
	/* Below this many samples with a cost, a share of it is mostly chance. */
	ENOUGH_COSTED_SAMPLES = 100
};

static struct error *line_size_choose(struct analysis *analysis)
{
	uint32_t recorded = analysis->recording.rules.recorded_line_size;
	uint32_t size = analysis->options.line_size ? analysis->options.line_size : recorded;
	size *= analysis->options.double_line ? 2 : 1;
	if (size < recorded || size > PAGE_BYTES || size & (size - 1))
		return error_usage("the line size must be a power of two from the recorded "
		                   "machine's %u to %d, not %u",
		                   recorded, PAGE_BYTES, size);
	analysis->line_size = size;
	return NULL;
}

static void totals_sum(struct totals *totals, const struct census *census)
{
	vector_for_each(row, &census->rows) {
		const struct census_class *class = &row->class;
		totals->watch_hits += class->kind == KIND_WATCH ? row->count : 0;
		if (class->kind != KIND_HARDWARE && class->kind != KIND_TICK)
			continue;
		totals->samples += row->count;
		totals->has_levels |= class->level != LEVEL_NONE;
		totals->with_address += class->has_address ? row->count : 0;
		totals->costed += row->costed;
		totals->cost += row->cost;
		if (access_counts_as_store(class->kind, class->op, class->flags))
			totals->stores += row->count;
		if (!access_counts_as_load(class->kind, class->op, class->flags))
			continue;
		totals->loads += row->count;
		totals->load_levels[class->level < LEVEL_COUNT ? class->level : LEVEL_UNKNOWN] +=
			row->count;
	}
}

static struct error *lines_load(struct analysis *analysis)
{
	AUTO_VECTOR stored_lines stored = {0};
	TRY(scanner_survey(analysis, &stored));
	analysis->line_storage = memory_zeroed(stored.count, sizeof(struct line));
	for (size_t i = 0; i < stored.count; i++) {
		analysis->line_storage[i].stored = stored.items[i];
		vector_push(&analysis->lines, &analysis->line_storage[i]);
	}
	return NULL;
}

struct error *analysis_open(sqlite3 *db, const struct analysis_options *options,
                            struct analysis **analysis)
{
	AUTO_ANALYSIS struct analysis *self = memory_zeroed(1, sizeof(*self));
	self->db = db;
	if (options)
		self->options = *options;
	TRY(recording_load(db, &self->recording));
	TRY(line_size_choose(self));
	TRY(scanner_open(self));
	TRY(lines_load(self));
	totals_sum(&self->totals, &self->census);
	CLEANUP(causes_free) struct causes causes = {0};
	TRY(causes_find(self, &causes));
	TRY(findings_make(self, &causes));
	outcome_decide(self, &causes);
	analysis_sort(self, self->options.sort);
	*analysis = TAKE(self);
	return NULL;
}

static void line_detail_free(struct line_detail *detail)
{
	layout_free(&detail->layout);
	access_group_list_free(&detail->groups);
	free(detail);
}

DEFINE_CLEANUP(struct line_detail, line_detail_free)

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
	if (line->detail)
		return NULL;
	CLEANUP(line_detail_free_at_exit)
	struct line_detail *detail = memory_zeroed(1, sizeof(*detail));
	TRY(analysis_line_layout(analysis, line, &detail->layout));
	TRY(analysis_line_groups(analysis, line, COALESCE_CODE | COALESCE_OP, &detail->groups));
	line->detail = TAKE(detail);
	return NULL;
}

double analysis_cost_percent(const struct analysis *analysis, double cost)
{
	if (analysis->totals.costed < ENOUGH_COSTED_SAMPLES || !(analysis->totals.cost > 0))
		return NAN;
	return 100 * cost / analysis->totals.cost;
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
