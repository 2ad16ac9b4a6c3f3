/* Recovered addresses against the truth: what a workload logs, and what single steps show. */
#include "tests/support/harness.h"

static long number(const char *query)
{
	return strtol(sql("c2c.db", "%s", query), NULL, 10);
}

static long ticks_in(const char *function, const char *condition)
{
	return number(text("SELECT count(*) FROM samples WHERE kind = 'tick' AND op NOT NULL "
	                   "AND function GLOB 'through_%s*' AND %s",
	                   function, condition));
}

/* Hexadecimal text of one length sorts as its numbers do. */
static const char *unlogged_accesses(const char *log, const char *view)
{
	return sql("c2c.db",
	           "WITH log (tid, name, start_ns, end_ns, first, last) AS (VALUES %.*s) "
	           "SELECT coalesce(group_concat(DISTINCT function || ' ' || address), 'none') "
	           "FROM %s AS s WHERE function GLOB 'through_*' AND address NOT NULL "
	           "AND NOT EXISTS (SELECT 1 FROM log WHERE log.tid = s.tid "
	           "AND function LIKE name || '%%' AND time_ns BETWEEN start_ns AND end_ns "
	           "AND length(address) = length(first) AND address BETWEEN first AND last)",
	           (int)(strrchr(log, ',') - log), log, view);
}

static void logged_check(const char *level)
{
	need_live_sampling();
	const char *log =
		run_ok("c2cdb record --source timer -- \"$BUILD/tests/ticks/logged.%s\"", level);
	assert_string_equal(unlogged_accesses(log, "samples"), "none");
	assert_string_equal(unlogged_accesses(log, "sightings"), "none");
	const char *recoverable[] = {"argument", "index"};
	for (size_t i = 0; i < ARRAY_COUNT(recoverable); i++)
		assert_true(ticks_in(recoverable[i], "address NOT NULL") >
		            9 * ticks_in(recoverable[i], "address IS NULL"));
	assert_true(ticks_in("straddler", "offset = 61 AND size = 3") > 0);
	assert_true(ticks_in("straddler", "offset = 0 AND size = 5") > 0);
	assert_true(ticks_in("chase", "address IS NULL") > 0);
	assert_contains(run_ok("c2cdb report --section stalls | grep through_chase"), "logged.c:");
}

TEST(addresses_in_optimized_code_are_those_logged)
{
	logged_check("O2");
}

TEST(addresses_in_unoptimized_code_are_those_logged)
{
	logged_check("O0");
}

static void steps_check(const char *command)
{
	need_live_sampling();
	struct run steps = run("\"$BUILD/tests/ticks/step_check\" 10000 %s", command);
	assert_int_equal(steps.status, 0);
	assert_lacks(steps.err, "wrong");
	assert_true(strtol(json(steps.out, "$.recovered"), NULL, 10) > 500);
}

TEST(addresses_in_a_stripped_program_are_those_that_it_accesses)
{
	need_program("sqlite3");
	steps_check("sqlite3 -init /dev/null :memory: <\"$SOURCE/tests/ticks/group_by.sql\"");
}

SUITE(CASE(addresses_in_optimized_code_are_those_logged),
      CASE(addresses_in_unoptimized_code_are_those_logged),
      CASE(addresses_in_a_stripped_program_are_those_that_it_accesses))
