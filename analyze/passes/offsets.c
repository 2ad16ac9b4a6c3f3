/* A line's distribution by offset and by the keys of -c, with mean latencies, as perf c2c has it.
 */
#include "analyze/passes/cells.h"

static const struct column columns[] = {
	COLUMN("offset", "off"),
	COLUMN("pid", NULL, COLUMN_SPARSE),
	COLUMN("tid", NULL, COLUMN_SPARSE),
	COLUMN("samples", NULL, COLUMN_DETAIL),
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
	COLUMN("store_l1_misses", "L1miss", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("store_hitm", "stHITM", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("cpu_count", "CPUs"),
	COLUMN("nodes", NULL, COLUMN_SPARSE),
	COLUMN("function", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
	COLUMN("location", NULL, COLUMN_SPARSE | COLUMN_SHRINK | COLUMN_OPTIONAL),
	COLUMN("field", NULL, COLUMN_SPARSE | COLUMN_SHRINK | COLUMN_OPTIONAL),
	COLUMN("object", NULL, COLUMN_SPARSE | COLUMN_SHRINK | COLUMN_OPTIONAL),
	COLUMN("ip", NULL, COLUMN_SPARSE | COLUMN_OPTIONAL),
};

static struct cell cell_mean(const struct served *served)
{
	return cell_if(served->timed, cell_rounded((double)served->cycles / (double)served->timed));
}

/* Appends the node's CPUs that touched it as "0-3,8" if there is a LIST; returns how many. */
static size_t node_cpus_list(const struct recording *recording, const struct touch *touch,
                             uint16_t node, char **list)
{
	AUTO_VECTOR id_set cpus = {0};
	vector_for_each(cpu, &touch->cpus)
		if (recording_node_of(recording, (uint16_t)*cpu) == node)
			vector_push(&cpus, *cpu);
	for (size_t first = 0, last = 0; list && first < cpus.count; first = ++last) {
		while (last + 1 < cpus.count && cpus.items[last + 1] == cpus.items[last] + 1)
			last++;
		string_append(list, "%s%u", first ? "," : "", cpus.items[first]);
		if (last > first)
			string_append(list, "-%u", cpus.items[last]);
	}
	return cpus.count;
}

static void share_append(char **text, uint64_t part, uint64_t whole)
{
	if (whole)
		string_append(text, " %.0f%%", 100.0 * (double)part / (double)whole);
	else
		string_append(text, " -");
}

static struct cell cell_nodes(const struct analysis *analysis, const struct touch *touch)
{
	unsigned detail = analysis->options.node_detail;
	if (!detail)
		return cell_touch_nodes(touch);
	uint64_t contended = 0;
	vector_for_each(share, &touch->nodes)
		contended += share->contended;
	char *text = NULL;
	vector_for_each(share, &touch->nodes) {
		string_append(&text, "%s%u{", text ? " " : "", share->node);
		size_t cpus = node_cpus_list(&analysis->recording, touch, share->node,
		                             detail > 1 ? &text : NULL);
		if (detail == 1) {
			string_append(&text, "%zu", cpus);
			share_append(&text, share->contended, contended);
			share_append(&text, share->stores, touch->tally.stores);
		}
		string_append(&text, "}");
	}
	return cell_take_text(text);
}

static void touch_add(struct table *table, const struct analysis *analysis, const struct line *line,
                      const struct touch *touch, unsigned keys)
{
	const struct tally *tally = &touch->tally;
	const struct recorded_thread *thread =
		recording_thread(&analysis->recording, touch->threads.items[0]);
	const struct recorded_code *code = recording_code(&analysis->recording, touch->code);
	bool by_code = keys & COALESCE_CODE;
	bool by_object = keys & (COALESCE_CODE | COALESCE_OBJECT) && code->object;
	table_add(
		table, cell_integer(touch->offset),
		cell_if(keys & COALESCE_PID, cell_integer(thread->pid)),
		cell_if(keys & COALESCE_TID, cell_integer(thread->tid)), cell_count(tally->samples),
		cell_level_count(analysis, tally->local_hitm.count), cell_mean(&tally->local_hitm),
		cell_level_count(analysis, tally->remote_hitm.count),
		cell_mean(&tally->remote_hitm), cell_level_count(analysis, tally->local_peer.count),
		cell_mean(&tally->local_peer), cell_level_count(analysis, tally->remote_peer.count),
		cell_mean(&tally->remote_peer), cell_count(tally->other_loads.count),
		cell_mean(&tally->other_loads), cell_count(tally->stores),
		cell_level_count(analysis, tally->store_l1_hits),
		cell_level_count(analysis, tally->store_l1_misses),
		cell_level_count(analysis, tally->store_hitm), cell_count(touch->cpus.count),
		cell_nodes(analysis, touch), cell_if(by_code, cell_text(code->name)),
		cell_if(by_code, cell_short_location(analysis, touch->code)),
		cell_field(&line->detail->layout, touch->offset),
		cell_if(by_object, cell_text(basename(code->object))),
		cell_if(by_code, cell_address(code->ip)));
}

static struct error *offsets_run(struct analysis *analysis, const struct line *line,
                                 struct table **table)
{
	unsigned keys = analysis->options.coalesce ? analysis->options.coalesce : COALESCE_CODE;
	AUTO_TOUCHES touch_list touches = {0};
	TRY(analysis_line_touches(analysis, line, keys, &touches));
	*table = table_new(columns);
	vector_for_each(touch, &touches)
		touch_add(*table, analysis, line, touch, keys);
	if (analysis->options.node_detail)
		(*table)->caption =
			string_copy(analysis->options.node_detail > 1
		                            ? "nodes: node{its CPUs}"
		                            : "nodes: node{CPU count, share of the contended "
		                              "samples, share of the stores}");
	table_hide_zeroes(*table);
	return NULL;
}

const struct pass offsets_pass = {"offsets", "Offsets within each line", .run_line = offsets_run};
