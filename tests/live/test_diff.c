/* diff on live recordings, whose addresses differ from run to run. */
#include "tests/support/report_fixture.h"

static const char *diff_of(const char *old, const char *new, const char *keys)
{
	need_live_sampling();
	run_ok("c2cdb record --source timer -- \"$BUILD/%s\" 0.5", old);
	run_ok("c2cdb record --source timer -- \"$BUILD/%s\" 0.5", new);
	return json_rows(run_ok("c2cdb diff --format json"), "$.lines", keys);
}

TEST(padding_is_a_fix_and_removing_it_is_new)
{
	assert_string_equal(
		diff_of("samples/false_sharing", "samples/false_sharing_fixed", "change,fields"),
		"fixed|[\"stats.consumed\",\"stats.produced\"]");
	assert_contains(run_ok("c2cdb diff c2c.db c2c.db.old"), "contention: 1 new.");
}

TEST(a_second_run_is_the_same)
{
	assert_string_equal(diff_of("samples/heap_array", "samples/heap_array", "change"), "same");
}

TEST(a_field_moved_beside_another_hot_one_is_new)
{
	const char *changes = diff_of("tests/diff/counters_PLAIN", "tests/diff/counters_MOVED",
	                              "change,fields,moved_field");
	assert_contains(changes, "fixed|[\"stats.consumed\",\"stats.produced\"]|stats.consumed");
	assert_contains(changes, "new|[\"stats.consumed\",\"stats.retried\"]|stats.consumed");
}

/* A host that moves virtual CPUs apart between the two runs can make sharing five times dearer. */
TEST(a_quarter_of_the_sharing_is_better)
{
	const char *change = "";
	for (int tries = 0; tries < 4 && strcmp(change, "better") != 0; tries++)
		change =
			diff_of("tests/diff/counters_PLAIN", "tests/diff/counters_RARER", "change");
	assert_string_equal(change, "better");
}

SUITE(CASE(padding_is_a_fix_and_removing_it_is_new), CASE(a_second_run_is_the_same),
      CASE(a_field_moved_beside_another_hot_one_is_new), CASE(a_quarter_of_the_sharing_is_better))
