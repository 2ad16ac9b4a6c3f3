/* A line's distribution by offset and by the keys of -c, with mean latencies, as in perf c2c. */
#include "analyze/passes/cells.h"
#include "analyze/table/display.h"

static const struct column columns[] = {
	COLUMN("offset", "off"),
	COLUMN("pid", NULL, COLUMN_SPARSE),
	COLUMN("tid", NULL, COLUMN_SPARSE),
	COLUMN("samples", NULL, COLUMN_DETAIL),
	COLUMN("contended_percent", "share", COLUMN_SPARSE),
	COLUMN("local_hitm", "lclHITM", COLUMN_SPARSE),
	COLUMN("local_hitm_cycles", "cyc", COLUMN_SPARSE),
	COLUMN("remote_hitm", "rmtHITM", COLUMN_SPARSE),
	COLUMN("remote_hitm_cycles", "cyc", COLUMN_SPARSE),
	COLUMN("local_peer", "lclPeer", COLUMN_SPARSE),
	COLUMN("local_peer_cycles", "cyc", COLUMN_SPARSE),
	COLUMN("remote_peer", "rmtPeer", COLUMN_SPARSE),
	COLUMN("remote_peer_cycles", "cyc", COLUMN_SPARSE),
	COLUMN("other_loads", "loads"),
	COLUMN("other_load_cycles", "cyc", COLUMN_SPARSE),
	COLUMN("stores"),
	COLUMN("store_l1_hits", "st L1 hit", COLUMN_DETAIL | COLUMN_SPARSE),
	COLUMN("store_l1_misses", "L1miss", COLUMN_SPARSE),
	COLUMN("store_hitm", "stHITM", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("seen", NULL, COLUMN_SPARSE),
	COLUMN("cpu_count", "CPUs"),
	COLUMN("nodes", NULL, COLUMN_SPARSE),
	COLUMN("function", NULL, COLUMN_SPARSE | COLUMN_FOLD),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("source", NULL, COLUMN_DISPLAY | COLUMN_SPARSE | COLUMN_FOLD),
	COLUMN("field", NULL, COLUMN_SPARSE | COLUMN_FOLD),
	COLUMN("object", NULL, COLUMN_SPARSE | COLUMN_FOLD | COLUMN_OPTIONAL),
	COLUMN("ip", NULL, COLUMN_SPARSE | COLUMN_FOLD | COLUMN_OPTIONAL),
	COLUMN("node_detail", "by node", COLUMN_SPARSE | COLUMN_FOLD),
};

static unsigned coalesce_keys(const struct analysis *analysis)
{
	return analysis->options.coalesce ? analysis->options.coalesce : COALESCE_CODE;
}

static struct cell cell_mean(const struct served *served)
{
	return cell_if(served->timed, cell_rounded((double)served->cycles / (double)served->timed));
}

/* Those of the node's CPUs that touched it. Free its integers. */
static struct cell cell_node_cpus(const struct recording *recording,
                                  const struct access_group *group, uint16_t node)
{
	AUTO_VECTOR id_set cpus = {0};
	vector_for_each(cpu, &group->cpus)
		if (recording_node_of(recording, (uint16_t)*cpu) == node)
			vector_push(&cpus, *cpu);
	return cell_ids(&cpus);
}

static void share_append(char **text, uint64_t part, uint64_t whole)
{
	if (whole)
		string_append(text, " %.0f%%", 100.0 * (double)part / (double)whole);
	else
		string_append(text, " -");
}

static struct cell cell_node_detail(const struct analysis *analysis,
                                    const struct access_group *group)
{
	unsigned detail = analysis->options.node_detail;
	uint64_t contended = 0;
	vector_for_each(share, &group->nodes)
		contended += share->contended;
	CLEANUP(string_list_free) string_list nodes = {0};
	vector_for_each(share, &group->nodes) {
		struct cell cpus = cell_node_cpus(&analysis->recording, group, share->node);
		AUTO_FREE char *users = cell_display(detail > 1 ? &cpus : &cell_count(cpus.length),
		                                     &(struct column){0});
		free(cpus.integers);
		char *text = string_format("%u{%s", share->node, users);
		if (detail == 1) {
			share_append(&text, share->contended, contended);
			share_append(&text, share->stores, group->tally.stores);
		}
		string_append(&text, "}");
		vector_push(&nodes, text);
	}
	return cell_texts(nodes.items, nodes.count);
}

/* What the share of a row is of: HITM and peer loads, as in perf, or else contended ticks. */
static uint64_t tally_weight(const struct line *line, const struct tally *tally)
{
	return summary_load_transfers(&line->stored.summary) ? tally_transfers(tally)
	                                                     : tally->contended_samples;
}

static void access_group_add(struct table *table, const struct analysis *analysis,
                             const struct line *line, const struct access_group *group,
                             uint64_t line_weight)
{
	unsigned keys = coalesce_keys(analysis);
	const struct tally *tally = &group->tally;
	const struct recorded_thread *thread =
		recording_thread(&analysis->recording, group->threads.items[0]);
	const struct recorded_code *code = recording_code(&analysis->recording, group->code);
	bool by_code = keys & COALESCE_CODE;
	bool by_object = keys & (COALESCE_CODE | COALESCE_OBJECT) && code->object;
	table_add(
		table, cell_integer(group->offset),
		cell_if(keys & COALESCE_PID, cell_integer(thread->pid)),
		cell_if(keys & COALESCE_TID, cell_integer(thread->tid)), cell_count(tally->samples),
		cell_share(tally_weight(line, tally), line_weight),
		cell_level_count(analysis, tally->local_hitm.count), cell_mean(&tally->local_hitm),
		cell_level_count(analysis, tally->remote_hitm.count),
		cell_mean(&tally->remote_hitm), cell_level_count(analysis, tally->local_peer.count),
		cell_mean(&tally->local_peer), cell_level_count(analysis, tally->remote_peer.count),
		cell_mean(&tally->remote_peer), cell_count(tally->other_loads.count),
		cell_mean(&tally->other_loads), cell_count(tally->stores),
		cell_level_count(analysis, tally->store_l1_hits),
		cell_level_count(analysis, tally->store_l1_misses),
		cell_level_count(analysis, tally->store_hitm),
		cell_count(tally->sightings + tally->watch_hits), cell_count(group->cpus.count),
		cell_group_nodes(group), cell_if(by_code, cell_text(code->name)),
		cell_if(by_code, cell_location(analysis, group->code)),
		cell_if(by_code, cell_short_location(analysis, group->code)),
		cell_field(&line->detail->layout, group->offset),
		cell_if(by_object, cell_text(basename(code->object))),
		cell_if(by_code, cell_address(code->ip)),
		cell_if(analysis->options.node_detail, cell_node_detail(analysis, group)));
}

static void rows_sort(struct table *table, enum sort_key key)
{
	if (key != SORT_REMOTE && key != SORT_LOCAL)
		return;
	table_sort(table, table_find(table, key == SORT_REMOTE ? "remote_hitm" : "local_hitm"),
	           true);
	table_sort(table, table_find(table, "offset"), false);
}

static struct error *offsets_run(struct analysis *analysis, const struct line *line,
                                 struct table **table)
{
	AUTO_ACCESS_GROUPS access_group_list groups = {0};
	TRY(analysis_line_groups(analysis, line, coalesce_keys(analysis), &groups));
	uint64_t weight = 0;
	vector_for_each(group, &groups)
		weight += tally_weight(line, &group->tally);
	*table = table_new(columns);
	AUTO_VECTOR shown_groups shown = groups_choose(analysis, &groups, *table);
	vector_for_each(group, &shown)
		access_group_add(*table, analysis, line, *group, weight);
	rows_sort(*table, analysis->options.sort);
	table_hide_zeroes(*table);
	if (analysis->options.node_detail)
		table_own_column(*table, table_find(*table, "nodes"))->flags |= COLUMN_DATA;
	return NULL;
}

static char *offsets_legend(const struct analysis *analysis)
{
	static const char *const nodes[] = {
		"",
		" Nodes are node{CPU count, share of the row's contention, share of its stores}.",
		" Nodes are node{its CPUs}."};
	return string_format("The share is of the line's %s.%s",
	                     analysis->totals.has_levels
	                             ? "HITM and peer loads, which 'loads' leaves out; cyc is the "
	                               "mean latency of the count before it"
	                             : "contended samples; 'seen' counts accesses beside a tick or "
	                               "at a watchpoint",
	                     nodes[MINIMUM(analysis->options.node_detail, 2)]);
}

const struct pass offsets_pass = {"offsets", "Offsets within each line", .run_line = offsets_run,
                                  .line_title = "Offsets", .legend = offsets_legend};
