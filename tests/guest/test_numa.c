/* NUMA nodes and the pages on them, as a real kernel tells them. */
#include "tests/guest/guest.h"

#define NODES "SELECT group_concat(node, '') FROM (SELECT node FROM cpus ORDER BY cpu)"
#define RECORD "c2cdb record --no-watch -u -F 100 "

/*
 * Runs a sample, stepwise once it has a thread of that name. The recorder is slow meanwhile, so the
 * sample lives on until that has asked about its pages.
 */
#define STEPWISE(name, thread, seconds)                                                            \
	"sh -c '" SAMPLES name " 99 & "                                                            \
	"until grep -qs " thread " /proc/$!/task/*/comm; do sleep 0.1; done; "                     \
	"stepwise sleep " seconds "; sleep 1; kill $!'"
#define FIRST_TOUCH(name) STEPWISE(name, "worker", "8")

static const char *placement(const char *path)
{
	return json(run_ok("c2cdb report --format json"), text("$.placement%s", path));
}

TEST(a_node_without_cpus_is_listed_and_its_pages_are_found)
{
	run_ok(RECORD "-- " PROGRAMS "bind_memory 2 " FIRST_TOUCH("first_touch"));
	assert_string_equal(sql("c2c.db", NODES), "0011");
	const char *report = run_ok("c2cdb report --format json --section nodes,placement");
	assert_string_equal(json(report, "$.nodes[2].cpu_count"), "0");
	assert_string_equal(json(report, "$.placement[0].home_nodes"), "[2]");
	assert_contains(json(report, "$.placement[0].advice"), "Node 2 has no CPUs");
}

TEST(an_array_filled_on_one_node_is_named_and_its_twin_is_not)
{
	run_ok(RECORD "--heap -- " FIRST_TOUCH("first_touch"));
	const char *problem = placement("[0]");
	assert_contains(json(problem, "$.allocated_at"), "first_touch.c:");
	assert_string_equal(json(problem, "$.remedy"), "first_touch");
	assert_string_equal(json(problem, "$.nodes"), "[0,1]");
	assert_string_equal(json(problem, "$.home_nodes"), "[0]");
	assert_string_equal(json(problem, "$.parts[0].node"), "1");
	assert_in_range(strtol(json(problem, "$.parts[0].offset"), NULL, 10) >> 20, 32, 40);

	run_ok(RECORD "--heap -- " FIRST_TOUCH("first_touch_fixed"));
	assert_string_equal(placement(""), "[]");
	assert_string_equal(
		sql("c2c.db", "SELECT count(*) > 20 FROM samples WHERE node = home_node"), "1");
	assert_string_equal(json(run_ok("c2cdb diff --format json"), "$.placement[0].change"),
	                    "fixed");
}

TEST(remote_memory_that_stays_in_a_cache_is_no_problem)
{
	run_ok(RECORD "-- " PROGRAMS
	              "bind_memory 2 " STEPWISE("false_sharing_fixed", "consumer", "4"));
	assert_string_equal(sql("c2c.db", "SELECT count(*) > 20 FROM samples WHERE home_node = 2"),
	                    "1");
	assert_string_equal(placement(""), "[]");
}

TEST(where_numa_calls_are_refused_the_nodes_stay_and_the_gap_is_named)
{
	run_ok(PROGRAMS "without_numa_calls " RECORD "-- " SAMPLES "false_sharing 1");
	assert_string_equal(sql("c2c.db", NODES), "0011");
	const char *report = run_ok("c2cdb report --format json --section nodes");
	assert_in_range(strtol(json(report, "$.nodes[2].memory_mib"), NULL, 10), 400, 512);
	assert_contains(json(report, "$.notes"),
	                "move_pages, which tells the node of a page, was refused");
}

SUITE(GUEST_CASE(a_node_without_cpus_is_listed_and_its_pages_are_found),
      GUEST_CASE(an_array_filled_on_one_node_is_named_and_its_twin_is_not),
      GUEST_CASE(remote_memory_that_stays_in_a_cache_is_no_problem),
      GUEST_CASE(where_numa_calls_are_refused_the_nodes_stay_and_the_gap_is_named))
