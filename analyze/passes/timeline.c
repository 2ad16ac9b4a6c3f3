/* Contended samples over time, for the first few findings and for all other lines. */
#include "analyze/passes/cells.h"
#include "analyze/passes/titles.h"

enum {
	INTERVAL_LIMIT = 40,
	FINDING_LIMIT = 4
};

struct history {
	const struct analysis *analysis;
	struct map findings; /* line -> finding, from 1 */
	uint64_t start_ns, duration_ns, interval_ns;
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

static void *timeline_start(const struct analysis *analysis)
{
	struct history *history = memory_zeroed(1, sizeof(*history));
	history->analysis = analysis;
	history->start_ns = analysis->recording.start_ns;
	history->duration_ns = analysis->recording.end_ns - history->start_ns;
	history->interval_ns = interval_choose(history->duration_ns);
	vector_for_each(line, &analysis->lines)
		if ((*line)->finding && (*line)->finding <= FINDING_LIMIT)
			map_entry(&history->findings, (*line)->stored.id)->value = (*line)->finding;
	return history;
}

static void run_count(void *context, const struct line_run *run)
{
	struct history *history = context;
	uint64_t series = map_get(&history->findings, run->line_id);
	run_for_each(access, run) {
		if (!access_is_contended_sample(access))
			continue;
		/* The last sample ends the last interval, and starts no other. */
		uint64_t time_ns = access->time_ns - history->start_ns;
		uint64_t interval =
			(time_ns - (time_ns == history->duration_ns)) / history->interval_ns;
		if (interval < INTERVAL_LIMIT) {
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
	COLUMN("contended", "contended samples", COLUMN_MEASURE),
	COLUMN("end_seconds", "until", COLUMN_X_END),
};

static void series_add(struct table *table, const struct history *history, size_t series)
{
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *words = NULL;
	if (series) {
		const struct finding *finding = &history->analysis->findings.items[series - 1];
		AUTO_FREE char *title = finding_title_words(finding);
		name = string_format("%zu. %s", series, finding->title);
		words = string_format("%zu. %s", series, title);
	}
	for (uint64_t i = 0; i < INTERVAL_LIMIT && i * history->interval_ns < history->duration_ns;
	     i++) {
		uint64_t start_ns = i * history->interval_ns;
		uint64_t end_ns = MINIMUM(start_ns + history->interval_ns, history->duration_ns);
		table_add(table, series ? cell_term(name, words) : cell_text("other lines"),
		          cell_exact((double)start_ns / 1e9),
		          cell_count(history->counts[series][i]), cell_exact((double)end_ns / 1e9));
	}
}

static struct table *timeline_finish(void *state)
{
	AUTO_FREE struct history *history = state;
	map_free(&history->findings);
	struct table *table = table_new(columns);
	table->chart = CHART_TIMELINE;
	for (size_t place = 1; place <= 1 + FINDING_LIMIT; place++) {
		size_t series = place % (1 + FINDING_LIMIT);
		if (history->used[series])
			series_add(table, history, series);
	}
	return table;
}

const struct pass timeline_pass = {"timeline", "Contention over time", timeline_obstacle,
                                   .survey = {timeline_start, run_count, .finish = timeline_finish,
                                              .needs_only_shared_lines = true}};
