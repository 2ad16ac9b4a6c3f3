/* Trials on the live kernel. make accuracy measures how close they come. */
#include "tests/support/live.h"
#include "tests/support/report_fixture.h"

static const char *discounted_ticks(const char *options, const char *sample)
{
	live_record("c2cdb record --source timer %s -- \"$BUILD/samples/%s\" 0.5", options, sample);
	return sql("c2c.db", "SELECT count(*) FROM samples WHERE discount_percent");
}

static double first_finding(const char *options, const char *key)
{
	return strtod(json(report_json(options), text("$.findings[0].%s", key)), NULL);
}

/* A trial is dropped when the host takes a CPU away during it; two seconds hold several. */
TEST(a_counter_costs_less_than_the_time_at_it)
{
	static const char *const samples[] = {"false_sharing", "true_sharing", "shared_memory"};
	for (size_t i = 0; i < ARRAY_COUNT(samples); i++) {
		live_record("c2cdb record --source timer -- \"$BUILD/samples/%s\" 2", samples[i]);
		assert_true(first_finding("", "cost_percent") <
		            first_finding("", "access_percent"));
	}
}

TEST(locks_private_counters_and_no_watch_get_no_discount)
{
	assert_string_equal(discounted_ticks("", "mutex_with_data"), "0");
	assert_string_equal(discounted_ticks("", "false_sharing_fixed"), "0");
	assert_string_equal(discounted_ticks("--no-watch", "false_sharing"), "0");
	assert_contains(run_ok("c2cdb report"), "Cost: This is the time at the accesses");
}

/* Imports the raw recording as if one trial had covered all of it. */
static void discount_forge(int percent)
{
	run_ok("printf 'discount %%d %d %%d 0 %lu\\0' %s >>raw.c2cdb && c2cdb import raw", percent,
	       UINT64_MAX,
	       sql("c2c.db", "SELECT group_concat(pair, ' ') FROM (SELECT DISTINCT tid || ' ' || "
	                     "ip AS pair FROM samples WHERE instruction LIKE 'lock%%')"));
}

TEST(a_discount_reaches_every_cost_but_does_not_sway_diff)
{
	discounted_ticks("--no-watch --raw raw", "false_sharing");
	double whole = first_finding("", "cost_percent");
	discount_forge(75);
	assert_float_equal(first_finding("", "access_percent"), whole, 0.1);
	assert_float_equal(first_finding("", "cost_percent"), whole / 4, 0.1);
	assert_float_equal(first_finding("--line-size 256", "cost_percent"), whole / 4, 1);
	double by_field = first_finding("", "accesses[0].cost_percent") +
	                  first_finding("", "accesses[1].cost_percent");
	assert_float_equal(by_field, whole / 4, 0.2);
	const char *in_sql = sql("c2c.db", "SELECT max(cost_percent) FROM cachelines");
	assert_float_equal(strtod(in_sql, NULL), whole / 4, 0.1);
	assert_contains(run_ok("c2cdb report"), "Cost: These accesses take ");
	assert_string_equal(json_rows(run_ok("c2cdb diff --format json"), "$.lines", "change"),
	                    "same");
	assert_contains(run_ok("c2cdb diff"), "at its accesses)");
}

/* The twin dilutes the line, so that a hundredth of its cost is well under 1%. */
TEST(a_discount_does_not_end_a_finding)
{
	live_record("c2cdb record --source timer --no-watch --raw raw -- sh -c '\"$0\" 0.5; "
	            "\"$0\"_fixed 0.2' \"$BUILD/samples/false_sharing\"");
	discount_forge(99);
	assert_true(first_finding("", "cost_percent") < 1);
	assert_string_equal(json_rows(run_ok("c2cdb diff --format json"), "$.lines", "change"),
	                    "same");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT count(*) FROM samples WHERE discount_percent AND NOT contended"),
		"0");
}

SUITE(CASE(a_discount_does_not_end_a_finding), CASE(a_counter_costs_less_than_the_time_at_it),
      CASE(locks_private_counters_and_no_watch_get_no_discount),
      CASE(a_discount_reaches_every_cost_but_does_not_sway_diff))
