/* A mutex of this machine's C library, which a kept recording could not hold. */
#include "tests/support/live.h"
#include "tests/support/report_fixture.h"

static void stripes_check(const char *options, const char *level)
{
	live_record("c2cdb record --source timer %s -- \"$BUILD/tests/ticks/stripes.%s\"", options,
	            level);
	const char *report = report_json("");
	assert_contains(json(report, "$.findings[0].fields"), "stripes[]");
	assert_contains(json(report, "$.findings[0].functions"), "stripe_");
	assert_string_equal(sql("c2c.db",
	                        "SELECT DISTINCT location FROM samples WHERE contended AND "
	                        "function = 'stripe_lock' AND op = 'rmw'"),
	                    "stripes.c:11");
}

TEST(a_lock_goes_by_the_users_variable_and_function)
{
	stripes_check("", "O0");
	stripes_check("", "O2");
}

TEST(a_call_chain_keeps_the_function_that_left_by_a_tail_call)
{
	stripes_check("-g", "O2");
	assert_contains(run_ok("c2cdb report --section callchains"), "stripe_lock < work");
}

SUITE(CASE(a_lock_goes_by_the_users_variable_and_function),
      CASE(a_call_chain_keeps_the_function_that_left_by_a_tail_call))
