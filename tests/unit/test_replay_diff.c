/* diff on recordings of real runs, whose addresses differ from run to run. */
#include "tests/support/replay.h"
#include "tests/support/report_fixture.h"

static const char *diff_of(const char *old, const char *new, const char *keys)
{
	replay_import(old);
	replay_import(new);
	return json_rows(run_ok("c2cdb diff --format json"), "$.lines", keys);
}

TEST(padding_is_a_fix_and_removing_it_is_new)
{
	assert_string_equal(diff_of("false_sharing", "false_sharing_fixed", "change,fields"),
	                    "fixed|[\"stats.consumed\",\"stats.produced\"]");
	assert_contains(run_ok("c2cdb diff c2c.db c2c.db.old"), "contention: 1 new.");
}

TEST(a_second_run_is_the_same)
{
	assert_string_equal(diff_of("heap_array", "heap_array_again", "change"), "same");
}

TEST(a_field_moved_beside_another_hot_one_is_new)
{
	const char *changes = diff_of("counters", "counters_moved", "change,fields,moved_field");
	assert_contains(changes, "fixed|[\"stats.consumed\",\"stats.produced\"]|stats.consumed");
	assert_contains(changes, "new|[\"stats.consumed\",\"stats.retried\"]|stats.consumed");
}

TEST(a_quarter_of_the_sharing_is_better)
{
	assert_string_equal(diff_of("counters", "counters_rarer", "change"), "better");
}

SUITE(CASE(padding_is_a_fix_and_removing_it_is_new), CASE(a_second_run_is_the_same),
      CASE(a_field_moved_beside_another_hot_one_is_new), CASE(a_quarter_of_the_sharing_is_better))
