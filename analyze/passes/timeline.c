/* Contended samples over time, for the first few findings and for all other lines. */
#include "analyze/passes/cells.h"

enum {
	INTERVAL_LIMIT = 40,
	FINDING_LIMIT = 4
};

struct history {
	struct map findings; /* line -> finding, from 1 */
	uint64_t start_ns, interval_ns;
	uint64_t counts[1 + FINDING_LIMIT][INTERVAL_LIMIT]; /* series 0 is the other lines */
	bool used[1 + FINDING_LIMIT];
};

/* 1, 2 or 5 times a power of ten. */
static uint64_t interval_choose(uint64_t duration_ns)
{
	static const uint64_t steps[] = {1, 2, 5};
	for (uint64_t scale = 1000;; scale *= 10)
		for (size_t i = 0; i < ARRAY_COUNT(steps); i++)
			if (duration_ns / (steps[i] * scale) < INTERVAL_LIMIT)
				return steps[i] * scale;
}

static void run_count(void *context, const struct line_run *run)
{
	struct history *history = context;
	uint64_t series = map_get(&history->findings, run->line_id);
	run_for_each(access, run)
	{
		uint64_t interval = (access->time_ns - history->start_ns) / history->interval_ns;
		if (access_is_contended_sample(access) && interval < INTERVAL_LIMIT) {
			history->counts[series][interval]++;
			history->used[series] = true;
		}
	}
}

static const char *timeline_obstacle(const struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	return recording->end_ns > recording->start_ns ? obstacle_to_addresses(analysis)
	                                               : "the samples have no times.";
}

static const struct column columns[] = {
	COLUMN("series", "lines", COLUMN_SERIES | COLUMN_SHRINK),
	COLUMN("seconds", NULL, COLUMN_X),
	COLUMN("contended", NULL, COLUMN_MEASURE),
};

static struct error *timeline_run(struct analysis *analysis, struct table **table)
{
	const struct recording *recording = &analysis->recording;
	uint64_t duration_ns = recording->end_ns - recording->start_ns;
	struct history history = {.start_ns = recording->start_ns,
	                          .interval_ns = interval_choose(duration_ns)};
	vector_for_each(line, &analysis->lines)
		if ((*line)->finding && (*line)->finding <= FINDING_LIMIT)
			map_entry(&history.findings, (*line)->stored.id)->value = (*line)->finding;
	struct error *error = analysis_scan(analysis, run_count, &history);
	map_free(&history.findings);
	TRY(error);

	*table = table_new(columns);
	(*table)->chart = CHART_TIMELINE;
	for (size_t place = 1; place <= 1 + FINDING_LIMIT; place++) {
		size_t series = place % (1 + FINDING_LIMIT);
		for (uint64_t i = 0; history.used[series] && i <= duration_ns / history.interval_ns;
		     i++)
			table_add(*table,
			          series ? cell_format("%zu. %s", series,
			                               analysis->findings.items[series - 1].title)
			                 : cell_text("other lines"),
			          cell_exact((double)(i * history.interval_ns) / 1e9),
			          cell_count(history.counts[series][i]));
	}
	return NULL;
}

const struct pass timeline_pass = {"timeline", "Contention over time", timeline_obstacle,
                                   .run = timeline_run};
