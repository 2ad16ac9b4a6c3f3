#include "analyze/diff/placement_changes.h"

#include "analyze/diff/comparison.h"
#include "analyze/findings/placement.h"

enum {
	/* A remote share has changed if it moved by this many points, and by more than chance. */
	SMALLEST_CHANGE_PERCENT = 10,
	STANDARD_ERRORS = 3,
};

/* A region in one recording. Either may be NULL. */
struct side {
	const struct memory_region *region;
	const struct placement_problem *problem;
};

/* Higher is better, and 0 is another region. An edit moves an allocation to another line. */
static int likeness(const struct memory_region *a, const struct memory_region *b)
{
	const char *first = a->name ?: "", *second = b->name ?: "";
	if (a->kind != b->kind || (a->pid < 0) != (b->pid < 0))
		return 0;
	if (!strcmp(first, second))
		return 2 + (a->size == b->size);
	return a->kind == REGION_HEAP && a->size == b->size &&
	       !strncmp(first, second, strcspn(first, ":") + 1);
}

/* TAKEN has a place for each of the regions of AMONG. */
static struct side counterpart_take(const struct memory_region *region,
                                    const struct placement_problems *among, bool *taken)
{
	struct side side = {0};
	int best = 0;
	vector_for_each(other, &among->regions) {
		int score = taken[other - among->regions.items] ? 0 : likeness(region, other);
		if (score > best || (score && score == best &&
		                     other->traffic.remote > side.region->traffic.remote)) {
			best = score;
			side.region = other;
		}
	}
	if (side.region)
		taken[side.region - among->regions.items] = true;
	vector_for_each(problem, &among->all)
		if (problem->region == side.region)
			side.problem = problem;
	return side;
}

static double remote_share(const struct memory_region *region)
{
	return region && region->traffic.samples
	               ? (double)region->traffic.remote / (double)region->traffic.samples
	               : NAN;
}

static double share_variance(const struct memory_region *region)
{
	return remote_share(region) * (1 - remote_share(region)) / (double)region->traffic.samples;
}

static enum change_kind change_of(struct side old, struct side new)
{
	if (!old.region || !new.region)
		return old.problem ? CHANGE_FIXED : CHANGE_NEW;
	double growth = remote_share(new.region) - remote_share(old.region);
	double noise =
		STANDARD_ERRORS * sqrt(share_variance(old.region) + share_variance(new.region));
	if (!(fabs(growth) >= fmax(noise, SMALLEST_CHANGE_PERCENT / 100.0)))
		return CHANGE_SAME;
	if (growth < 0)
		return new.problem ? CHANGE_BETTER : CHANGE_FIXED;
	return old.problem ? CHANGE_WORSE : CHANGE_NEW;
}

static const struct column columns[] = {
	COLUMN("change"),
	COLUMN("object", NULL, COLUMN_SHRINK),
	COLUMN("old_remote_percent", "remote: old"),
	COLUMN("new_remote_percent", "new"),
	COLUMN("old_cost_percent", NULL, COLUMN_DATA),
	COLUMN("new_cost_percent", NULL, COLUMN_DATA),
};

static void change_add(struct table *table, struct side old, struct side new, bool comparable)
{
	const struct placement_problem *problem = new.problem ?: old.problem;
	table_add(table, cell_change(comparable ? change_of(old, new) : CHANGE_UNKNOWN),
	          cell_text(problem->object), cell_percent(100 * remote_share(old.region)),
	          cell_percent(100 * remote_share(new.region)),
	          cell_if(old.problem, cell_percent(old.problem->cost_percent)),
	          cell_if(new.problem, cell_percent(new.problem->cost_percent)));
}

/* Memory has other names with --heap, so a problem may live on under one that does not match. */
static bool has_kind(const struct placement_problems *problems, enum region_kind kind)
{
	vector_for_each(region, &problems->regions)
		if (region->kind == kind)
			return true;
	return false;
}

struct error *placement_changes_put(struct table *document, const struct analysis *old,
                                    const struct analysis *new)
{
	AUTO_PLACEMENT_PROBLEMS struct placement_problems before = {0};
	AUTO_PLACEMENT_PROBLEMS struct placement_problems after = {0};
	TRY(placement_problems_find(old->db, &old->scanner->filter, &before));
	TRY(placement_problems_find(new->db, &new->scanner->filter, &after));
	/* A recording with no regions had one node, or could not tell where memory is. */
	bool comparable = before.regions.count && after.regions.count &&
	                  has_kind(&before, REGION_HEAP) == has_kind(&after, REGION_HEAP);
	AUTO_FREE bool *taken_before = memory_zeroed(before.regions.count + 1, sizeof(bool));
	AUTO_FREE bool *taken_after = memory_zeroed(after.regions.count + 1, sizeof(bool));
	struct table *table = table_new(columns);
	vector_for_each(problem, &before.all) {
		taken_before[problem->region - before.regions.items] = true;
		struct side now = counterpart_take(problem->region, &after, taken_after);
		change_add(table, (struct side){problem->region, problem}, now, comparable);
	}
	vector_for_each(problem, &after.all)
		if (!taken_after[problem->region - after.regions.items])
			change_add(table, counterpart_take(problem->region, &before, taken_before),
			           (struct side){problem->region, problem}, comparable);
	table_put(document, "placement", "NUMA placement", table->row_count ? 0 : COLUMN_DATA,
	          cell_table(table));
	return NULL;
}
