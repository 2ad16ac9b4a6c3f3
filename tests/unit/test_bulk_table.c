/* SQLite itself must accept, and read back, the pages that we write. */
#include <fcntl.h>

#include "collect/import/bulk_table.h"
#include "tests/support/harness.h"

enum {
	WIDE_COLUMNS = 28
};

typedef void row_maker(struct bulk_row *row, uint64_t id);

static void table_fill(const char *columns, uint64_t count, row_maker *make)
{
	AUTO_CLOSE int descriptor = open("t.db", O_RDWR | O_CREAT | O_TRUNC, 0600);
	AUTO_DB sqlite3 *db = NULL;
	assert_ok(db_create("t.db", &db));
	assert_ok(db_execute(db, text("CREATE TABLE t (id INTEGER PRIMARY KEY, %s)", columns)));
	CLEANUP(bulk_file_free) struct bulk_file file = {0};
	CLEANUP(bulk_table_free) struct bulk_table table = {0};
	assert_ok(bulk_file_start(&file, descriptor));
	assert_ok(bulk_table_start(&table, &file, db, "t"));
	for (uint64_t id = 1; id <= count; id++) {
		BULK_ROW(row);
		make(&row, id);
		bulk_table_add(&table, id, &row);
	}
	bulk_table_finish(&table);
	assert_ok(bulk_file_finish(&file));
	/* The connection that was open all along must see the new pages, and add its own after
	 * them. */
	assert_ok(db_execute(db, "CREATE TABLE later AS SELECT * FROM t LIMIT 2000"));
	assert_string_equal(sql("t.db", "PRAGMA integrity_check"), "ok");
	assert_string_equal(sql("t.db", "SELECT count(*) FROM t"), text("%ju", (uintmax_t)count));
}

static void edge_row(struct bulk_row *row, uint64_t id)
{
	uint64_t power = UINT64_C(1) << (id - 1);
	bulk_integer(row, power);
	bulk_integer(row, power - 1);
	bulk_null(row);
	bulk_integer(row, ~power);
	bulk_integer(row, ~(power - 1));
	bulk_real(row, (double)id / 4);
}

TEST(integers_of_every_width_and_sign_come_back)
{
	table_fill("a, b, c, d, e, f", 64, edge_row);
	assert_string_equal(sql("t.db",
	                        "SELECT count(*) FROM t WHERE a = 1 << id - 1 AND e = -1 << id - 1 "
	                        "AND b = ~e AND c IS NULL AND d = ~a AND f = id / 4.0"),
	                    "64");
}

static void wide_row(struct bulk_row *row, uint64_t id)
{
	for (size_t i = 0; i < WIDE_COLUMNS; i++)
		bulk_integer(row, id << 40 | UINT64_C(1) << 62);
}

static const char *wide_columns(void)
{
	const char *columns = "c0";
	for (int i = 1; i < WIDE_COLUMNS; i++)
		columns = text("%s, c%d", columns, i);
	return columns;
}

TEST(trees_of_every_depth_are_sound)
{
	/* 62 of these rows fill a leaf, and 1169 leaves an interior page. */
	static const uint64_t counts[] = {0, 1, 62, 63, 64, 500, 62 * 1169, 62 * 1170 + 40, 160000};
	for (size_t i = 0; i < ARRAY_COUNT(counts); i++) {
		table_fill(wide_columns(), counts[i], wide_row);
		assert_string_equal(
			sql("t.db",
		            "SELECT count(*) FROM t a JOIN t b ON b.id = a.c27 >> 40 & 0xfffff"),
			text("%ju", (uintmax_t)counts[i]));
	}
}

TEST(a_file_past_one_gibibyte_leaves_the_lock_page_alone)
{
	table_fill(wide_columns(), 4150000, wide_row);
	assert_string_equal(sql("t.db", "SELECT page_count * page_size > 1 << 30 "
	                                "FROM pragma_page_count, pragma_page_size"),
	                    "1");
}

SUITE(CASE(integers_of_every_width_and_sign_come_back), CASE(trees_of_every_depth_are_sound),
      CASE(a_file_past_one_gibibyte_leaves_the_lock_page_alone))
