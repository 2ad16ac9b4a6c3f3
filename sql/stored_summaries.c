/* Reads what the import derived: line summaries and the census. */
#include "c2cdb/stored.h"

static struct stored_line line_from_row(sqlite3_stmt *row)
{
	return (struct stored_line){
		.id = (uint32_t)(db_u64(row, 0) / 2),
		.last_id = db_u32(row, 1),
		.mapping = db_u32(row, 2),
		.address = db_u64(row, 3),
		.kernel = db_u64(row, 4),
		.summary.samples = db_u64(row, 5),
		.summary.loads = db_u64(row, 6),
		.summary.stores = db_u64(row, 7),
		.summary.local_hitm = db_u64(row, 8),
		.summary.remote_hitm = db_u64(row, 9),
		.summary.local_peer = db_u64(row, 10),
		.summary.remote_peer = db_u64(row, 11),
		.summary.store_hitm = db_u64(row, 12),
		.summary.parties = db_u32(row, 13),
		.summary.overlap_windows = db_u32(row, 14),
		.summary.verdict = db_enum(row, 15, VERDICT_COUNT),
		.summary.evidence = db_enum(row, 16, EVIDENCE_COUNT),
		.summary.doubt = db_enum(row, 17, DOUBT_COUNT),
		.summary.sizes_unknown = db_u64(row, 18),
		.representatives.writer = {db_u32(row, 19), db_u32(row, 20) % PAGE_BYTES},
		.representatives.other = {db_u32(row, 21), db_u32(row, 22) % PAGE_BYTES},
		.summary.cost = sqlite3_column_double(row, 23),
		.summary.false_share = sqlite3_column_double(row, 24),
		.summary.shared = true,
	};
}

struct error *stored_lines_load(sqlite3 *db, uint32_t line_size, stored_lines *lines)
{
	AUTO_STMT sqlite3_stmt *select = NULL;
	TRY(db_prepare(db,
	               "SELECT * FROM summary_rows WHERE id & 1 = (SELECT ? > line_size FROM "
	               "recording_row)",
	               &select));
	db_bind(select, "u", line_size);
	struct error *error = NULL;
	while (db_next(select, &error))
		vector_push(lines, line_from_row(select));
	return error;
}

static struct error *census_rows_load(sqlite3 *db, struct census *census)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	TRY(db_prepare(db, "SELECT * FROM census_rows", &row));
	struct error *error = NULL;
	while (db_next(row, &error))
		*vector_add(&census->rows) = (struct census_row){
			.class.kind = db_enum(row, 0, KIND_COUNT),
			.class.op = db_enum(row, 1, OP_COUNT),
			.class.level = db_enum(row, 2, LEVEL_COUNT),
			.class.flags = db_u32(row, 3),
			.class.has_address = db_u64(row, 4),
			.count = db_u64(row, 5),
			.costed = db_u64(row, 6),
			.cost = sqlite3_column_double(row, 7),
		};
	return error;
}

struct error *stored_census_load(sqlite3 *db, struct census *census)
{
	TRY(census_rows_load(db, census));
	AUTO_STMT sqlite3_stmt *row = NULL;
	TRY(db_prepare(db, "SELECT * FROM latency_rows", &row));
	struct error *error = NULL;
	while (db_next(row, &error))
		*vector_add(&census->latencies) = (struct census_latency){
			.level = db_enum(row, 0, LEVEL_COUNT),
			.store = db_u64(row, 1),
			.latency = db_u32(row, 2),
			.count = db_u64(row, 3),
		};
	return error;
}

struct error *stored_named_lines_load(sqlite3 *db, struct map *line_ids)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	struct error *error = db_prepare(db, "SELECT line FROM object_rows", &row);
	while (!error && db_next(row, &error))
		map_entry(line_ids, db_u64(row, 0))->value = true;
	return error;
}

struct error *stored_lines_between(sqlite3 *db, uint32_t line_id, int64_t from, int64_t to,
                                   struct stored_line *lines)
{
	AUTO_STMT sqlite3_stmt *range = NULL;
	TRY(db_prepare(
		db,
		"SELECT min(id), max(id) FROM line_rows WHERE id BETWEEN ?1 - 256 AND ?1 + 256"
		" AND page = (SELECT page FROM line_rows WHERE id = ?1)"
		" AND address & ?2 BETWEEN ?3 AND ?4",
		&range));
	db_bind(range, "uuii", line_id, PAGE_BYTES - 1, from, to - 1);
	struct error *error = NULL;
	if (db_next(range, &error) && db_u32(range, 0)) {
		lines->id = db_u32(range, 0);
		lines->last_id = db_u32(range, 1);
	}
	return error;
}
