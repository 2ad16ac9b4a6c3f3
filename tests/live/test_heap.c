/* record --heap on workloads that say, as they run, what each address should be known as. */
#include "collect/heap/log_format.h"
#include "collect/naming/heap_blocks.h"
#include "tests/support/harness.h"

static const char *const allocators[] = {"libjemalloc.so.2", "libtcmalloc_minimal.so.4"};
static const char *const levels[] = {"-O0", "-O2"};

static void compile(const char *compiler, const char *source, const char *options)
{
	need_live_sampling();
	need_program(compiler);
	run_ok("%s -g -o blocks \"$SOURCE/tests/heap/%s\" %s", compiler, source, options);
}

/* A prefix for the workload, not for the recorder, whose sanitizer has an allocator of its own. */
static const char *preloading(const char *library)
{
	need_library(library);
	return text("sh -c 'LD_PRELOAD=$LD_PRELOAD:%s exec \"$@\"' -", library);
}

static const struct process *process_at(const struct tasks *tasks, int32_t pid, uint64_t time_ns)
{
	const struct process *found = NULL;
	vector_for_each(thread, tasks_threads(tasks))
		if ((*thread)->process->pid == pid && (*thread)->process->start_ns <= time_ns)
			found = (*thread)->process;
	assert_non_null(found);
	return found;
}

/* PROBE is "pid time address size alignment file:line". */
static void probe_check(struct heap_blocks *heap, const struct tasks *tasks, char *probe)
{
	int32_t pid = (int32_t)strtol(probe, &probe, 10);
	uint64_t time_ns = strtoull(probe, &probe, 10);
	uint64_t address = strtoull(probe, &probe, 10);
	struct heap_block block;
	if (heap_blocks_find(heap, process_at(tasks, pid, time_ns), address, time_ns, &block))
		assert_string_equal(probe, text(" %" PRIu64 " %u %s", block.size, block.alignment,
		                                block.allocated_at));
	else
		assert_contains(probe, " 0 0 ");
}

/* Records the scenario, and checks its probes. Returns what record printed besides. */
static struct run scenario_check(const char *launcher, const char *scenario)
{
	struct run recorded =
		run("c2cdb record --heap --raw raw -- %s ./blocks %s", launcher, scenario);
	assert_contains(recorded.out, " blocks.");
	CLEANUP(perf_reader_close_at_exit) struct perf_reader *reader = NULL;
	CLEANUP(tasks_free_at_exit) struct tasks *tasks = tasks_new();
	assert_ok(perf_reader_open("raw", &reader));
	for (const struct perf_record *record = NULL;; tasks_apply(tasks, record)) {
		assert_ok(perf_reader_next(reader, &record));
		if (!record)
			break;
	}
	CLEANUP(binaries_free_at_exit)
	struct binaries *binaries = binaries_new(NULL, perf_reader_header(reader));
	CLEANUP(heap_blocks_close_at_exit) struct heap_blocks *heap = NULL;
	assert_ok(heap_blocks_open("raw", tasks, binaries, &heap));
	assert_non_null(heap);
	AUTO_FREE char *probes = string_copy(recorded.out);
	for (char *probe = strtok(probes, "\n"); probe; probe = strtok(NULL, "\n"))
		probe_check(heap, tasks, probe);
	return recorded;
}

static void scenario_passes(const char *launcher, const char *scenario)
{
	assert_int_equal(scenario_check(launcher, scenario).status, 0);
}

static void each_level_passes(const char *compiler, const char *source, const char *options)
{
	for (size_t i = 0; i < ARRAY_COUNT(levels); i++) {
		compile(compiler, source, text("%s %s", options, levels[i]));
		scenario_passes("", "forms");
	}
}

TEST(c_sites_are_the_users_own)
{
	each_level_passes("gcc", "blocks.c", "");
	each_level_passes("clang", "blocks.c", "");
}

TEST(cpp_sites_are_the_users_own)
{
	each_level_passes("g++", "blocks.cpp", "-std=c++17");
	each_level_passes("clang++", "blocks.cpp", "-std=c++17");
}

TEST(rust_sites_are_the_users_own)
{
	compile("rustc", "blocks.rs", "");
	scenario_passes("", "");
	compile("rustc", "blocks.rs", "-O");
	scenario_passes("", "");
}

