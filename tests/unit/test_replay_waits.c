/* What the waits in recordings of tests/replay/waits.c are charged to. */
#include "tests/support/replay.h"
#include "tests/support/report_fixture.h"

/* The percentage of a function's ticks that went to contended lines. */
static long charged_percent(const char *function)
{
	return strtol(sql("c2c.db",
	                  "SELECT round(100 * avg(contended)) FROM samples WHERE kind = 'tick' AND "
	                  "function = '%s'",
	                  function),
	              NULL, 10);
}

TEST(a_fence_is_charged_to_the_store_through_a_thread_local_pointer)
{
	replay_import("wait_fence");
	assert_in_range(charged_percent("fence_pass"), 85, 100);
	assert_string_equal(json(report_json(""), "$.findings[0].verdict"), "false");
	assert_contains(json(report_json(""), "$.findings[0].fields"), "busy");
}

TEST(a_load_over_its_base_is_recovered)
{
	replay_import("wait_argument");
	assert_in_range(charged_percent("argument_read"), 80, 100);
	replay_import("wait_thread_local");
	assert_in_range(charged_percent("thread_local_read"), 70, 100);
}

TEST(a_spin_is_charged_to_the_word_that_it_polls)
{
	replay_import("wait_spin");
	assert_in_range(charged_percent("work"), 95, 100);
	assert_string_equal(json(report_json(""), "$.cost_margin_percent"), "0");
}

TEST(lost_addresses_make_a_lower_bound_that_the_gate_does_not_pass)
{
	replay_import("wait_chase");
	const char *report = report_json("");
	double known = strtod(json(report, "$.false_cost_percent"), NULL);
	double margin = strtod(json(report, "$.cost_margin_percent"), NULL);
	assert_true(margin > 5);
	assert_contains(run_ok("c2cdb report"), "costs at least");
	struct run gate = run("c2cdb report --fail-over %.1f", known + margin / 2);
	assert_int_equal(gate.status, 4);
	assert_contains(gate.err, "lower bound");
	assert_int_equal(run("c2cdb report --fail-over %.1f", known + margin + 0.2).status, 0);
}

SUITE(CASE(a_fence_is_charged_to_the_store_through_a_thread_local_pointer),
      CASE(a_load_over_its_base_is_recovered), CASE(a_spin_is_charged_to_the_word_that_it_polls),
      CASE(lost_addresses_make_a_lower_bound_that_the_gate_does_not_pass))
