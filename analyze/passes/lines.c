/* The shared cachelines, hottest first. */
#include "analyze/passes/cells.h"
#include "analyze/passes/line_details.h"

static const struct column columns[] = {
	COLUMN("line_id", "line"),
	COLUMN("address"),
	COLUMN("pids", NULL, COLUMN_DETAIL),
	COLUMN("mapping", NULL, COLUMN_DETAIL),
	COLUMN("kernel", NULL, COLUMN_DATA),
	COLUMN("significant", NULL, COLUMN_DATA),
	COLUMN("finding", NULL, COLUMN_SPARSE),
	COLUMN("verdict"),
	COLUMN("false_percent", "false sharing", COLUMN_DETAIL),
	COLUMN("evidence", NULL, COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
	COLUMN("hitm_percent", "of HITM", COLUMN_DETAIL | COLUMN_SPARSE),
	COLUMN("local_hitm", "lcl HITM", COLUMN_SPARSE),
	COLUMN("remote_hitm", "rmt HITM", COLUMN_SPARSE),
	COLUMN("peer", NULL, COLUMN_SPARSE),
	COLUMN("remote_peer", NULL, COLUMN_DATA),
	COLUMN("store_hitm", "store HITM", COLUMN_SPARSE | COLUMN_OPTIONAL),
	COLUMN("samples", NULL, COLUMN_DETAIL),
	COLUMN("loads", NULL, COLUMN_OPTIONAL),
	COLUMN("stores", NULL, COLUMN_OPTIONAL),
	COLUMN("object", NULL, COLUMN_DATA),
	COLUMN("type", NULL, COLUMN_DATA),
	COLUMN("allocated_at", "allocated at", COLUMN_DETAIL | COLUMN_SPARSE),
	COLUMN("reason", "why unknown", COLUMN_DETAIL | COLUMN_SPARSE),
	COLUMN("what", NULL, COLUMN_DISPLAY | COLUMN_SHRINK),
};

static const char *const doubt_words[DOUBT_COUNT] = {
	[DOUBT_NO_WRITER] = "no writer was sampled",
	[DOUBT_ONE_PARTY] = "only one party was sampled",
	[DOUBT_PHASES] = "its users came one after another",
	[DOUBT_READ_ONLY] = "the mapping is read-only",
	[DOUBT_PAIRED_WRITER] = "its only writer is in the paired line",
};

/* The best name that there is: the data's, or its user's, or its mapping's. */
static struct cell cell_what(const struct analysis *analysis, const struct stored_line *line,
                             const struct layout_object *object)
{
	if (object && !object->name && !object->type && object->allocated_at)
		return cell_format("block from %s", basename(object->allocated_at));
	if (object)
		return cell_object(object);
	const struct recorded_code *code =
		recording_code(&analysis->recording, line->representatives.writer.code);
	const char *path = recording_mapping(&analysis->recording, line->mapping)->path;
	if (!code->function && line->kernel)
		return cell_text("[kernel]");
	if (!code->function && path && strcmp(path, "//anon") != 0)
		return cell_text(basename(path));
	return cell_format("used by %s", code->name);
}

static struct error *line_add(struct table *table, struct analysis *analysis,
                              const struct line *line)
{
	CLEANUP(layout_free) struct layout layout = {0};
	TRY(analysis_line_layout(analysis, line, &layout));
	const struct layout_object *object = line_main_object(analysis, line, &layout);
	const struct stored_line *stored = &line->stored;
	const struct line_summary *summary = &stored->summary;
	const uint64_t *levels = analysis->totals.load_levels;
	table_add(table, cell_integer(stored->id), cell_address(stored->address), cell_null(),
	          cell_text(recording_mapping(&analysis->recording, stored->mapping)->path),
	          cell_boolean(stored->kernel), cell_boolean(line->finding != 0),
	          cell_if(line->finding, cell_integer(line->finding)),
	          cell_verdict(summary->verdict),
	          cell_if(summary->verdict != VERDICT_UNKNOWN,
	                  cell_percent(100 * summary->false_share)),
	          cell_text(evidence_names[summary->evidence]), cell_cost(analysis, summary->cost),
	          cell_share(summary->local_hitm + summary->remote_hitm,
	                     levels[LEVEL_LOCAL_HITM] + levels[LEVEL_REMOTE_HITM]),
	          cell_level_count(analysis, summary->local_hitm),
	          cell_level_count(analysis, summary->remote_hitm),
	          cell_level_count(analysis, summary->local_peer + summary->remote_peer),
	          cell_level_count(analysis, summary->remote_peer),
	          cell_level_count(analysis, summary->store_hitm), cell_count(summary->samples),
	          cell_count(summary->loads), cell_count(summary->stores),
	          cell_if(object, cell_text(object->name ? object->name : object->type)),
	          cell_if(object, cell_text(object->type)),
	          cell_if(object, cell_text(object->allocated_at)),
	          cell_text(summary->shared ? doubt_words[summary->doubt] : "it is not shared"),
	          cell_what(analysis, stored, object));
	return NULL;
}

struct error *lines_list(struct analysis *analysis, size_t limit, struct table **table)
{
	AUTO_TABLE struct table *lines = table_new(columns);
	size_t total = analysis->lines.count;
	size_t shown =
		analysis_top(analysis, total, analysis->options.show_all ? SIZE_MAX : USUAL_LINES);
	shown = MINIMUM(shown, limit);
	size_t lesser = 0;
	for (size_t i = 0; i < shown; i++) {
		TRY(line_add(lines, analysis, analysis->lines.items[i]));
		lesser += !analysis->lines.items[i]->finding;
	}
	if (shown < total)
		lines->caption = string_format("The first %zu of %zu.", shown, total);
	if (lesser)
		string_append(&lines->caption, "%s%s", shown < total ? " " : "",
		              lesser < shown ? "Only those in a finding are significant."
		                             : "None of these is significant.");
	table_hide_zeroes(lines);
	*table = TAKE(lines);
	return NULL;
}

static struct error *lines_run(struct analysis *analysis, struct table **table)
{
	return lines_list(analysis, SIZE_MAX, table);
}

const struct pass lines_pass = {"lines", "Shared cachelines", .is_default = pass_is_always_default,
                                .run = lines_run};
