/* Watchpoints on the live kernel, with tests/ticks/rare_writer.c. */
#include "tests/support/harness.h"

enum {
	TRY_LIMIT = 20
};

static const char *report_of(const char *options, const char *command)
{
	need_live_sampling();
	run_ok("c2cdb record --source timer %s -- \"$BUILD\"/tests/ticks/rare_writer.%s", options,
	       command);
	return run_ok("c2cdb report --format json");
}

static bool report_has_watched_finding(const char *report)
{
	return !strcmp(json(report, "$.outcome"), "contended") &&
	       !strcmp(json(report, "$.lines[0].evidence"), "watch");
}

/*
 * On a shared host there are spells of some seconds in which this sharing does not show, as when
 * both virtual CPUs are on one core. make accuracy measures how often it does.
 */
static const char *contended_report_of(const char *command)
{
	const char *report = report_of("", command);
	for (int tries = 1; tries < TRY_LIMIT && !report_has_watched_finding(report); tries++)
		report = report_of("", command);
	return report;
}

static void writer_check(const char *report)
{
	assert_string_equal(json(report, "$.outcome"), "contended");
	assert_string_equal(json(report, "$.lines[0].verdict"), "false");
	assert_string_equal(json(report, "$.lines[0].evidence"), "watch");
	const char *line =
		run_ok("grep -n 'result = result' \"$SOURCE/tests/ticks/rare_writer.c\"");
	const char *writer =
		sql("c2c.db",
	            "SELECT DISTINCT comm, replace(field, 'struct ', ''), op, function, "
	            "location GLOB '*rare_writer.c:%ld' FROM samples "
	            "WHERE kind = 'watch' AND line_id = %s",
	            strtol(line, NULL, 10), json(report, "$.lines[0].line_id"));
	assert_string_equal(writer, "publisher|board.result|store|publish|1");
	assert_contains(run_ok("c2cdb report | grep -m1 board.result"), "publisher");
}

static const char *count_of(const char *condition)
{
	return sql("c2c.db", "SELECT count(*) FROM samples WHERE %s", condition);
}

TEST(the_writer_that_never_waits_is_named)
{
	writer_check(contended_report_of("O2"));
	writer_check(contended_report_of("O0"));
}

TEST(so_is_one_in_another_process)
{
	writer_check(contended_report_of("O2 fork"));
}

TEST(ticks_in_a_burst_carry_no_cost)
{
	const char *report = contended_report_of("O2");
	assert_string_not_equal(count_of("in_burst AND contended"), "0");
	const char *error =
		sql("c2c.db",
	            "SELECT abs(%s - 100 * avg(contended AND line_id IS %s)) < 0.06 "
	            "FROM samples WHERE kind = 'tick' AND NOT in_burst",
	            json(report, "$.lines[0].cost_percent"), json(report, "$.lines[0].line_id"));
	assert_string_equal(error, "1");
}

TEST(no_watch_takes_no_hits)
{
	assert_lacks(report_of("--no-watch", "O2"), "refused");
	assert_string_not_equal(count_of("kind = 'tick'"), "0");
	assert_string_equal(count_of("kind = 'watch' OR in_burst"), "0");
}

TEST(a_refusal_is_told_and_the_recording_goes_on)
{
	const char *report = report_of("", "O2 occupied");
	assert_contains(json(report, "$.notes"), "watchpoints were refused (all are in use)");
	assert_string_equal(count_of("kind = 'watch' OR in_burst"), "0");
	assert_string_equal(sql("c2c.db", "SELECT end_ns - start_ns > 5e8 FROM recording"), "1");
}

SUITE(CASE(the_writer_that_never_waits_is_named), CASE(so_is_one_in_another_process),
      CASE(ticks_in_a_burst_carry_no_cost), CASE(no_watch_takes_no_hits),
      CASE(a_refusal_is_told_and_the_recording_goes_on))
