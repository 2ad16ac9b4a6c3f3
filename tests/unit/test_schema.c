/* The database as an interface: its views, its versions, and files that only look like one. */
#include "tests/support/harness.h"
#include "tests/support/pair.h"

#define PUBLIC_COLUMNS                                                                             \
	"FROM sqlite_schema v, pragma_table_info(v.name) c WHERE v.type = 'view' AND "             \
	"v.name <> 'private_accesses'"

static void pair_import(void)
{
	pair_write("perf.data");
	run_ok("c2cdb import");
}

TEST(every_public_column_has_a_comment_in_the_database)
{
	pair_import();
	assert_string_equal(
		sql("c2c.db",
	            "SELECT v.name, c.name " PUBLIC_COLUMNS " AND NOT replace(replace("
	            "v.sql, ' ', ''), ',', '') LIKE '%%' || char(10) || c.name || '--%%'"),
		"");
}

TEST(the_manual_documents_every_public_column_and_its_examples_run)
{
	need_program("sqlite3");
	pair_import();
	const char *manual = "$SOURCE/man/c2cdb-schema.5";
	assert_string_equal(
		run_ok("sqlite3 -separator ' ' c2c.db \"SELECT v.name, c.name " PUBLIC_COLUMNS
	               "\" | "
	               "while read view column; do sed -n \"/^.SS $view$/,/^.S[SH]/p\" %s | "
	               "grep -qw $column || echo $view.$column; done",
	               manual),
		"");
	assert_contains(run_ok("sed -n '/^.EX/,/^.EE/{/^\\./d;s/\\\\(aq/'\\''/g;s/\\\\-/-/g;p}' %s "
	                       "| sqlite3 -bail c2c.db",
	                       manual),
	                "0x10040");
}

TEST(the_stock_shell_reads_every_view)
{
	need_program("sqlite3");
	pair_import();
	assert_string_equal(
		run_ok("sqlite3 c2c.db 'select * from samples limit 5' | grep -c ^hardware"),
		"5\n");
	run_ok("sqlite3 c2c.db \"SELECT 'SELECT * FROM ' || name || ';' FROM sqlite_schema WHERE "
	       "type = 'view'\" "
	       "| sqlite3 -bail c2c.db");
}

TEST(one_lines_samples_are_found_without_a_scan)
{
	pair_import();
	const char *plan =
		sql("c2c.db", "EXPLAIN QUERY PLAN SELECT * FROM samples WHERE line_id = 1");
	assert_contains(plan, "SEARCH run");
	assert_lacks(plan, "SCAN");
}

static void database_change(const char *change)
{
	run_ok("cp c2c.db changed.db");
	AUTO_DB sqlite3 *db = NULL;
	assert_int_equal(sqlite3_open("changed.db", &db), SQLITE_OK);
	assert_ok(db_execute(db, change));
}

static void check_refused(const char *change, const char *cause)
{
	database_change(change);
	struct run result = run("c2cdb report -i changed.db");
	assert_int_equal(result.status, 1);
	assert_contains(result.err, cause);
}

TEST(a_foreign_newer_or_cut_database_is_refused)
{
	pair_import();
	check_refused("PRAGMA application_id = 0", "not one of c2cdb's");
	check_refused("PRAGMA user_version = 3", "written by a newer c2cdb");
	check_refused(
		"DROP TABLE note_rows; CREATE VIEW note_rows(id, note) AS WITH n(i) AS (SELECT 1 "
		"UNION ALL SELECT i + 1 FROM n) SELECT i, 'x' FROM n",
		"damaged");
	struct run cut = run("head -c 40000 c2c.db >cut.db; c2cdb report -i cut.db");
	assert_int_equal(cut.status, 1);
	assert_contains(cut.err, "cut.db: database disk image is malformed");
}

TEST(query_uses_its_own_views_and_not_the_files)
{
	pair_import();
	database_change(
		"DROP VIEW samples; DROP VIEW threads; CREATE VIEW threads AS SELECT 7 AS tid");
	assert_contains(run_ok("c2cdb query -i changed.db 'SELECT max(tid), count(*) FROM samples "
	                       "JOIN threads USING (tid)'"),
	                "400");
}

/* Each column of each table in turn gets values that no import would write. */
TEST(no_stored_value_crashes_or_hangs_a_report)
{
	static const char *const values[] = {"NULL", "-1", "1 << 62", "70000"};
	pair_import();
	AUTO_FREE char *updates = string_copy(sql(
		"c2c.db",
		"SELECT 'UPDATE OR IGNORE ' || t.name || ' SET ' || c.name FROM sqlite_schema t, "
		"pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name <> 'word_rows' AND "
		"NOT (c.pk AND c.name IN ('id', 'cpu', 'node', 'code'))"));
	for (char *rest = updates; rest;) {
		const char *update = strsep(&rest, "\n");
		for (size_t i = 0; i < ARRAY_COUNT(values); i++) {
			database_change(text("%s = %s", update, values[i]));
			struct run result = run(
				"timeout 60 c2cdb report -i changed.db --section all %s >/dev/null",
				i % 2 ? "--show-all" : "");
			if (result.status > 1)
				fail_msg("status %d after %s = %s\n%s", result.status, update,
				         values[i], result.err);
		}
	}
}

SUITE(CASE(query_uses_its_own_views_and_not_the_files),
      CASE(every_public_column_has_a_comment_in_the_database),
      CASE(the_manual_documents_every_public_column_and_its_examples_run),
      CASE(the_stock_shell_reads_every_view), CASE(one_lines_samples_are_found_without_a_scan),
      CASE(a_foreign_newer_or_cut_database_is_refused),
      CASE(no_stored_value_crashes_or_hangs_a_report))
