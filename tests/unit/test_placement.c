/* Memory on the wrong NUMA node: what is named, which remedy it gets, and what is no problem. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"

#define ARRAY UINT64_C(0x7f0000000000)
#define MIB (UINT64_C(1) << 20)

enum {
	THREADS = 4, /* one on each CPU; CPUs 0-1 are node 0, and 2-3 node 1 */
	LOCAL_CYCLES = 250,
	REMOTE_CYCLES = 400,
};

enum home {
	HOME_FIRST_NODE,
	HOME_OWNERS_NODE,
	HOME_INTERLEAVED,
	HOME_NODE_WITHOUT_CPUS,
};

struct scenario {
	const char *path; /* default perf.data */
	enum source source;
	uint64_t size;    /* default 256 MiB */
	uint32_t samples; /* default 2000 */
	enum home home;
	bool all_use_all, only_second_node, wandering, read_only, cached, no_physical;
};

#define scenario_write(...) scenario_build((struct scenario){__VA_ARGS__})

static uint32_t home_of(const struct scenario *scenario, uint64_t offset)
{
	const uint64_t homes[] = {0, offset / (scenario->size / 2), offset / PAGE_BYTES % 2, 2};
	return (uint32_t)homes[scenario->home];
}

static void scenario_build(struct scenario scenario)
{
	scenario.size = scenario.size ?: 256 * MIB;
	struct builder *builder =
		builder_new(scenario.path ?: "perf.data", .source = scenario.source, .nodes = 3,
	                    .nodes_with_cpus = 2);
	builder_exec(builder, DEFAULT_PID, "solver");
	builder_mmap(builder, .start = ARRAY, .size = scenario.size);
	for (int32_t thread = 0; thread < THREADS; thread++)
		builder_thread(builder, DEFAULT_PID, 101 + thread, NULL);
	uint64_t seed = 1, share = scenario.size / THREADS;
	for (uint32_t i = 0; i < (scenario.samples ?: 2000); i++) {
		uint32_t thread = scenario.only_second_node ? 2 + i % 2 : i % THREADS;
		uint32_t cpu = scenario.wandering ? (thread + i / 100) % THREADS : thread;
		uint64_t offset = scenario.all_use_all
		                          ? random_next(&seed) % scenario.size
		                          : thread * share + random_next(&seed) % share;
		uint32_t home = home_of(&scenario, offset);
		bool remote = home != cpu / 2, store = !scenario.read_only && i / THREADS % 5 == 0;
		uint64_t load = remote && scenario.source != SOURCE_SPE ? LOAD_REMOTE_DRAM
		                                                        : LOAD_LOCAL_DRAM;
		builder_sample(builder, .tid = 101 + (int32_t)thread, .cpu = (int32_t)cpu,
		               .address = ARRAY + offset,
		               .physical = scenario.no_physical ? 0
		                                                : home * NODE_MEMORY_BYTES +
		                                                          offset % (1024 * MIB),
		               .data_src = store             ? STORE_L1_MISS
		                           : scenario.cached ? LOAD_L3
		                                             : load,
		               .weight = remote ? REMOTE_CYCLES : LOCAL_CYCLES);
	}
	builder_finish(builder);
}

static const char *placement(const char *path)
{
	return json(run_ok("c2cdb report -i perf.data --format json"), text("$.placement%s", path));
}

TEST(an_array_filled_on_one_node_and_then_divided_needs_first_touch)
{
	scenario_write(.home = HOME_FIRST_NODE);
	const char *report = run_ok("c2cdb report -i perf.data --format json");
	assert_string_equal(json(report, "$.outcome"), "clean");
	const char *problem = json(report, "$.placement[0]");
	assert_string_equal(json(report, "$.placement[1]"), "NULL");
	assert_string_equal(json(problem, "$.object"), "anonymous memory");
	assert_string_equal(json(problem, "$.remedy"), "first_touch");
	assert_int_equal(strtol(json(problem, "$.remote_percent"), NULL, 10), 50);
	assert_int_equal(strtol(json(problem, "$.cost_percent"), NULL, 10),
	                 100 * REMOTE_CYCLES / (REMOTE_CYCLES + LOCAL_CYCLES));
	assert_int_equal(strtol(json(problem, "$.extra_latency"), NULL, 10), 150);
	assert_string_equal(json(problem, "$.remote_tids"), "[103,104]");
	assert_string_equal(json(problem, "$.nodes"), "[0,1]");
	assert_string_equal(json(problem, "$.home_nodes"), "[0]");
	assert_int_equal(strtoull(json(problem, "$.parts[0].offset"), NULL, 10) / MIB, 128);
	assert_int_equal(strtoull(json(problem, "$.parts[0].size"), NULL, 10) / MIB, 127);
	assert_string_equal(json(problem, "$.parts[0].node"), "1");
	assert_string_equal(json(problem, "$.parts[1]"), "NULL");
	assert_contains(run_ok("c2cdb report -i perf.data | head -12"), "1. 50% REMOTE");
}

