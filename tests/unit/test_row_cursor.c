/* The direct reader of b-trees against SELECT, on tables that SQLite itself wrote. */
#include "sql/row_cursor.h"
#include "tests/support/harness.h"

static const char *const columns[] = {"b", "a", "missing"};

/* Gaps, every size of integer, and pages that deletions have emptied. */
static sqlite3 *numbers_open(int page_size)
{
	sqlite3 *db = NULL;
	assert_int_equal(sqlite3_open(text("%d.db", page_size), &db), SQLITE_OK);
	assert_ok(db_execute(
		db, text("PRAGMA page_size = %d; PRAGMA synchronous = OFF;"
	                 "CREATE TABLE numbers (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER);"
	                 "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
	                 " INSERT INTO numbers SELECT 3 * i, (i * 2654435761 << 17) >> (i %% 64),"
	                 " nullif(i %% 5 - 2, 2) FROM n;"
	                 "DELETE FROM numbers WHERE id %% 7000 < 2000",
	                 page_size)));
	return db;
}

static void range_check(sqlite3 *db, struct row_cursor *cursor, const uint8_t *places,
                        uint64_t first, uint64_t end)
{
	AUTO_STMT sqlite3_stmt *row = NULL;
	assert_ok(db_prepare(db, "SELECT id, b, a, 0 FROM numbers WHERE id >= ? AND id < ?", &row));
	db_bind(row, "ii", first, end);
	struct error *error = NULL;
	row_cursor_seek(cursor, first);
	while (db_next(row, &error)) {
		assert_true(row_cursor_next(cursor, end, &error));
		assert_int_equal(cursor->values[0], db_u64(row, 0));
		for (int i = 0; i < (int)ARRAY_COUNT(columns); i++)
			assert_int_equal(cursor->values[places[i]], db_u64(row, 1 + i));
	}
	assert_false(row_cursor_next(cursor, end, &error));
	assert_ok(error);
}

TEST(any_range_is_what_select_gives)
{
	for (int page_size = 512; page_size <= 65536; page_size *= 128) {
		AUTO_DB sqlite3 *db = numbers_open(page_size);
		struct integer_table table;
		uint8_t places[ARRAY_COUNT(columns)];
		assert_ok(
			integer_table_open(db, "numbers", columns, sizeof(places), places, &table));
		CLEANUP(row_cursor_free) struct row_cursor cursor = {.table = &table};
		range_check(db, &cursor, places, 0, INT64_MAX);
		uint64_t seed = 1, first = 0;
		for (int i = 0; i < 500; i++) {
			uint64_t end = first + random_next(&seed) % 900;
			range_check(db, &cursor, places, first, end);
			first = i % 2 ? end : random_next(&seed) % 61000;
		}
	}
}

TEST(a_value_that_is_no_integer_is_damage)
{
	static const char *const values[] = {"1.5", "'text'", "zeroblob(5000)"};
	AUTO_DB sqlite3 *db = numbers_open(512);
	for (size_t i = 0; i < ARRAY_COUNT(values); i++) {
		assert_ok(db_execute(db,
		                     text("UPDATE numbers SET a = %s WHERE id = 3000", values[i])));
		struct integer_table table;
		uint8_t places[ARRAY_COUNT(columns)];
		assert_ok(
			integer_table_open(db, "numbers", columns, sizeof(places), places, &table));
		CLEANUP(row_cursor_free) struct row_cursor cursor = {.table = &table};
		struct error *error = NULL;
		while (row_cursor_next(&cursor, UINT64_MAX, &error))
			assert_true(cursor.values[0] < 3000);
		assert_fails(error, "numbers is malformed");
	}
}

SUITE(CASE(any_range_is_what_select_gives), CASE(a_value_that_is_no_integer_is_damage))
