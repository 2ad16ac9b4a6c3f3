/* What watchpoints showed in recordings of tests/ticks/rare_writer.c. */
#include "tests/support/replay.h"
#include "tests/support/report_fixture.h"

static void writer_check(const char *recording)
{
	replay_import(recording);
	const char *report = report_json("");
	assert_string_equal(json(report, "$.outcome"), "contended");
	assert_string_equal(json(report, "$.lines[0].verdict"), "false");
	assert_string_equal(json(report, "$.lines[0].evidence"), "watch");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT DISTINCT comm, replace(field, 'struct ', ''), op, function, location "
	            "FROM samples WHERE kind = 'watch' AND line_id = %s",
	            json(report, "$.lines[0].line_id")),
		"publisher|board.result|store|publish|rare_writer.c:70");
	assert_contains(run_ok("c2cdb report | grep board.result"), "publisher");
}

TEST(the_writer_that_never_waits_is_named)
{
	writer_check("rare_writer");
	writer_check("rare_writer_O0");
}

TEST(so_is_one_in_another_process)
{
	writer_check("rare_writer_fork");
}

TEST(ticks_in_a_burst_carry_no_cost)
{
	replay_import("rare_writer");
	const char *report = report_json("");
	assert_string_not_equal(
		sql("c2c.db", "SELECT count(*) FROM samples WHERE in_burst AND contended"), "0");
	const char *error =
		sql("c2c.db",
	            "SELECT abs(%s - 100 * avg(contended AND line_id IS %s)) < 0.06 "
	            "FROM samples WHERE kind = 'tick' AND NOT in_burst",
	            json(report, "$.lines[0].cost_percent"), json(report, "$.lines[0].line_id"));
	assert_string_equal(error, "1");
}

SUITE(CASE(the_writer_that_never_waits_is_named), CASE(so_is_one_in_another_process),
      CASE(ticks_in_a_burst_carry_no_cost))
