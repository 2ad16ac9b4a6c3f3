/* Each thread's samples, and how many of them were contended. */
#include "analyze/passes/rollup.h"

/* It sees every sample, so it counts only what it shows. */
static void run_sum(void *rollup, const struct line_run *run)
{
	run_for_each(access, run) {
		if (!access_is_counted(access))
			continue;
		struct tally *tally =
			&rollup_find(rollup, access->thread, run->line_id, access)->tally;
		tally->samples++;
		tally->loads += access_counts_as_load(access->kind, access->op, access->flags);
		tally->stores += access_counts_as_store(access->kind, access->op, access->flags);
		tally->contended += access->contended;
	}
}

static const struct column columns[] = {
	COLUMN("pid"),       COLUMN("tid"),   COLUMN("comm", NULL, COLUMN_SHRINK),
	COLUMN("samples"),   COLUMN("loads"), COLUMN("stores"),
	COLUMN("contended"), COLUMN("lines"),
};

static struct table *threads_finish(void *state)
{
	AUTO_ROLLUP struct rollup *rollup = state;
	const struct analysis *analysis = rollup->analysis;
	struct table *table = table_new(columns);
	vector_for_each(row, &rollup->rows) {
		const struct recorded_thread *thread =
			recording_thread(&analysis->recording, (uint32_t)row->key);
		table_add(table, cell_integer(thread->pid), cell_integer(thread->tid),
		          cell_text(thread->comm), cell_count(row->tally.samples),
		          cell_count(row->tally.loads), cell_count(row->tally.stores),
		          cell_count(row->tally.contended), cell_count(row->lines));
	}
	table_sort(table, table_find(table, "samples"), true);
	table_keep_top(table, analysis, "contended", USUAL_ROWS);
	return table;
}

const struct pass threads_pass = {"threads", "Threads",
                                  .survey = {rollup_start, run_sum, .finish = threads_finish}};
