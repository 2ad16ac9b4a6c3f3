/* Memory that is used from the wrong NUMA node: what, by whom, which parts, and the remedy. */
#include <inttypes.h>

#include "analyze/advice/placement_advice.h"
#include "analyze/passes/cells.h"
#include "analyze/table/display.h"
#include "c2cdb/text.h"

enum {
	USUAL_PROBLEMS = 5
};

static char *size_words(uint64_t bytes)
{
	static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
	double size = (double)bytes;
	size_t unit = 0;
	for (; size >= 1023.5 && unit + 1 < ARRAY_COUNT(units); unit++)
		size /= 1024;
	return string_format("%.*f %s", unit && size < 9.95, size, units[unit]);
}

/* Takes CELL. */
static char *cell_words(struct cell cell)
{
	AUTO_TABLE struct table *owner = table_new_record();
	table_put(owner, "", "", 0, cell);
	return cell_display(&cell, &(struct column){0});
}

static struct cell cell_node(uint16_t node)
{
	return cell_if(node != NODE_UNKNOWN, cell_integer(node));
}

static struct cell cell_title(const struct placement_problem *problem)
{
	const struct memory_region *region = problem->region;
	if (!region->name)
		return cell_text(problem->object);
	AUTO_FREE char *size = size_words(region->size);
	return cell_format("%s (%s%s%s)", problem->object,
	                   region->is_several ? "pieces of up to " : "", size,
	                   region->kind == REGION_GLOBAL ? ", global" : "");
}

static struct cell cell_weight(const struct analysis *analysis, double percent)
{
	return isnan(percent) ? cell_text("cost unknown")
	                      : cell_format("%.*f%% of %s", percent < 10, percent,
	                                    analysis_cost_words(analysis));
}

static struct cell cell_use(const struct analysis *analysis,
                            const struct placement_problem *problem)
{
	AUTO_FREE char *threads = cell_words(cell_thread_names(analysis, &problem->threads));
	AUTO_FREE char *nodes = cell_words(cell_ids(&problem->nodes));
	AUTO_FREE char *homes = cell_words(cell_ids(&problem->home_nodes));
	char *text =
		string_format("%s on node%s %s", threads, text_plural(problem->nodes.count), nodes);
	if (problem->home_nodes.count)
		string_append(&text, "; it lies on node%s %s",
		              text_plural(problem->home_nodes.count), homes);
	string_append(&text, ".");
	if (problem->extra_latency >= 1)
		string_append(&text,
		              " A remote load takes %.0f cycles, %.0f more than a local one.",
		              problem->region->remote_latency, problem->extra_latency);
	return cell_take_text(text);
}

static const struct column part_columns[] = {
	COLUMN("stretch", "remote part", COLUMN_DISPLAY),
	COLUMN("address", NULL, COLUMN_DETAIL),
	COLUMN("offset", NULL, COLUMN_DATA),
	COLUMN("size", NULL, COLUMN_DATA),
	COLUMN("node", "used from node"),
	COLUMN("home_node", "lies on node", COLUMN_SPARSE),
	COLUMN("samples"),
	COLUMN("remote_percent", "remote"),
};

static struct cell cell_stretch(const struct memory_region *region, const struct region_part *part)
{
	AUTO_FREE char *size = size_words(part->size);
	if (region->is_several)
		return cell_format("%s at %#" PRIx64, size, part->address);
	AUTO_FREE char *offset = size_words(part->address - region->address);
	return cell_format("%s at offset %s", size, offset);
}

static struct cell cell_parts(const struct memory_region *region)
{
	struct table *parts = table_new(part_columns);
	vector_for_each(part, &region->parts)
		table_add(parts, cell_stretch(region, part), cell_address(part->address),
		          cell_if(!region->is_several, cell_count(part->address - region->address)),
		          cell_count(part->size), cell_node(part->user_node),
		          cell_node(part->home_node), cell_count(part->traffic.samples),
		          cell_share(part->traffic.remote, part->traffic.samples));
	return cell_table(parts);
}

