#include "analyze/findings/placement.h"

#include <math.h>

#include "c2cdb/stored.h"

enum {
	FEWEST_REMOTE_SAMPLES = 20,
	LOWEST_REMOTE_PERCENT = 20,
	LOWEST_COST_PERCENT = 1,
	/* Ticks on less memory than this may all be waits for a cache. */
	CACHED_BYTES = 8 << 20,
	/* A node or a thread with this share of the samples is their one real user, or their home.
	 */
	DOMINANT_PERCENT = 80,
	/* Whoever fills a table that is only read later stores to it too. */
	READ_ONLY_STORE_PERCENT = 2,
};

static double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Among N samples spread over P pages, about N * N / 2P pairs fall on one page. */
static double bytes_in_use(const struct memory_region *region)
{
	double samples = (double)region->traffic.samples;
	double bytes = PAGE_BYTES * samples * samples / (2 * (double)region->pairs_on_one_page + 1);
	return region->is_several ? bytes : fmin(bytes, (double)region->size);
}

/* NODE_UNKNOWN unless one node dominates SAMPLES, which are by node. */
static uint16_t node_dominant(const struct map *samples)
{
	uint64_t total = 0;
	map_for_each(entry, samples)
		total += entry->value;
	map_for_each(entry, samples)
		if (percent_of(entry->value, total) >= DOMINANT_PERCENT)
			return (uint16_t)entry->key;
	return NODE_UNKNOWN;
}

static void map_count(struct map *map, uint64_t key, uint64_t count)
{
	if (count)
		map_entry(map, key)->value += count;
}

static void users_sum(struct placement_problem *problem)
{
	AUTO_MAP struct map by_node = {0};
	AUTO_MAP struct map by_home = {0};
	vector_for_each(user, &problem->region->users) {
		id_set_add(&problem->threads, user->thread);
		id_set_add(&problem->nodes, user->node);
		if (user->traffic.remote)
			id_set_add(&problem->remote_threads, user->thread);
		map_count(&by_node, user->node, user->traffic.samples);
	}
	vector_for_each(home, &problem->region->homes) {
		id_set_add(&problem->home_nodes, home->node);
		map_count(&by_home, home->node, home->samples);
	}
	problem->main_node = node_dominant(&by_node);
	problem->main_home = node_dominant(&by_home);
}

static bool threads_wander(const struct memory_region *region)
{
	AUTO_MAP struct map most_on_one_node = {0};
	vector_for_each(user, &region->users)
		if (user->traffic.samples > map_get(&most_on_one_node, user->thread))
			map_entry(&most_on_one_node, user->thread)->value = user->traffic.samples;
	uint64_t settled = 0;
	map_for_each(entry, &most_on_one_node)
		settled += entry->value;
	return percent_of(settled, region->traffic.samples) < DOMINANT_PERCENT;
}

/* Without home nodes, memory that one node finds local and all others remote lies on that node. */
static bool region_is_spread(const struct placement_problem *problem)
{
	if (problem->home_nodes.count)
		return problem->main_home == NODE_UNKNOWN;
	AUTO_MAP struct map local = {0};
	vector_for_each(user, &problem->region->users)
		map_count(&local, user->node, user->traffic.samples - user->traffic.remote);
	return local.count && node_dominant(&local) == NODE_UNKNOWN;
}

static enum placement_remedy remedy_choose(const struct placement_problem *problem,
                                           const struct recording *recording)
{
	const struct memory_region *region = problem->region;
	if (percent_of(region->neighbours_of_one_thread, region->neighbours) >= DOMINANT_PERCENT &&
	    threads_wander(region))
		return PLACEMENT_PIN;
	if (problem->main_node != NODE_UNKNOWN)
		return PLACEMENT_MOVE;
	if (percent_of(region->neighbours_of_one_node, region->neighbours) >= DOMINANT_PERCENT)
		return PLACEMENT_FIRST_TOUCH;
	if ((recording->samples_stores || recording_is_timer(recording)) &&
	    percent_of(region->stores, region->traffic.samples) < READ_ONLY_STORE_PERCENT)
		return PLACEMENT_COPY;
	return region_is_spread(problem) ? PLACEMENT_PARTITION : PLACEMENT_INTERLEAVE;
}

static char *object_words(const struct memory_region *region)
{
	if (region->kind == REGION_HEAP && region->name)
		return string_format("memory allocated at %s", region->name);
	if (!region->name)
		return string_copy(region->pid < 0 ? "kernel memory"
		                                   : "memory in no known mapping");
	return string_copy(strcmp(region->name, "//anon") ? region->name : "anonymous memory");
}

static bool region_is_problem(const struct memory_region *region, const struct filter *filter,
                              double cost_percent)
{
	bool chosen = !filter->threads;
	vector_for_each(user, &region->users)
		chosen |= filter->threads && user->thread < filter->recording->threads.count &&
		          filter->threads[user->thread];
	return chosen && region->traffic.remote >= FEWEST_REMOTE_SAMPLES &&
	       percent_of(region->traffic.remote, region->traffic.samples) >=
	               LOWEST_REMOTE_PERCENT &&
	       (isnan(cost_percent) || cost_percent >= LOWEST_COST_PERCENT) &&
	       (!recording_is_timer(filter->recording) || bytes_in_use(region) >= CACHED_BYTES);
}

static int problem_compare(const void *first, const void *second)
{
	const struct memory_region *a = ((const struct placement_problem *)first)->region;
	const struct memory_region *b = ((const struct placement_problem *)second)->region;
	return COMPARE(b->remote_cost, a->remote_cost)
	               ?: COMPARE(b->traffic.remote, a->traffic.remote) ?: COMPARE(a, b);
}

struct error *placement_problems_find(sqlite3 *db, const struct filter *filter,
                                      struct placement_problems *problems)
{
	TRY(memory_regions_load(db, &problems->regions));
	if (!problems->regions.count)
		return NULL;
	CLEANUP(census_free) struct census census = {0};
	TRY(stored_census_load(db, &census));
	struct totals totals = totals_sum(&census);
	vector_for_each(region, &problems->regions) {
		struct placement_problem problem = {
			.region = region,
			.remote_percent =
				percent_of(region->traffic.remote, region->traffic.samples),
			.cost_percent = totals_cost_percent(&totals, region->remote_cost),
			.extra_latency = region->remote_latency - region->local_latency,
		};
		if (!region_is_problem(region, filter, problem.cost_percent))
			continue;
		problem.object = object_words(region);
		users_sum(&problem);
		problem.remedy = remedy_choose(&problem, filter->recording);
		vector_push(&problems->all, problem);
	}
	vector_sort(&problems->all, problem_compare);
	return NULL;
}

void placement_problems_free(struct placement_problems *problems)
{
	vector_for_each(problem, &problems->all) {
		free(problem->object);
		vector_free(&problem->threads);
		vector_free(&problem->remote_threads);
		vector_free(&problem->nodes);
		vector_free(&problem->home_nodes);
	}
	vector_free(&problems->all);
	memory_regions_free(&problems->regions);
}
