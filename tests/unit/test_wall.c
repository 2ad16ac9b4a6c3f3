/* Crafted context switches, and the times that they add up to. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"

enum {
	MS = 1000000,
	START_NS = 1000 * MS,
	MAIN = DEFAULT_PID,
	WORKER,
	IN = 0,
	OUT = PERF_RECORD_MISC_SWITCH_OUT,
	PREEMPTED = OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
};

struct story {
	struct builder *builder;
	uint32_t switch_event;
};

static struct story story_start(void)
{
	struct builder *builder =
		builder_new("perf.data", .source = SOURCE_TIMER, .with = PERF_SAMPLE_CALLCHAIN);
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
	                               .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
	                               .sample_period = 1,
	                               .context_switch = true};
	return (struct story){builder, builder_event(builder, attr, "context-switches")};
}

static struct builder *at(struct story story, uint64_t ms)
{
	builder_at(story.builder, START_NS + ms * MS);
	return story.builder;
}

static void switch_at(struct story story, uint64_t ms, int32_t tid, uint16_t misc)
{
	builder_record(at(story, ms),
	               (struct perf_record){PERF_RECORD_SWITCH, misc, .pid = MAIN, .tid = tid});
}

static void sampled_switch_at(struct story story, uint64_t ms, uint16_t misc)
{
	builder_sample(at(story, ms), .event = story.switch_event,
	               .ip = UINT64_C(0xffffffff81000000), CALLCHAIN(0x401001, 0x402001));
	switch_at(story, ms, MAIN, misc);
}

/* Each thread's tid, and its running, asleep and preempted milliseconds. */
static const char *story_times(struct story story)
{
	builder_finish(story.builder);
	run_ok("c2cdb import");
	return sql("c2c.db", "SELECT tid, running_ns / 1000000, asleep_ns / 1000000, "
	                     "preempted_ns / 1000000 FROM thread_rows");
}

TEST(a_threads_life_is_split_three_ways)
{
	struct story story = story_start();
	builder_exec(at(story, 0), MAIN, "main");
	builder_thread(at(story, 10), MAIN, WORKER, NULL);
	switch_at(story, 12, WORKER, IN);
	switch_at(story, 20, MAIN, OUT);
	switch_at(story, 30, WORKER, PREEMPTED);
	switch_at(story, 35, WORKER, IN);
	builder_exit(at(story, 50), MAIN, WORKER);
	switch_at(story, 90, MAIN, IN);
	builder_exit(at(story, 100), MAIN, MAIN);
	assert_string_equal(story_times(story), "100|30|70|0\n101|33|0|7");

	const char *report = run_ok("c2cdb report --format json");
	assert_string_equal(json(report, "$.wall[1].asleep_percent"), "70");
	assert_contains(run_ok("c2cdb report"), "no sleep was sampled");
	assert_string_equal(json(run_ok("c2cdb report --format json --tid 100"), "$.wall[0].tid"),
	                    "100");
}

TEST(only_a_sleep_becomes_a_sample_and_the_last_one_ends_with_the_recording)
{
	struct story story = story_start();
	builder_exec(at(story, 0), MAIN, "main");
	sampled_switch_at(story, 10, PREEMPTED);
	switch_at(story, 15, MAIN, IN);
	sampled_switch_at(story, 20, OUT);
	switch_at(story, 50, MAIN, IN);
	sampled_switch_at(story, 60, OUT);
	builder_thread(at(story, 100), MAIN, WORKER, NULL);
	assert_string_equal(story_times(story), "100|25|70|5\n101|0|0|0");
	assert_string_equal(sql("c2c.db", "SELECT kind, ip, period FROM samples ORDER BY time_ns"),
	                    "switch|0x401000|30000000\nswitch|0x401000|40000000");
	assert_string_equal(json(run_ok("c2cdb report --format json"), "$.summary.samples"), "0");
}

TEST(an_exec_ends_the_old_program_and_a_tick_makes_up_for_a_lost_switch)
{
	struct story story = story_start();
	builder_exec(at(story, 0), MAIN, "sh");
	builder_exec(at(story, 5), MAIN, "main");
	switch_at(story, 10, MAIN, OUT);
	builder_sample(at(story, 40), .tid = MAIN);
	builder_exit(at(story, 60), MAIN, MAIN);
	assert_string_equal(story_times(story), "100|5|0|0\n100|25|30|0");
}

TEST(threads_older_than_the_recording_are_counted_from_its_start)
{
	struct story story = story_start();
	builder_sample(at(story, 0), .tid = MAIN);
	switch_at(story, 30, WORKER, IN);
	switch_at(story, 40, WORKER + 1, OUT);
	builder_sample(at(story, 100), .tid = MAIN);
	assert_string_equal(story_times(story), "100|100|0|0\n101|70|30|0\n102|40|60|0");
}

TEST(without_switches_there_are_no_times)
{
	struct story story = {builder_new("perf.data"), 0};
	builder_exec(at(story, 0), MAIN, "main");
	builder_sample(at(story, 10), .address = 0x1000);
	assert_string_equal(story_times(story), "100|NULL|NULL|NULL");
	assert_lacks(run_ok("c2cdb report"), "Wall time");
	assert_contains(run_ok("c2cdb report --section wall"), "record with --wall");
}

SUITE(CASE(a_threads_life_is_split_three_ways),
      CASE(only_a_sleep_becomes_a_sample_and_the_last_one_ends_with_the_recording),
      CASE(an_exec_ends_the_old_program_and_a_tick_makes_up_for_a_lost_switch),
      CASE(threads_older_than_the_recording_are_counted_from_its_start),
      CASE(without_switches_there_are_no_times))
