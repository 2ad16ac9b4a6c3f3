/* Samples by instruction: ticks whose address was not recovered, and those of --event. */
#include "analyze/passes/rollup.h"

enum {
	/* From this share of the ticks on, the default report lists them. */
	NOTABLE_PERCENT = 5
};

static const char *stalls_obstacle(const struct analysis *analysis)
{
	return recording_is_timer(&analysis->recording)
	               ? NULL
	               : "only the timer source has to recover addresses.";
}

static bool stalls_are_notable(const struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	return recording->ticks_at_access > recording->ticks_recovered &&
	       100 * (recording->ticks_at_access - recording->ticks_recovered) >=
	               NOTABLE_PERCENT * recording->samples;
}

static void stalls_sum(void *rollup, const struct line_run *run)
{
	if (run->line_id != LINE_NONE)
		return;
	run_for_each(access, run)
		if (access->kind == KIND_TICK && access->op != OP_UNKNOWN)
			rollup_add(rollup, access->code, LINE_NONE, access);
}

static const struct column columns[] = {
	COLUMN("samples"),
	COLUMN("percent", "of all"),
	COLUMN("lines", NULL, COLUMN_SPARSE),
	COLUMN("function", NULL, COLUMN_SHRINK),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("source", NULL, COLUMN_DISPLAY | COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("instruction", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("ip", NULL, COLUMN_DETAIL),
};

static struct table *instructions_table(const struct rollup *rollup, uint64_t all)
{
	const struct analysis *analysis = rollup->analysis;
	struct table *table = table_new(columns);
	vector_for_each(row, &rollup->rows) {
		const struct recorded_code *code = recording_code(&analysis->recording, row->code);
		uint64_t samples = row->tally.samples;
		table_add(table, cell_count(samples), cell_share(samples, all),
		          cell_count(row->lines), cell_text(code->name),
		          cell_location(analysis, row->code),
		          cell_short_location(analysis, row->code), cell_text(code->instruction),
		          cell_address(code->ip));
	}
	table_keep_top(table, analysis, "samples", USUAL_LINES);
	return table;
}

static struct table *stalls_finish(void *state)
{
	AUTO_ROLLUP struct rollup *rollup = state;
	return instructions_table(rollup, rollup->analysis->totals.samples);
}

const struct pass stalls_pass = {"stalls", "Stalls with no address", stalls_obstacle,
                                 stalls_are_notable,
                                 .survey = {rollup_start, stalls_sum, .finish = stalls_finish}};

static bool events_were_chosen(const struct analysis *analysis)
{
	return analysis->recording.rules.source == SOURCE_OTHER;
}

/* A watchpoint's hits are samples only if the user asked for it. */
static void events_sum(void *context, const struct line_run *run)
{
	struct rollup *rollup = context;
	bool with_hits = events_were_chosen(rollup->analysis);
	run_for_each(access, run)
		if (access_is_counted(access) || (with_hits && access->kind == KIND_WATCH))
			rollup_find(rollup, access->code, run->line_id, access)->tally.samples++;
}

static struct table *events_finish(void *state)
{
	AUTO_ROLLUP struct rollup *rollup = state;
	uint64_t all = 0;
	vector_for_each(row, &rollup->rows)
		all += row->tally.samples;
	return instructions_table(rollup, all);
}

const struct pass events_pass = {"events", "Samples by instruction",
                                 .is_default = events_were_chosen,
                                 .survey = {rollup_start, events_sum, .finish = events_finish}};
