#include "collect/import/region_tally.h"

#include <math.h>

#include "collect/import/region_finder.h"
#include "collect/import/region_slices.h"

enum {
	/* A region is kept if this many samples went to its memory, and one in this many of all. */
	FEWEST_SAMPLES = 10,
	SAMPLE_DIVISOR = 1000,
	/* A page with this many ticks, and one in this many of all, stays in a cache. */
	HOT_PAGE_TICKS = 4,
	HOT_PAGE_DIVISOR = 512,
};

struct mean {
	double sum;
	uint64_t count;
};

struct region_sums {
	struct mean remote_latency;
	uint64_t page_number, samples_on_page;
	double unplaced_cost;
};

struct region_tally {
	const struct import_input *input;
	bool is_spe;
	uint64_t recorded_samples, memory_samples, page_number;
	struct region_finder finder;
	VECTOR(struct region_sums) sums; /* by region */
	struct region_slices slices;
	struct map user_places, home_places; /* to the index in the region's own list, + 1 */
	struct mean local_latency;
};

enum reach {
	REACH_OTHER,    /* a cache, or not known */
	REACH_UNPLACED, /* a tick whose page the recorder had no time to ask about */
	REACH_LOCAL,
	REACH_REMOTE
};

struct region_tally *region_tally_new(const struct import_input *input, struct heap_blocks *heap,
                                      uint64_t samples)
{
	if (input->header->nodes.count < 2)
		return NULL;
	struct region_tally *tally = memory_zeroed(1, sizeof(*tally));
	tally->input = input;
	tally->is_spe = events_rules(&input->events, input->header).source == SOURCE_SPE;
	tally->recorded_samples = samples;
	tally->finder.heap = heap;
	images_init(&tally->finder.images, input->binaries, input->tasks);
	return tally;
}

void region_tally_free(struct region_tally *tally)
{
	region_finder_free(&tally->finder);
	vector_free(&tally->sums);
	region_slices_free(&tally->slices);
	map_free(&tally->user_places);
	map_free(&tally->home_places);
	free(tally);
}

static uint16_t node_of(const struct perf_header *header, uint16_t cpu)
{
	int32_t node = cpu < header->cpus.count ? header->cpus.items[cpu].node : -1;
	return node >= 0 && node < NODE_LIMIT ? (uint16_t)node : NODE_UNKNOWN;
}

/* By the sample's level where that tells, and otherwise by the page's node. */
static enum reach reach_of(const struct region_tally *tally, const struct access *access,
                           uint16_t node)
{
	enum reach by_page = access->home_node == NODE_UNKNOWN ? REACH_OTHER
	                     : access->home_node == node       ? REACH_LOCAL
	                                                       : REACH_REMOTE;
	enum reach by_flag = access->flags & FLAG_REMOTE ? REACH_REMOTE : REACH_OTHER;
	/* The wait for a contended line is a finding's, wherever the line lives. */
	if (node == NODE_UNKNOWN || access->contended)
		return REACH_OTHER;
	if (access->kind == KIND_TICK)
		return access->flags & FLAG_BESIDE_HARDWARE ? REACH_OTHER : by_page ?: REACH_UNPLACED;
	switch (access->level) {
	case LEVEL_REMOTE_DRAM:
		return REACH_REMOTE;
	/* Arm's cores have one source for any node's DRAM, and one for all of another chip. */
	case LEVEL_LOCAL_DRAM:
		return tally->is_spe ? by_page : REACH_LOCAL;
	case LEVEL_PEER:
		return tally->is_spe && by_flag && by_page == REACH_REMOTE ? REACH_REMOTE
		                                                           : REACH_OTHER;
	case LEVEL_CXL_PMEM:
		return by_flag ?: by_page;
	case LEVEL_UNKNOWN:
		return by_flag ?: access->flags & FLAG_L2_MISS ? by_page : REACH_OTHER;
	default:
		return REACH_OTHER;
	}
}

static void users_count(struct region_tally *tally, uint32_t number, const struct access *access,
                        uint16_t node, bool remote)
{
	struct memory_region *region = &tally->finder.regions.items[number];
	struct map_entry *place = map_entry(
		&tally->user_places, hash_mix(number) + ((uint64_t)access->thread << 16 | node));
	if (!place->value) {
		vector_push(&region->users, {.thread = access->thread, .node = node});
		place->value = region->users.count;
	}
	traffic_add(&region->users.items[place->value - 1].traffic,
	            (struct node_traffic){1, remote});
	if (access->home_node == NODE_UNKNOWN)
		return;
	place = map_entry(&tally->home_places, (uint64_t)number << 16 | access->home_node);
	if (!place->value) {
		vector_push(&region->homes, {.node = access->home_node});
		place->value = region->homes.count;
	}
	region->homes.items[place->value - 1].samples++;
}

