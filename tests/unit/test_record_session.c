/* Whole recordings of a simulated process: the duty cycle, watchpoints and trials, on a fake clock.
 */
#include <linux/hw_breakpoint.h>

#include "collect/perfdata/side_file.h"
#include "collect/record/session.h"
#include "tests/support/fake_workload.h"
#include "tests/support/harness.h"

/* Returns the report. */
static const char *workload_record(const struct host *host, uint64_t seconds)
{
	int32_t pid = WORKLOAD_PID;
	struct record_request request = {.sampling.source = SOURCE_TIMER,
	                                 .pids = {.items = &pid, .count = 1},
	                                 .duration_ns = seconds * SECOND_NS};
	CLEANUP(plan_free) struct plan plan = {0};
	assert_ok(plan_make(host, &request.sampling, &plan));
	struct session_result result = {0};
	assert_ok(session_record(host, &request, &plan, "raw", &result));
	for (size_t index = 0; index < fake_kernel.event_count; index++)
		assert_false(fake_event_is_open(&fake_kernel.events[index]));
	return run_ok(
		"c2cdb import raw && c2cdb report --format json --section summary,findings,lines");
}

static long number_at(const char *report, const char *path)
{
	return strtol(json(report, path), NULL, 10);
}

static uint64_t percent_of_cpu_time(uint64_t time_ns)
{
	return 100 * time_ns / fake_workload.cpu_ns;
}

static size_t breakpoints_opened(uint32_t type)
{
	size_t count = 0;
	for (size_t index = 0; index < fake_kernel.event_count; index++) {
		const struct fake_event *event = &fake_kernel.events[index];
		count += event->attr.type == PERF_TYPE_BREAKPOINT && event->attr.bp_type == type &&
		         event->place.task;
	}
	return count;
}

TEST(busy_threads_keep_the_steady_clocks)
{
	const struct host *host = fake_workload_start(WORKLOAD_PRIVATE);
	fake_workload.switch_interval_ns = 4 * MILLISECOND_NS;
	const char *report = workload_record(host, 2);
	assert_int_equal(fake_workload.timed_ns, fake_workload.cpu_ns);
	assert_in_range(number_at(report, "$.summary.samples"), 3960, 4000);
	assert_string_equal(json(report, "$.outcome"), "clean");
	assert_int_equal(breakpoints_opened(HW_BREAKPOINT_X), 0);
}

TEST(threads_that_switch_often_get_the_same_rate_from_windows)
{
	const struct host *host = fake_workload_start(WORKLOAD_COUNTERS);
	fake_workload.switch_interval_ns = 50000;
	const char *report = workload_record(host, 4);
	assert_in_range(percent_of_cpu_time(fake_workload.timed_ns), 4, 6);
	assert_in_range(number_at(report, "$.summary.samples"), 7800, 8200);
	assert_string_equal(sql("c2c.db", "SELECT round(rate_hz) FROM recording"), "1000.0");
	assert_string_equal(
		sql("c2c.db", "SELECT DISTINCT period FROM samples WHERE kind = 'tick'"),
		"1000000");
	assert_string_equal(json(report, "$.findings[0].verdict"), "false");
	assert_in_range(number_at(report, "$.findings[0].cost_percent"), 65, 85);
	/* Windows at fixed distances would keep step with a workload of that period. */
	assert_string_equal(sql("c2c.db",
	                        "SELECT count(DISTINCT time_ns / 6000000 %% 10) FROM samples "
	                        "WHERE kind = 'tick' AND time_ns > 1500000000"),
	                    "10");
}

static void switching_end_at_two_seconds(void)
{
	if (fake_workload.cpu_ns > WORKLOAD_THREADS * 2 * SECOND_NS)
		fake_workload.switch_interval_ns = 0;
}

TEST(the_steady_clocks_return_when_the_switching_ends)
{
	const struct host *host = fake_workload_start(WORKLOAD_PRIVATE);
	fake_workload.switch_interval_ns = 50000;
	fake_workload.after_run = switching_end_at_two_seconds;
	const char *report = workload_record(host, 5);
	assert_in_range(percent_of_cpu_time(fake_workload.timed_ns), 40, 62);
	assert_in_range(number_at(report, "$.summary.samples"), 9750, 10250);
}

