/* A clean outcome is earned: what a recording, or a filter's part of it, could not have shown. */
#include "collect/record/run_queue.h"
#include "tests/support/fake_host.h"
#include "tests/support/report_fixture.h"

/* A second of calm on two threads, of which the first STARVED_MS had too few CPUs. */
static const char *starved_report(uint64_t starved_ms, const char *options)
{
	struct builder *builder = fixture_new();
	for (uint64_t round = 0; round < 500; round++) {
		builder_at(builder, SECOND_NS + 2 * round * MILLISECOND_NS);
		fixture_calm(builder, 2);
	}
	builder_finish(builder);
	struct time_span span = {SECOND_NS, SECOND_NS + starved_ms * MILLISECOND_NS};
	assert_ok(side_file_write("perf.data", &(struct side_file){.starved = {&span, 1, 1}}));
	run_ok("c2cdb import perf.data");
	return report_json(options);
}

TEST(threads_that_waited_for_cpus_prove_nothing)
{
	assert_string_equal(json(starved_report(100, ""), "$.outcome"), "clean");
	assert_string_equal(json(starved_report(200, "--time ,0.25"), "$.outcome"), "inconclusive");
	assert_string_equal(json(starved_report(600, "--time 0.7,"), "$.outcome"), "clean");
	assert_contains(json(report_json(""), "$.notes"),
	                "For 60% of the samples, threads were ready");
	assert_int_equal(run("c2cdb report --fail-over 5").status, 4);
}

TEST(parallelism_is_judged_on_what_the_filter_selects)
{
	struct builder *builder = fixture_new();
	for (uint64_t round = 0; round < 400; round++) {
		builder_at(builder, SECOND_NS + (round + round / 200 * 100) * MILLISECOND_NS);
		fixture_calm(builder, round < 200 ? 2 : 1);
	}
	fixture_import(builder);
	assert_string_equal(json(report_json(""), "$.outcome"), "clean");
	assert_float_equal(strtod(json(report_json(""), "$.coverage.parallel_percent"), NULL), 66.5,
	                   0.1);
	assert_contains(json(report_json("--time 0.25,"), "$.notes"), "never ran at the same time");
}

/* Process 200 runs code that cannot be read, for a tenth of the ticks; process 100 idles. */
TEST(a_filter_on_unreadable_code_is_not_clean)
{
	struct builder *builder = fixture_new(.source = SOURCE_TIMER);
	builder_exec(builder, 200, "jit");
	for (int tick = 0; tick < 1500; tick++) {
		builder_at(builder, SECOND_NS + (uint64_t)tick * DEFAULT_TICK_NS / 2);
		if (tick % 10)
			builder_sample(builder, .tid = FIRST_TID + tick % 2, .cpu = tick % 2,
			               .ip = CODE);
		else
			builder_sample(builder, .pid = 200, .tid = 200, .cpu = 2, .ip = 0x7000000);
	}
	fixture_import(builder);
	/* The builder has no code to give, so that of process 100 is declared to have been read. */
	fixture_edit("INSERT INTO class_rows SELECT id + (SELECT max(id) FROM class_rows), kind, "
	             "op, size,"
	             " level, flags & ~%d, data_src FROM class_rows;"
	             "UPDATE sample_rows SET class = class + (SELECT max(id) / 2 FROM class_rows)"
	             " WHERE thread IN (SELECT id FROM thread_rows WHERE pid = 100)",
	             FLAG_UNREADABLE);
	const char *both = report_json("--pid 100,200"), *unreadable = report_json("--pid 200");
	assert_string_equal(json(both, "$.outcome"), "clean");
	assert_string_equal(json(both, "$.coverage.examined_percent"), "90");
	assert_string_equal(json(unreadable, "$.outcome"), "inconclusive");
	assert_string_equal(json(unreadable, "$.coverage.examined_percent"), "0");
}

TEST(a_filtered_report_names_its_filter_and_keeps_shares_of_the_whole_run)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA, DATA + 8, 150);
	fixture_calm(builder, 700);
	fixture_import(builder);
	assert_contains(run_ok("c2cdb report --function f0,f1"),
	                "With --function f0,f1: 1 contended cacheline costs about 30% of");
	assert_string_equal(json(report_json("--function f0"), "$.lines[0].cost_percent"), "15");
}

TEST(a_line_whose_writer_is_in_the_paired_line_names_that_writer)
{
	for (uint64_t read = 0x10; read < 0x80; read += 0x40) {
		struct builder *builder = fixture_new();
		for (int round = 0; round < 200; round++) {
			builder_sample(builder, .tid = FIRST_TID, .ip = CODE,
			               .address = DATA + read, .data_src = LOAD_LOCAL_HITM,
			               .weight = 100);
			builder_sample(builder, .tid = FIRST_TID + 1, .cpu = 1, .ip = CODE + 16,
			               .address = DATA + (read ^ 0x48), .data_src = STORE_L1);
		}
		fixture_import(builder);
		assert_contains(json(report_json(""), "$.notes"),
		                text("is in the paired line: f1 (src/work.c:17) writes %#lx",
		                     DATA + (read ^ 0x48)));
		assert_string_equal(json(report_json("--line-size 128"), "$.findings[0].verdict"),
		                    "false");
	}
}

/* The starved spans, if in each 50 ms each of THREADS runs and waits so long, but for a last 50
 * with no wait. */
static const char *starved_ms(int threads, uint64_t running_ms, uint64_t ready_ms)
{
	CLEANUP(side_file_free) struct side_file side = {0};
	CLEANUP(run_queue_free) struct run_queue queue = {fake_host(FAKE_GUEST), .side = &side};
	fake_kernel.now_ns = SECOND_NS;
	for (uint64_t poll = 0; poll <= 5; poll++, fake_kernel.now_ns += 50 * MILLISECOND_NS) {
		for (int tid = 1; tid <= threads; tid++) {
			fake_file(text("/proc/1/task/%d/schedstat", tid),
			          text("%lu %lu 9", poll * running_ms * MILLISECOND_NS,
			               MINIMUM(poll, 4) * ready_ms * MILLISECOND_NS));
			run_queue_observe(&queue, &(struct perf_record){.type = PERF_RECORD_SAMPLE,
			                                                .pid = 1,
			                                                .tid = tid});
		}
		run_queue_poll(&queue);
	}
	const char *spans = "";
	vector_for_each(span, &side.starved)
		spans = text("%s%lu to %lu", spans, span->start_ns / MILLISECOND_NS,
		             span->end_ns / MILLISECOND_NS);
	return spans;
}

TEST(only_threads_that_wanted_two_cpus_and_got_less_are_starved)
{
	assert_string_equal(starved_ms(2, 25, 25), "0 to 1200");
	assert_string_equal(starved_ms(2, 48, 2), "");
	assert_string_equal(starved_ms(2, 20, 0), "");
	assert_string_equal(starved_ms(1, 25, 25), "");
	assert_string_equal(starved_ms(5, 20, 30), "");
}

SUITE(CASE(threads_that_waited_for_cpus_prove_nothing),
      CASE(parallelism_is_judged_on_what_the_filter_selects),
      CASE(a_filter_on_unreadable_code_is_not_clean),
      CASE(a_filtered_report_names_its_filter_and_keeps_shares_of_the_whole_run),
      CASE(a_line_whose_writer_is_in_the_paired_line_names_that_writer),
      CASE(only_threads_that_wanted_two_cpus_and_got_less_are_starved))
