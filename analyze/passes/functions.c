/* Functions by their contended samples, summed over all lines. */
#include "analyze/passes/rollup.h"

static void run_sum(void *context, const struct line_run *run)
{
	struct rollup *rollup = context;
	run_for_each(access, run)
		if (access_is_contended_sample(access))
			rollup_add(rollup,
			           recording_code(&rollup->analysis->recording, access->code)
			                   ->name_number,
			           run->line_id, access);
}

static const struct column columns[] = {
	COLUMN("contended"),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
	COLUMN("local_hitm", "lcl HITM", COLUMN_SPARSE),
	COLUMN("remote_hitm", "rmt HITM", COLUMN_SPARSE),
	COLUMN("peer", NULL, COLUMN_SPARSE),
	COLUMN("lines"),
	COLUMN("function", NULL, COLUMN_SHRINK),
	COLUMN("object", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
};

static struct table *functions_finish(void *state)
{
	AUTO_ROLLUP struct rollup *rollup = state;
	const struct analysis *analysis = rollup->analysis;
	struct table *table = table_new(columns);
	vector_for_each(row, &rollup->rows) {
		const struct tally *tally = &row->tally;
		const struct recorded_code *code = recording_code(&analysis->recording, row->code);
		table_add(table, cell_count(tally->samples), cell_cost(analysis, tally->cost),
		          cell_level_count(analysis, tally->local_hitm.count),
		          cell_level_count(analysis, tally->remote_hitm.count),
		          cell_level_count(analysis,
		                           tally->local_peer.count + tally->remote_peer.count),
		          cell_count(row->lines), cell_text(code->name),
		          cell_if(code->object, cell_text(basename(code->object))));
	}
	table_keep_top(table, analysis, "contended", USUAL_ROWS);
	return table;
}

const struct pass functions_pass = {"functions", "Functions by contended samples",
                                    obstacle_to_addresses,
                                    .survey = {rollup_start, run_sum, .finish = functions_finish,
                                               .needs_only_shared_lines = true}};
