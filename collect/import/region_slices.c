#include "collect/import/region_slices.h"

#include "c2cdb/access.h"

enum {
	SLICE_BYTES = 1 << 20,
	PART_LIMIT = 8,
	/* Where users are mixed, chance makes short stretches look remote. */
	FEWEST_PART_SAMPLES = 10,
	PART_DIVISOR = 20, /* of the region's remote samples */
};

/* Finds the node that most samples have, if any does, without counting them all. */
struct majority {
	uint32_t lead;
	uint16_t node;
};

struct slice {
	uint32_t region, space;
	uint64_t first_address, last_address;
	struct node_traffic traffic;
	struct majority user, home;
	uint32_t last_thread;
	uint16_t last_node;
};

static void majority_vote(struct majority *majority, uint16_t node)
{
	if (!majority->lead)
		majority->node = node;
	majority->lead += majority->node == node ? 1 : UINT32_MAX;
}

static void neighbours_count(struct memory_region *region, const struct slice *before,
                             uint32_t thread, uint16_t node)
{
	region->neighbours++;
	region->neighbours_of_one_node += before->last_node == node;
	region->neighbours_of_one_thread += before->last_thread == thread;
}

void region_slices_add(struct region_slices *slices, uint32_t number, struct memory_region *region,
                       const struct slice_sample *sample)
{
	uint64_t key = hash_mix((uint64_t)number << 32 | sample->space) +
	               (sample->address - region->address) / SLICE_BYTES;
	struct map_entry *place = map_entry(&slices->places, key);
	if (place->value) {
		neighbours_count(region, &slices->all.items[place->value - 1], sample->thread,
		                 sample->node);
	} else {
		vector_push(
			&slices->all,
			{.region = number, .space = sample->space, .first_address = UINT64_MAX});
		place->value = slices->all.count;
	}
	struct slice *slice = &slices->all.items[place->value - 1];
	slice->first_address = MINIMUM(slice->first_address, sample->address);
	slice->last_address = MAXIMUM(slice->last_address, sample->address);
	slice->last_thread = sample->thread;
	slice->last_node = sample->node;
	traffic_add(&slice->traffic, (struct node_traffic){1, sample->remote});
	if (sample->remote) {
		majority_vote(&slice->user, sample->node);
		majority_vote(&slice->home, sample->home_node);
	}
}

static int slice_compare(const void *first, const void *second)
{
	const struct slice *a = first, *b = second;
	return COMPARE(a->region, b->region)
	               ?: COMPARE(a->space, b->space) ?: COMPARE(a->first_address, b->first_address);
}

static bool slice_is_remote(const struct slice *slice)
{
	return 4 * slice->traffic.remote >= 3 * slice->traffic.samples;
}

static bool slices_are_one_part(const struct slice *before, const struct slice *slice)
{
	return slice_is_remote(before) && before->user.node == slice->user.node &&
	       before->home.node == slice->home.node;
}

static void part_end(struct memory_region *region)
{
	if (!region->parts.count)
		return;
	uint64_t remote = region->parts.items[region->parts.count - 1].traffic.remote;
	if (remote < FEWEST_PART_SAMPLES || remote * PART_DIVISOR < region->traffic.remote)
		region->parts.count--;
}

static int part_compare_traffic(const void *first, const void *second)
{
	const struct region_part *a = first, *b = second;
	return COMPARE(b->traffic.remote, a->traffic.remote) ?: COMPARE(a->address, b->address);
}

static int part_compare_address(const void *first, const void *second)
{
	return COMPARE(((const struct region_part *)first)->address,
	               ((const struct region_part *)second)->address);
}

static void parts_finish(struct memory_region *region)
{
	part_end(region);
	vector_sort(&region->parts, part_compare_traffic);
	region->parts.count = MINIMUM(region->parts.count, (size_t)PART_LIMIT);
	vector_sort(&region->parts, part_compare_address);
}

void region_slices_finish(struct region_slices *slices, memory_regions *regions)
{
	vector_sort(&slices->all, slice_compare);
	const struct slice *before = NULL;
	vector_for_each(slice, &slices->all) {
		struct memory_region *region = &regions->items[slice->region];
		bool follows =
			before && before->region == slice->region && before->space == slice->space;
		if (follows)
			neighbours_count(region, before, slice->last_thread, slice->last_node);
		if (slice_is_remote(slice)) {
			if (!follows || !slices_are_one_part(before, slice)) {
				part_end(region);
				vector_push(&region->parts,
				            {slice->first_address, .user_node = slice->user.node,
				             .home_node = slice->home.node});
			}
			struct region_part *part = &region->parts.items[region->parts.count - 1];
			part->size = slice->last_address + 1 - part->address;
			traffic_add(&part->traffic, slice->traffic);
		}
		before = slice;
	}
	vector_for_each(region, regions)
		parts_finish(region);
}

void region_slices_free(struct region_slices *slices)
{
	vector_free(&slices->all);
	map_free(&slices->places);
}
