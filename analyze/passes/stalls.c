/* Timer ticks that waited for memory whose address could not be recovered, by instruction. */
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

static void run_sum(void *rollup, const struct line_run *run)
{
	if (run->line_id != LINE_NONE)
		return;
	run_for_each(access, run)
		if (access->kind == KIND_TICK && access->op != OP_UNKNOWN)
			rollup_add(rollup, access->code, LINE_NONE, access);
}

static const struct column columns[] = {
	COLUMN("ticks"),
	COLUMN("percent", "of all"),
	COLUMN("function", NULL, COLUMN_SHRINK),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("source", NULL, COLUMN_DISPLAY | COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("instruction", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("ip", NULL, COLUMN_DETAIL),
};

static struct table *stalls_finish(void *state)
{
	AUTO_ROLLUP struct rollup *rollup = state;
	const struct analysis *analysis = rollup->analysis;
	struct table *table = table_new(columns);
	vector_for_each(row, &rollup->rows) {
		const struct recorded_code *code = recording_code(&analysis->recording, row->code);
		table_add(table, cell_count(row->tally.samples),
		          cell_share(row->tally.samples, analysis->totals.samples),
		          cell_text(code->name), cell_location(analysis, row->code),
		          cell_short_location(analysis, row->code), cell_text(code->instruction),
		          cell_address(code->ip));
	}
	table_keep_top(table, analysis, "ticks", USUAL_LINES);
	return table;
}

const struct pass stalls_pass = {"stalls", "Stalls with no address", stalls_obstacle,
                                 stalls_are_notable,
                                 .survey = {rollup_start, run_sum, stalls_finish}};