TEST(the_division_shows_however_dense_or_sparse_the_samples)
{
	scenario_write(.size = 200 * 1024 * MIB, .samples = 300);
	assert_string_equal(placement("[0].remedy"), "first_touch");
	scenario_write(.size = 8 * MIB, .samples = 20000, .read_only = true);
	assert_string_equal(placement("[0].remedy"), "first_touch");
}

TEST(each_pattern_of_use_gets_its_remedy)
{
	scenario_write(.only_second_node = true);
	assert_contains(placement("[0].advice"),
	                "'numactl --preferred=1'. Or pin its threads to node 0");
	scenario_write(.home = HOME_OWNERS_NODE, .wandering = true);
	assert_string_equal(placement("[0].remedy"), "pin");
	scenario_write(.all_use_all = true, .read_only = true);
	assert_string_equal(placement("[0].remedy"), "copy");
	for (int physical = 0; physical < 2; physical++) {
		scenario_write(.all_use_all = true, .no_physical = !physical);
		assert_string_equal(placement("[0].remedy"), "interleave");
		scenario_write(.all_use_all = true, .home = HOME_INTERLEAVED,
		               .no_physical = !physical);
		assert_string_equal(placement("[0].remedy"), "partition");
	}
	scenario_write(.home = HOME_NODE_WITHOUT_CPUS);
	assert_contains(placement("[0].advice"), "Node 2 has no CPUs");
}

TEST(local_cached_or_hardly_sampled_memory_is_no_problem)
{
	scenario_write(.home = HOME_OWNERS_NODE);
	assert_string_equal(placement(""), "[]");
	assert_lacks(run_ok("c2cdb report -i perf.data"), "NUMA");
	scenario_write(.cached = true);
	assert_string_equal(placement(""), "[]");
	scenario_write(.samples = 40);
	assert_string_equal(placement(""), "[]");
}

TEST(the_pages_node_decides_where_the_level_does_not)
{
	scenario_write(.source = SOURCE_SPE, .read_only = true);
	assert_int_equal(strtol(placement("[0].remote_percent"), NULL, 10), 50);
	scenario_write(.source = SOURCE_SPE, .read_only = true, .no_physical = true);
	assert_string_equal(placement(""), "[]");
}

TEST(a_filter_leaves_out_memory_that_its_threads_do_not_use)
{
	scenario_write(.only_second_node = true);
	assert_contains(run_ok("c2cdb report -i perf.data --tid 103"), "100% REMOTE");
	assert_lacks(run_ok("c2cdb report -i perf.data --tid 101"), "REMOTE");
}

static const char *change(const char *old, const char *new)
{
	return json(run_ok("c2cdb diff --format json %s %s", old, new), "$.placement[0].change");
}

TEST(diff_compares_the_remote_shares)
{
	scenario_write("half", .home = HOME_FIRST_NODE);
	scenario_write("half-again", .samples = 1900);
	scenario_write("all", .only_second_node = true);
	scenario_write("none", .home = HOME_OWNERS_NODE);
	scenario_write("blind", .source = SOURCE_SPE, .no_physical = true);
	assert_string_equal(change("half", "none"), "fixed");
	assert_string_equal(change("none", "half"), "new");
	assert_string_equal(change("all", "half"), "better");
	assert_string_equal(change("half", "all"), "worse");
	assert_string_equal(change("half", "half-again"), "same");
	assert_string_equal(change("half", "blind"), "unknown");
	assert_string_equal(change("none", "none"), "NULL");
	assert_contains(run_ok("c2cdb diff half none | tr -s ' '"),
	                "fixed anonymous memory 50.0% 0.0%");
}

static const char *contended_report(int32_t second_cpu)
{
	struct builder *builder = builder_new("perf.data", .nodes = 2);
	builder_thread(builder, DEFAULT_PID, 101, NULL);
	builder_mmap(builder, .start = ARRAY);
	for (uint32_t i = 0; i < 2000; i++)
		builder_sample(builder, .time_ns = 1000000000 + i * 100000, .tid = 100 + i % 2,
		               .cpu = i % 2 ? second_cpu : 0, .address = ARRAY + i % 2 * 8,
		               .weight = 300, .data_src = i / 2 % 2 ? STORE_L1 : LOAD_REMOTE_HITM);
	builder_finish(builder);
	assert_string_equal(placement(""), "[]");
	return run_ok("c2cdb report -i perf.data");
}

TEST(a_finding_says_when_its_parties_are_on_different_nodes)
{
	assert_contains(contended_report(2), "NUMA: Its threads run on nodes 0 and 1");
	assert_lacks(contended_report(1), "NUMA");
}

SUITE(CASE(diff_compares_the_remote_shares),
      CASE(a_finding_says_when_its_parties_are_on_different_nodes),
      CASE(an_array_filled_on_one_node_and_then_divided_needs_first_touch),
      CASE(the_division_shows_however_dense_or_sparse_the_samples),
      CASE(each_pattern_of_use_gets_its_remedy),
      CASE(local_cached_or_hardly_sampled_memory_is_no_problem),
      CASE(the_pages_node_decides_where_the_level_does_not),
      CASE(a_filter_leaves_out_memory_that_its_threads_do_not_use))
