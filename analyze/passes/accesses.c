/* Who touches which bytes of a line, by instruction and operation. */
#include "analyze/passes/cells.h"

static const struct column columns[] = {
	COLUMN("offset"),
	COLUMN("size", NULL, COLUMN_SPARSE),
	COLUMN("op"),
	COLUMN("samples"),
	COLUMN("sightings", NULL, COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("watch_hits", "watch hits", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("local_hitm", "lcl HITM", COLUMN_SPARSE),
	COLUMN("remote_hitm", "rmt HITM", COLUMN_SPARSE),
	COLUMN("peer", NULL, COLUMN_SPARSE),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
	COLUMN("field", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("function", NULL, COLUMN_SPARSE | COLUMN_FOLD),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("source", NULL, COLUMN_DISPLAY | COLUMN_SPARSE | COLUMN_FOLD),
	COLUMN("ip", NULL, COLUMN_OPTIONAL),
	COLUMN("instruction", NULL, COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("threads", NULL, COLUMN_DISPLAY | COLUMN_OPTIONAL),
	COLUMN("tids", NULL, COLUMN_DATA),
	COLUMN("cpus", NULL, COLUMN_OPTIONAL),
	COLUMN("nodes", NULL, COLUMN_OPTIONAL),
};

static struct error *accesses_run(struct analysis *analysis, const struct line *line,
                                  struct table **table)
{
	*table = table_new(columns);
	(*table)->chart = CHART_BYTES;
	AUTO_VECTOR shown_groups shown = groups_choose(analysis, &line->detail->groups, *table);
	vector_for_each(each, &shown) {
		const struct access_group *group = *each;
		const struct tally *tally = &group->tally;
		const struct recorded_code *code =
			recording_code(&analysis->recording, group->code);
		table_add(*table, cell_integer(group->offset),
		          cell_if(group->size, cell_integer(group->size)),
		          cell_text(op_names[group->op]), cell_count(tally->samples),
		          cell_count(tally->sightings), cell_count(tally->watch_hits),
		          cell_level_count(analysis, tally->local_hitm.count),
		          cell_level_count(analysis, tally->remote_hitm.count),
		          cell_level_count(analysis,
		                           tally->local_peer.count + tally->remote_peer.count),
		          cell_cost(analysis, tally->cost),
		          cell_field(&line->detail->layout, group->offset),
		          cell_text(code->function), cell_location(analysis, group->code),
		          cell_short_location(analysis, group->code), cell_address(code->ip),
		          cell_text(code->instruction),
		          cell_thread_names(analysis, &group->threads),
		          cell_tids(analysis, &group->threads), cell_ids(&group->cpus),
		          cell_group_nodes(group));
	}
	table_hide_zeroes(*table);
	return NULL;
}

const struct pass accesses_pass = {"accesses", "Accesses", .run_line = accesses_run};