TEST(trials_measure_the_saving_and_hold_threads_only_briefly)
{
	const char *report = workload_record(fake_workload_start(WORKLOAD_COUNTERS), 2);
	assert_string_equal(json(report, "$.findings[0].verdict"), "false");
	long saving = 100 - 100 / WORKLOAD_SOLO_SPEEDUP;
	assert_in_range(number_at(report, "$.findings[0].cost_percent"), saving - 3, saving + 3);
	assert_in_range(fake_workload.held_ns, 1, fake_workload.cpu_ns / 200);
}

TEST(memory_that_may_not_be_read_is_noted_and_holds_no_thread)
{
	const struct host *host = fake_workload_start(WORKLOAD_COUNTERS);
	fake_workload.memory_is_refused = true;
	fake_file("/proc/sys/kernel/yama/ptrace_scope", "1");
	const char *report = workload_record(host, 1);
	assert_string_equal(json(report, "$.findings[0].verdict"), "false");
	assert_contains(json(report, "$.notes"), "(kernel.yama.ptrace_scope is 1)");
	assert_int_equal(breakpoints_opened(HW_BREAKPOINT_X), 0);
}

TEST(watchpoints_find_the_writer_that_never_waits_with_few_hits)
{
	const char *report = workload_record(fake_workload_start(WORKLOAD_QUIET_WRITER), 2);
	assert_string_equal(json(report, "$.lines[0].verdict"), "false");
	assert_string_equal(json(report, "$.lines[0].evidence"), "watch");
	assert_in_range(fake_workload.hits, 50, 400);
}

static int breakpoints_refuse(const struct perf_event_attr *attr,
                              struct event_place place __attribute__((unused)))
{
	return attr->type == PERF_TYPE_BREAKPOINT ? ENOSPC : 0;
}

TEST(refused_watchpoints_are_noted_once)
{
	const struct host *host = fake_workload_start(WORKLOAD_QUIET_WRITER);
	fake_kernel.refuse = breakpoints_refuse;
	workload_record(host, 1);
	assert_string_equal(sql("c2c.db", "SELECT count(*) FROM note_rows WHERE note LIKE "
	                                  "'%%watchpoints were refused (all are in use)%%'"),
	                    "1");
}

/* The files as a recorder would leave them if it were killed now. */
static void files_copy_after_a_second(void)
{
	if (fake_workload.cpu_ns < WORKLOAD_THREADS * SECOND_NS)
		return;
	run_ok("cp raw killed && cp raw.c2cdb killed.c2cdb");
	fake_workload.after_run = NULL;
}

TEST(a_killed_recorder_has_saved_the_times_of_its_bursts)
{
	const struct host *host = fake_workload_start(WORKLOAD_COUNTERS);
	fake_workload.after_run = files_copy_after_a_second;
	assert_lacks(json(workload_record(host, 2), "$.notes"), "did not finish");
	run_ok("c2cdb import -o killed.db killed");
	const char *end_ns = sql("killed.db", "SELECT end_ns FROM recording");
	const char *query = text("SELECT count(*) FROM sample_rows AS s, class_rows AS c WHERE "
	                         "c.id = class AND c.flags & %d AND time_ns <= %s",
	                         FLAG_IN_BURST, end_ns);
	assert_string_not_equal(sql("killed.db", "%s", query), "0");
	assert_string_equal(sql("killed.db", "%s", query), sql("c2c.db", "%s", query));
	assert_contains(run_ok("c2cdb report -i killed.db"), "did not finish");
}

SUITE(CASE(busy_threads_keep_the_steady_clocks),
      CASE(threads_that_switch_often_get_the_same_rate_from_windows),
      CASE(the_steady_clocks_return_when_the_switching_ends),
      CASE(trials_measure_the_saving_and_hold_threads_only_briefly),
      CASE(memory_that_may_not_be_read_is_noted_and_holds_no_thread),
      CASE(watchpoints_find_the_writer_that_never_waits_with_few_hits),
      CASE(refused_watchpoints_are_noted_once),
      CASE(a_killed_recorder_has_saved_the_times_of_its_bursts))
