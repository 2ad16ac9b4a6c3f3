/* The mappings, and the pages, that are used mostly from a node other than their own. */
#include "analyze/passes/cells.h"

enum {
	ENOUGH_SAMPLES = 5,
	/* A node with this share of the samples is the memory's one real user. */
	DOMINANT_PERCENT = 80,
};

struct region_key {
	uint64_t mapping, page; /* page is 0 for a whole mapping */
};

struct region {
	struct region_key key;
	uint64_t samples, remote;
	uint16_t home; /* NODE_UNKNOWN if unknown */
	bool has_several_homes;
	uint16_t busiest_node;
	uint64_t busiest_samples;
};

struct regions {
	const struct analysis *analysis;
	bool by_page;
	struct dictionary numbers;
	VECTOR(struct region) all;
	struct map node_samples; /* region << 16 | node */
};

static void regions_free(struct regions *regions)
{
	dictionary_free(&regions->numbers);
	vector_free(&regions->all);
	map_free(&regions->node_samples);
	free(regions);
}

DEFINE_CLEANUP(struct regions, regions_free)

static void *mappings_start(const struct analysis *analysis)
{
	struct regions *regions = memory_zeroed(1, sizeof(*regions));
	regions->analysis = analysis;
	return regions;
}

static void *pages_start(const struct analysis *analysis)
{
	struct regions *regions = mappings_start(analysis);
	regions->by_page = true;
	return regions;
}

static void region_add(struct regions *regions, uint64_t number, const struct access *access)
{
	struct region *region = &regions->all.items[number];
	uint16_t node = recording_node_of(&regions->analysis->recording, access->cpu),
		 home = access->home_node;
	/* Without a home node, only a load from DRAM tells where the memory is. */
	bool from_dram = access->level == LEVEL_LOCAL_DRAM || access->level == LEVEL_REMOTE_DRAM;
	if (!access_is_counted(access) || node == NODE_UNKNOWN ||
	    (home == NODE_UNKNOWN && !from_dram))
		return;
	region->samples++;
	region->remote += home == NODE_UNKNOWN ? access->level == LEVEL_REMOTE_DRAM : home != node;
	if (region->home == NODE_UNKNOWN)
		region->home = home;
	region->has_several_homes |= home != NODE_UNKNOWN && home != region->home;
	uint64_t samples = ++map_entry(&regions->node_samples, number << 16 | node)->value;
	if (samples > region->busiest_samples) {
		region->busiest_samples = samples;
		region->busiest_node = node;
	}
}

static void run_place(void *context, const struct line_run *run)
{
	struct regions *regions = context;
	if (run->line_id == LINE_NONE || (!regions->by_page && !run->mapping))
		return;
	struct region_key key = {run->mapping,
	                         regions->by_page ? run->address & -(uint64_t)PAGE_BYTES : 0};
	uint32_t number = dictionary_number(&regions->numbers, &key, sizeof(key), NULL);
	if (number == regions->all.count)
		vector_push(&regions->all, (struct region){key, .home = NODE_UNKNOWN});
	run_for_each(access, run)
		region_add(regions, number, access);
}

static struct cell cell_advice(const struct region *region)
{
	if (100 * region->busiest_samples >= DOMINANT_PERCENT * region->samples)
		return cell_format("move it to node %u", region->busiest_node);
	return cell_text(region->has_several_homes ? "partition it by node"
	                                           : "interleave or copy it");
}

static const struct column columns[] = {
	COLUMN("address"),
	COLUMN("size", NULL, COLUMN_DETAIL),
	COLUMN("pid", NULL, COLUMN_OPTIONAL),
	COLUMN("mapping", NULL, COLUMN_SHRINK),
	COLUMN("samples"),
	COLUMN("remote_samples", NULL, COLUMN_DATA),
	COLUMN("remote_percent", "remote"),
	COLUMN("home_node", "home"),
	COLUMN("busiest_node", "main user"),
	COLUMN("advice"),
};

static void region_list(struct table *table, const struct regions *regions,
                        const struct region *region)
{
	const struct recorded_mapping *mapping =
		recording_mapping(&regions->analysis->recording, (uint32_t)region->key.mapping);
	bool one_home = region->home != NODE_UNKNOWN && !region->has_several_homes;
	table_add(table, cell_address(regions->by_page ? region->key.page : mapping->start),
	          cell_count(regions->by_page ? PAGE_BYTES : mapping->size),
	          cell_if(mapping->pid >= 0, cell_integer(mapping->pid)), cell_text(mapping->path),
	          cell_count(region->samples), cell_count(region->remote),
	          cell_share(region->remote, region->samples),
	          cell_if(one_home, cell_integer(region->home)), cell_integer(region->busiest_node),
	          cell_advice(region));
}

static struct table *regions_finish(void *state)
{
	CLEANUP(regions_free_at_exit) struct regions *regions = state;
	if (!regions->node_samples.count)
		return table_absent("no sample tells where its memory is.");
	struct table *table = table_new(columns);
	vector_for_each(region, &regions->all)
		if (region->samples >= ENOUGH_SAMPLES && 2 * region->remote > region->samples)
			region_list(table, regions, region);
	table->caption = string_copy(
		"Memory stays on the node that first touches it. To move or interleave it, "
		"initialize it from its users, or use mbind(2) or numactl(8).");
	table_keep_top(table, regions->analysis, "remote_samples", USUAL_LINES);
	return table;
}

const struct pass remote_mappings_pass = {
	"remote_mappings", "Mappings used mostly from another node", obstacle_to_numa,
	.survey = {mappings_start, run_place, .finish = regions_finish}};
const struct pass remote_pages_pass = {
	"remote_pages", "Pages used mostly from another node", obstacle_to_numa,
	.survey = {pages_start, run_place, .finish = regions_finish}};