TEST(a_reused_address_is_told_from_its_earlier_block_in_a_small_log)
{
	compile("gcc", "blocks.c", "-O2");
	scenario_passes("", "reuse");
	assert_string_equal(run_ok("find raw.heap -size -64k -perm 600"), "raw.heap\n");
}

TEST(blocks_are_followed_across_fork_exec_and_threads)
{
	compile("gcc", "blocks.c", "-O2");
	scenario_passes("", "family");
	scenario_passes("", "threads");
}

TEST(a_killed_workload_leaves_its_blocks)
{
	compile("gcc", "blocks.c", "-O2");
	assert_int_equal(scenario_check("", "killed").status, 128 + 9);
}

TEST(a_full_log_says_so_and_gives_no_wrong_name)
{
	compile("gcc", "blocks.c", "-O2");
	assert_contains(scenario_check("", "flood").err, "the heap log filled up");
}

TEST(a_c_program_can_load_a_cpp_plugin)
{
	compile("g++", "blocks.cpp", "-std=c++17 -shared -fPIC && mv blocks plugin.so");
	compile("gcc", "blocks.c", "-O2");
	scenario_passes("", "plugin");
}

TEST(it_works_beside_a_preloaded_allocator)
{
	compile("gcc", "blocks.c", "-O2");
	for (size_t i = 0; i < ARRAY_COUNT(allocators); i++)
		scenario_passes(preloading(allocators[i]), "family");
	compile("g++", "blocks.cpp", "-std=c++17 -O2");
	for (size_t i = 0; i < ARRAY_COUNT(allocators); i++)
		scenario_passes(preloading(allocators[i]), "");
}

TEST(what_the_recorder_has_preloaded_comes_after_the_library)
{
	need_live_sampling();
	assert_contains(run_ok("LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 "
	                       "c2cdb record --heap -- printenv LD_PRELOAD"),
	                HEAP_LIBRARY_NAME ":libm.so.6\n");
}

static void places_compare(const char *launcher)
{
	assert_string_equal(run_ok("c2cdb record --heap -- %s ./blocks places", launcher),
	                    run_ok("%s ./blocks places", launcher));
}

TEST(no_block_moves)
{
	compile("gcc", "blocks.c", "-O2");
	places_compare("");
	places_compare(preloading("libstdc++.so.6"));
	for (size_t i = 0; i < ARRAY_COUNT(allocators); i++)
		places_compare(preloading(allocators[i]));
	assert_string_equal(run_ok("ls"), "blocks\nc2c.db\nc2c.db.old\n");
}

TEST(a_static_program_gets_a_warning)
{
	compile("gcc", "blocks.c", "-static");
	assert_contains(run("c2cdb record --heap -- ./blocks forms").err,
	                "--heap saw no allocation");
}

TEST(the_library_is_found_where_it_is_installed)
{
	compile("gcc", "blocks.c", "-O2");
	run_ok("mkdir -p 'my prefix/bin' 'my prefix/lib/c2cdb' && cp \"$BUILD/c2cdb\" 'my "
	       "prefix/bin'");
	struct run without = run("'my prefix/bin/c2cdb' record --heap -- ./blocks forms");
	assert_int_equal(without.status, STATUS_RECORDER_FAILED);
	assert_contains(without.err, "--heap needs " HEAP_LIBRARY_NAME);
	run_ok("cp \"$BUILD/" HEAP_LIBRARY_NAME "\" 'my prefix/lib/c2cdb'");
	assert_contains(run_ok("'my prefix/bin/c2cdb' record --heap -- cat /proc/self/maps"),
	                "/my prefix/lib/c2cdb/" HEAP_LIBRARY_NAME);
}

SUITE(CASE(c_sites_are_the_users_own), CASE(cpp_sites_are_the_users_own),
      CASE(rust_sites_are_the_users_own),
      CASE(a_reused_address_is_told_from_its_earlier_block_in_a_small_log),
      CASE(blocks_are_followed_across_fork_exec_and_threads),
      CASE(a_killed_workload_leaves_its_blocks), CASE(a_full_log_says_so_and_gives_no_wrong_name),
      CASE(a_c_program_can_load_a_cpp_plugin), CASE(it_works_beside_a_preloaded_allocator),
      CASE(what_the_recorder_has_preloaded_comes_after_the_library), CASE(no_block_moves),
      CASE(a_static_program_gets_a_warning), CASE(the_library_is_found_where_it_is_installed))