static const struct column columns[] = {
	COLUMN("share", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("weight", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("title", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
	COLUMN("fix", "Fix", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("use", "Used by", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("object", NULL, COLUMN_DATA),
	COLUMN("kind", NULL, COLUMN_DATA),
	COLUMN("allocated_at", NULL, COLUMN_DATA),
	COLUMN("pid", NULL, COLUMN_DATA),
	COLUMN("address", NULL, COLUMN_DATA),
	COLUMN("size", NULL, COLUMN_DATA),
	COLUMN("samples", NULL, COLUMN_DATA),
	COLUMN("remote_percent", NULL, COLUMN_DATA),
	COLUMN("cost_percent", NULL, COLUMN_DATA),
	COLUMN("extra_latency", NULL, COLUMN_DATA),
	COLUMN("tids", NULL, COLUMN_DATA),
	COLUMN("remote_tids", NULL, COLUMN_DATA),
	COLUMN("nodes", NULL, COLUMN_DATA),
	COLUMN("home_nodes", NULL, COLUMN_DATA),
	COLUMN("remedy", NULL, COLUMN_DATA),
	COLUMN("advice", NULL, COLUMN_DATA),
	COLUMN("parts", "", COLUMN_SPARSE),
};

static void problem_add(struct table *table, const struct analysis *analysis,
                        const struct placement_problem *problem)
{
	const struct memory_region *region = problem->region;
	bool is_one = region->name && !region->is_several;
	AUTO_FREE char *advice = placement_advice(problem, &analysis->recording);
	table_add(table,
	          cell_toned(TONE_WARNING, cell_format("%.0f%% REMOTE", problem->remote_percent)),
	          cell_weight(analysis, problem->cost_percent),
	          cell_toned(TONE_STRONG, cell_title(problem)), cell_text(advice),
	          cell_use(analysis, problem), cell_text(problem->object),
	          cell_text(region_kind_names[region->kind]),
	          cell_if(region->kind == REGION_HEAP, cell_text(region->name)),
	          cell_if(region->pid >= 0, cell_integer(region->pid)),
	          cell_if(is_one, cell_address(region->address)),
	          cell_if(is_one, cell_count(region->size)), cell_count(region->traffic.samples),
	          cell_percent(problem->remote_percent), cell_percent(problem->cost_percent),
	          cell_real(problem->extra_latency), cell_tids(analysis, &problem->threads),
	          cell_tids(analysis, &problem->remote_threads), cell_ids(&problem->nodes),
	          cell_ids(&problem->home_nodes),
	          cell_text(placement_remedy_names[problem->remedy]), cell_text(advice),
	          cell_parts(region));
}

static char *caption_words(const struct analysis *analysis, size_t hidden)
{
	char *text = string_copy(recording_is_timer(&analysis->recording)
	                                 ? "The cost is all the time at the remote accesses, cache "
	                                   "hits too; a fix saves less."
	                                 : "The cost is all the latency of the remote loads; a fix "
	                                   "saves the extra part.");
	if (filter_is_set(&analysis->scanner->filter))
		string_append(&text,
		              " These figures are of the whole recording, not of the filter.");
	if (hidden)
		string_append(&text, " --top N shows %zu more.", hidden);
	return text;
}

static struct error *placement_run(struct analysis *analysis, struct table **table)
{
	AUTO_PLACEMENT_PROBLEMS struct placement_problems problems = {0};
	TRY(placement_problems_find(analysis->db, &analysis->scanner->filter, &problems));
	*table = table_new(columns);
	(*table)->numbered = true;
	size_t shown = analysis_top(analysis, problems.all.count, USUAL_PROBLEMS);
	for (size_t i = 0; i < shown; i++)
		problem_add(*table, analysis, &problems.all.items[i]);
	if (shown)
		(*table)->caption = caption_words(analysis, problems.all.count - shown);
	return NULL;
}

const struct pass placement_pass = {"placement", "Memory on the wrong NUMA node",
                                    .is_default = pass_is_always_default, .run = placement_run};
