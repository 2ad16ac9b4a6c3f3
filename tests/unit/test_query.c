/* The query command and the named queries. */
#include "c2cdb/named_queries.h"
#include "tests/support/harness.h"
#include "tests/support/pair.h"

static void pair_import(void)
{
	pair_write("perf.data");
	run_ok("c2cdb import");
}

static const char *query_json(const char *arguments)
{
	return json(run_ok("c2cdb query --format json %s", arguments), "$");
}

TEST(values_keep_their_types)
{
	pair_import();
	assert_string_equal(
		query_json(
			"\"SELECT -9007199254740993 a, 0.5 b, 'x\\\"' c, NULL d, x'ff' e, 2 a\""),
		"[{\"a\":-9007199254740993,\"b\":0.5,\"c\":\"x\\\"\",\"d\":null,\"e\":\"ff\",\"a:"
		"6\":2}]");
	assert_string_equal(query_json("'SELECT 1 WHERE 0'"), "[]");
}

TEST(parameters_are_values_and_never_sql)
{
	pair_import();
	assert_string_equal(
		query_json("'SELECT :a a, :b b, :c c, :d d' a=7 b=2.5 c=0x10 \"d=' OR 1\""),
		"[{\"a\":7,\"b\":2.5,\"c\":\"0x10\",\"d\":\"' OR 1\"}]");
	assert_contains(run("c2cdb query 'SELECT :a'").err, ":a has no value");
	assert_contains(run("c2cdb query hot-lines tpo=3").err, "no parameter 'tpo'");
	assert_contains(run("c2cdb query SELECT 1").err, "put SQL in quotes");
}

TEST(sql_as_an_editor_saves_it_runs)
{
	pair_import();
	static const char saved[] =
		"\xef\xbb\xbf-- count\r\nSELECT count(*) n\r\nFROM samples;\r\n-- end\r\n";
	file_write("q.sql", saved, strlen(saved));
	assert_string_equal(query_json("- <q.sql"), "[{\"n\":400}]");
	assert_contains(run("c2cdb query 'SELECT tid FROM samples WHERE\u00a0cpu'").err,
	                "no-break space");
}

TEST(nothing_can_be_written)
{
	static const char *const attempts[] = {
		"DELETE FROM sample_rows",     "DROP VIEW samples",
		"VACUUM INTO 'copy.db'",       "ATTACH 'new.db' AS new",
		"SELECT 1; DROP VIEW samples", "PRAGMA user_version = 9"};
	pair_import();
	const char *before = run_ok("cksum *");
	for (size_t i = 0; i < ARRAY_COUNT(attempts); i++)
		assert_int_not_equal(run("c2cdb query \"%s\"", attempts[i]).status, 0);
	assert_string_equal(run_ok("cksum *"), before);
}

TEST(a_closed_pipe_is_quiet_and_a_failed_write_is_not)
{
	const char *endless = "c2cdb query --format csv 'WITH n(i) AS (SELECT 1 UNION ALL SELECT i "
			      "+ 1 FROM n) SELECT i FROM n'";
	pair_import();
	assert_string_equal(run("%s | head -1", endless).err, "");
	assert_string_equal(run("trap '' PIPE; %s | head -1", endless).err, "");
	struct run full = run("c2cdb query hot-lines >/dev/full");
	assert_int_equal(full.status, 1);
	assert_contains(full.err, "No space left");
}

TEST(a_perf_data_is_imported_and_leaves_nothing_behind)
{
	pair_write("perf.data");
	assert_string_equal(
		json(run_ok("TMPDIR=. c2cdb query --format json hot-lines"), "$[0].verdict"),
		"false");
	assert_string_equal(run_ok("ls"), "perf.data\n");
}

TEST(every_named_query_is_listed_and_takes_the_parameters_it_documents)
{
	pair_import();
	CLEANUP(named_queries_free) named_queries queries = named_queries_load();
	assert_true(queries.count >= 12);
	const char *list = run_ok("c2cdb query --list");
	vector_for_each(query, &queries) {
		assert_contains(list, query->name);
		assert_string_equal(
			file_read(text("%s/sql/queries/%s.sql", getenv("SOURCE"), query->name)),
			query->sql);
		query_json(query->name);
		vector_for_each(parameter, &query->parameters)
			query_json(text("%s %.*s=1", query->name, (int)strcspn(*parameter, ":"),
			                *parameter));
	}
	assert_contains(run("c2cdb query hotlines").err, "no query is named 'hotlines'");
}

static void check_rows(const char *arguments, const char *rows)
{
	assert_string_equal(
		run_ok("c2cdb query --format csv %s | tail -n +2 | tr -d '\\r'", arguments), rows);
}

TEST(named_queries_give_the_right_answers)
{
	pair_import();
	check_rows("hot-lines", "1,0x10040,false,hitm,100,0,200,0,400,//anon\n");
	check_rows("line-writers", "0,,100,left,,,100\n8,,101,right,,,100\n");
	check_rows("line-writers line=2", "");
	check_rows("line-readers", "0,,100,left,,,100,100,300\n8,,101,right,,,100,100,300\n");
	check_rows("line-history top=2",
	           "0,100,0,load,0,,remote_hitm,300,\n0.001,100,0,store,0,,l1,,\n");
	check_rows("contention-over-time ms=0.2", "0,200,100,50\n0.2,200,100,50\n");
	check_rows("thread-traffic", "100,left,101,right,100\n101,right,100,left,100\n");
	check_rows("contended-threads top=1", "100,100,left,200,100,50,1\n");
	check_rows("contended-code top=1", "0x401000,,100,1,1\n");
	check_rows("remote-by-function", "0x401000,100,100,0,300\n0x401010,100,100,0,300\n");
	check_rows("node-matrix", "0,0,200,300\n1,0,200,300\n");
	check_rows("latency-by-function top=1", "0x401000,100,30000,300,300\n");
	check_rows("slowest-loads top=1", "300,remote_hitm,0x10040,1,,100,0,0x401000,\n");
	check_rows("by-mapping", "//anon,1,400,1,100\n");
}

TEST(a_line_is_known_by_its_id_or_any_address_in_it)
{
	pair_write("perf.data");
	const char *by_id = run_ok("c2cdb query line-writers line=1");
	assert_contains(by_id, "right");
	assert_string_equal(run_ok("c2cdb query line-writers line=0x%x", PAIR_ADDRESS + 8), by_id);
	assert_contains(run("c2cdb query line-writers line=0x40").err, "no sampled line");
	assert_contains(run("c2cdb query line-writers line=99").err, "no sampled line");
}

SUITE(CASE(a_line_is_known_by_its_id_or_any_address_in_it), CASE(values_keep_their_types),
      CASE(parameters_are_values_and_never_sql), CASE(sql_as_an_editor_saves_it_runs),
      CASE(nothing_can_be_written), CASE(a_closed_pipe_is_quiet_and_a_failed_write_is_not),
      CASE(a_perf_data_is_imported_and_leaves_nothing_behind),
      CASE(every_named_query_is_listed_and_takes_the_parameters_it_documents),
      CASE(named_queries_give_the_right_answers))