static void traffic_count(struct region_tally *tally, uint32_t number, const struct access *access,
                          bool remote)
{
	struct memory_region *region = &tally->finder.regions.items[number];
	struct region_sums *sums = &tally->sums.items[number];
	traffic_add(&region->traffic, (struct node_traffic){1, remote});
	region->remote_cost += remote ? access_cost(access) : 0;
	tally->memory_samples++;
	if (access->latency && access->flags & FLAG_SAMPLED_LOAD) {
		struct mean *latency = remote ? &sums->remote_latency : &tally->local_latency;
		latency->sum += access->latency;
		latency->count++;
	}
}

static void page_pairs_count(struct region_tally *tally, uint32_t number)
{
	struct region_sums *sums = &tally->sums.items[number];
	if (sums->page_number != tally->page_number)
		sums->samples_on_page = 0;
	sums->page_number = tally->page_number;
	tally->finder.regions.items[number].pairs_on_one_page += sums->samples_on_page++;
}

static bool page_stays_cached(const struct region_tally *tally, const struct access *accesses,
                              size_t count)
{
	uint64_t ticks = 0;
	for (size_t i = 0; i < count; i++)
		ticks += accesses[i].kind == KIND_TICK;
	return ticks >= HOT_PAGE_TICKS && ticks * HOT_PAGE_DIVISOR >= tally->recorded_samples;
}

/* A thread that did not get to run between two ticks is seen twice at one access. */
static bool tick_repeats(const struct access *access, const struct access *before)
{
	return access->kind == KIND_TICK && before->kind == KIND_TICK &&
	       access->thread == before->thread && access->page_offset == before->page_offset &&
	       access->time_ns - before->time_ns <= 2 * access->period;
}

void region_tally_add(struct region_tally *tally, const struct page_batch *batch, size_t first,
                      size_t count)
{
	const struct tasks *tasks = tally->input->tasks;
	bool cached = page_stays_cached(tally, batch->accesses.items + first, count);
	tally->page_number++;
	for (size_t i = first; i < first + count; i++) {
		const struct access *access = &batch->accesses.items[i];
		uint16_t node = node_of(tally->input->header, access->cpu);
		enum reach reach = cached && access->kind == KIND_TICK
		                           ? REACH_OTHER
		                           : reach_of(tally, access, node);
		if (reach == REACH_OTHER && (!(access->op & OP_STORE) || access->contended))
			continue;
		struct spooled_sample sample = page_batch_sample(batch, i);
		struct memory_place place = spooled_place(tasks, &sample);
		region_finder_enter(&tally->finder, spooled_process(tasks, &sample), place.mapping,
		                    sample.address);
		uint32_t number =
			region_finder_find(&tally->finder, sample.address, sample.time_ns);
		struct memory_region *region = &tally->finder.regions.items[number];
		region->stores += !!(access->op & OP_STORE);
		vector_extend(&tally->sums, tally->finder.regions.count);
		if (reach == REACH_UNPLACED)
			tally->sums.items[number].unplaced_cost += access_cost(access);
		if (reach == REACH_OTHER || reach == REACH_UNPLACED)
			continue;
		traffic_count(tally, number, access, reach == REACH_REMOTE);
		if (i == first || !tick_repeats(access, access - 1))
			page_pairs_count(tally, number);
		users_count(tally, number, access, node, reach == REACH_REMOTE);
		/* Each process may map shared memory elsewhere; this is where the first did. */
		uint64_t address = region->address +
		                   (place.position - tally->finder.origins.items[number].position);
		region_slices_add(&tally->slices, number, region,
		                  &(struct slice_sample){place.region, address, access->thread,
		                                         node, access->home_node,
		                                         reach == REACH_REMOTE});
	}
}

static double mean_value(struct mean mean)
{
	return mean.count ? mean.sum / (double)mean.count : NAN;
}

struct error *region_tally_store(struct region_tally *tally, sqlite3 *db)
{
	memory_regions *all = &tally->finder.regions;
	region_slices_finish(&tally->slices, all);
	AUTO_VECTOR memory_regions kept = {0};
	for (size_t number = 0; number < tally->sums.count; number++) {
		struct memory_region *region = &all->items[number];
		region->remote_latency = mean_value(tally->sums.items[number].remote_latency);
		if (region->traffic.samples)
			region->remote_cost += tally->sums.items[number].unplaced_cost *
			                       (double)region->traffic.remote /
			                       (double)region->traffic.samples;
		region->local_latency = mean_value(tally->local_latency);
		if (region->traffic.samples >= FEWEST_SAMPLES &&
		    region->traffic.samples * SAMPLE_DIVISOR >= tally->memory_samples)
			vector_push(&kept, *region);
	}
	return memory_regions_store(db, &kept);
}
