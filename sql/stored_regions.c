/* Writes and reads the tables of which NUMA nodes use which memory. */
#include <math.h>

#include "c2cdb/access.h"
#include "c2cdb/memory_regions.h"

static int64_t node_stored(uint16_t node)
{
	return node == NODE_UNKNOWN ? -1 : node;
}

static struct error *details_store(sqlite3 *db, uint32_t id, const struct memory_region *region)
{
	AUTO_STMT sqlite3_stmt *insert_user = NULL;
	AUTO_STMT sqlite3_stmt *insert_home = NULL;
	AUTO_STMT sqlite3_stmt *insert_part = NULL;
	TRY(db_prepare_insert(db, "region_user_rows", &insert_user));
	TRY(db_prepare_insert(db, "region_home_rows", &insert_home));
	TRY(db_prepare_insert(db, "region_part_rows", &insert_part));
	vector_for_each(user, &region->users)
		TRY(db_run(insert_user, "uuuii", id, user->thread, user->node,
		           user->traffic.samples, user->traffic.remote));
	vector_for_each(home, &region->homes)
		TRY(db_run(insert_home, "uui", id, home->node, home->samples));
	vector_for_each(part, &region->parts)
		TRY(db_run(insert_part, "uiinnii", id, part->address, part->size,
		           node_stored(part->user_node), node_stored(part->home_node),
		           part->traffic.samples, part->traffic.remote));
	return NULL;
}

struct error *memory_regions_store(sqlite3 *db, const memory_regions *regions)
{
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare_insert(db, "region_rows", &insert));
	TRY(db_begin(db));
	uint32_t id = 0;
	vector_for_each(region, regions) {
		TRY(db_run(insert, "utiiiuiiidddiiii", region->kind, region->name,
		           (int64_t)region->pid, region->address, region->size, region->is_several,
		           region->traffic.samples, region->traffic.remote, region->stores,
		           region->remote_cost, region->remote_latency, region->local_latency,
		           region->neighbours, region->neighbours_of_one_node,
		           region->neighbours_of_one_thread, region->pairs_on_one_page));
		TRY(details_store(db, ++id, region));
	}
	return db_commit(db);
}

static uint16_t node_at(sqlite3_stmt *row, int column)
{
	bool known = !db_is_null(row, column) && db_u64(row, column) < NODE_LIMIT;
	return known ? (uint16_t)db_u64(row, column) : NODE_UNKNOWN;
}

static double real_at(sqlite3_stmt *row, int column)
{
	return db_is_null(row, column) ? NAN : sqlite3_column_double(row, column);
}

static struct node_traffic traffic_at(sqlite3_stmt *row, int column)
{
	uint64_t samples = db_u64(row, column);
	return (struct node_traffic){samples, MINIMUM(db_u64(row, column + 1), samples)};
}

static void user_add(struct memory_region *region, sqlite3_stmt *row)
{
	if (node_at(row, 2) != NODE_UNKNOWN)
		vector_push(&region->users, {db_u32(row, 1), node_at(row, 2), traffic_at(row, 3)});
}

static void home_add(struct memory_region *region, sqlite3_stmt *row)
{
	if (node_at(row, 1) != NODE_UNKNOWN)
		vector_push(&region->homes, {node_at(row, 1), db_u64(row, 2)});
}

static void part_add(struct memory_region *region, sqlite3_stmt *row)
{
	vector_push(&region->parts, {db_u64(row, 1), db_u64(row, 2), node_at(row, 3),
	                             node_at(row, 4), traffic_at(row, 5)});
}

/* The first column of QUERY is a region's id. */
static struct error *details_load(sqlite3 *db, const char *query, memory_regions *regions,
                                  void (*add)(struct memory_region *, sqlite3_stmt *))
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	struct error *error = db_prepare(db, query, &row);
	while (!error && db_next(row, &error))
		if (db_u64(row, 0) - 1 < regions->count)
			add(&regions->items[db_u64(row, 0) - 1], row);
	return error;
}

struct error *memory_regions_load(sqlite3 *db, memory_regions *regions)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	struct error *error = db_prepare(db, "SELECT * FROM region_rows ORDER BY id", &row);
	while (!error && db_next(row, &error))
		*vector_add(regions) = (struct memory_region){
			.kind = db_enum(row, 1, REGION_KIND_COUNT),
			.name = string_copy(db_text(row, 2)),
			.pid = (int32_t)db_u32(row, 3),
			.address = db_u64(row, 4),
			.size = db_u64(row, 5),
			.is_several = db_u64(row, 6),
			.traffic = traffic_at(row, 7),
			.stores = db_u64(row, 9),
			.remote_cost = sqlite3_column_double(row, 10),
			.remote_latency = real_at(row, 11),
			.local_latency = real_at(row, 12),
			.neighbours = db_u64(row, 13),
			.neighbours_of_one_node = db_u64(row, 14),
			.neighbours_of_one_thread = db_u64(row, 15),
			.pairs_on_one_page = db_u64(row, 16),
		};
	TRY(error);
	TRY(details_load(db, "SELECT * FROM region_user_rows", regions, user_add));
	TRY(details_load(db, "SELECT * FROM region_home_rows", regions, home_add));
	return details_load(db, "SELECT * FROM region_part_rows", regions, part_add);
}
