#include "analyze/passes/passes.h"

#include "analyze/passes/annotate.h"
#include "c2cdb/text.h"

const struct pass *const passes[] = {
	&findings_pass,
	&placement_pass,
	&lines_pass,
	&annotate_pass,
	&summary_pass,
	&latency_pass,
	&stalls_pass,
	&kernel_pass,
	&kernel_calls_pass,
	&kernel_sharing_pass,
	&events_pass,
	&wall_pass,
	&sleep_pass,
	&locks_pass,
	&offsets_pass,
	&layout_pass,
	&types_pass,
	&callchains_pass,
	&line_latency_pass,
	&line_nodes_pass,
	&functions_pass,
	&pairs_pass,
	&threads_pass,
	&traffic_pass,
	&timeline_pass,
	&histogram_pass,
	&extremes_pass,
	&nodes_pass,
	&node_matrix_pass,
	&remote_mappings_pass,
	&remote_pages_pass,
	&totals_pass,
	&recording_pass,
	&folded_pass,
	NULL,
};

_Static_assert(ARRAY_COUNT(passes) <= PASS_LIMIT, "report_plan.sections has a bit for each pass");

const struct pass *pass_find(const char *name)
{
	for (size_t i = 0; passes[i]; i++)
		if (!strcmp(passes[i]->name, name))
			return passes[i];
	return NULL;
}

const char *pass_obstacle(const struct pass *pass, const struct analysis *analysis)
{
	return pass->obstacle ? pass->obstacle(analysis) : NULL;
}

struct running_survey {
	const struct survey *survey;
	void *state;
	struct table **table;
};

typedef VECTOR(struct running_survey) running_surveys;

static void surveys_visit(void *context, const struct line_run *run)
{
	running_surveys *running = context;
	vector_for_each(each, running)
		each->survey->visit(each->state, run);
}

struct error *surveys_run(const struct pass *const *chosen, size_t count, struct analysis *analysis,
                          struct table **tables)
{
	AUTO_VECTOR running_surveys running = {0};
	bool only_shared = true;
	for (size_t i = 0; i < count; i++) {
		const struct survey *survey = &chosen[i]->survey;
		if (!survey->start || pass_obstacle(chosen[i], analysis))
			continue;
		vector_push(&running, {survey, survey->start(analysis), &tables[i]});
		only_shared &= survey->needs_only_shared_lines;
	}
	if (!running.count)
		return NULL;
	struct error *error = only_shared ? analysis_scan_shared(analysis, surveys_visit, &running)
	                                  : analysis_scan(analysis, surveys_visit, &running);
	vector_for_each(each, &running) {
		AUTO_TABLE struct table *table = each->survey->finish(each->state);
		if (!error)
			*each->table = TAKE(table);
	}
	return error;
}

struct error *pass_run(const struct pass *pass, struct analysis *analysis, struct line *line,
                       struct table **table)
{
	const char *obstacle = pass_obstacle(pass, analysis);
	if (obstacle) {
		*table = table_absent(obstacle);
		return NULL;
	}
	if (pass->survey.start)
		return surveys_run(&pass, 1, analysis, table);
	if (pass->run)
		return pass->run(analysis, table);
	TRY(analysis_line_detail(analysis, line));
	return pass->run_line(analysis, line, table);
}

static struct error *section_unknown(const char *name)
{
	AUTO_FREE char *names = string_copy("all");
	for (size_t i = 0; passes[i]; i++)
		string_append(&names, ", %s", passes[i]->name);
	return error_usage("there is no section '%s'; choose from %s", name, names);
}

struct error *report_plan_add(struct report_plan *plan, const char *names)
{
	AUTO_FREE char *copy = string_copy(names);
	for (char *rest = copy, *name; (name = text_next_item(&rest));) {
		bool all = !strcmp(name, "all");
		const struct pass *named = pass_find(name);
		if (!all && !named)
			return section_unknown(name);
		for (size_t i = 0; passes[i]; i++)
			if (passes[i] == named || (all && passes[i] != &folded_pass))
				plan->sections |= UINT64_C(1) << i;
	}
	return NULL;
}

struct report_plan report_plan_to_explore(void)
{
	struct report_plan plan = {.depth = LINES_WITH_ALL};
	for (size_t i = 0; passes[i]; i++)
		if (!passes[i]->run_line && passes[i] != &folded_pass)
			plan.sections |= UINT64_C(1) << i;
	return plan;
}
