/* Watchpoints on the live kernel. test_replay_watch.c has what the analysis makes of them. */
#include "tests/support/live.h"

static const char *report_of(const char *options, const char *command)
{
	live_record("c2cdb record --source timer %s -- \"$BUILD\"/tests/ticks/rare_writer.%s",
	            options, command);
	return run_ok("c2cdb report --format json");
}

static const char *watched_writer(const char *command)
{
	report_of("", command);
	return sql("c2c.db", "SELECT DISTINCT comm, offset, op, function FROM samples WHERE kind = "
	                     "'watch' AND function = 'publish'");
}

TEST(the_writer_that_never_waits_is_hit)
{
	assert_string_equal(watched_writer("O2"), "publisher|40|store|publish");
	assert_string_equal(watched_writer("O0"), "publisher|40|store|publish");
}

TEST(so_is_one_in_another_process)
{
	assert_string_equal(watched_writer("O2 fork"), "publisher|40|store|publish");
}

static const char *count_of(const char *condition)
{
	return sql("c2c.db", "SELECT count(*) FROM samples WHERE %s", condition);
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

SUITE(CASE(the_writer_that_never_waits_is_hit), CASE(so_is_one_in_another_process),
      CASE(no_watch_takes_no_hits), CASE(a_refusal_is_told_and_the_recording_goes_on))
