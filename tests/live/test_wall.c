/* record --wall and -g on a program that decides for itself where its time goes. */
#include <inttypes.h>

#include "tests/support/harness.h"

enum {
	HALF_MS = 400 /* as in the program */
};

static void compile(const char *options)
{
	need_live_sampling();
	run_ok("cc -g -pthread %s -o waits \"$SOURCE/tests/wall/waits.c\"", options);
}

static bool kernel_events_allowed(void)
{
	return !geteuid() ||
	       strtol(file_read("/proc/sys/kernel/perf_event_paranoid"), NULL, 10) < 2;
}

static const char *report_of(const char *options, const char *scenario)
{
	run_ok("c2cdb record %s -- ./waits %s", options, scenario);
	return run_ok("c2cdb report --format json");
}

static uintmax_t number_at(const char *report, const char *path)
{
	return strtoumax(json(report, path), NULL, 10);
}

/* The heaviest folded stack that has FRAME. */
static const char *folded_stack(const char *frame)
{
	return run_ok("c2cdb report --folded | grep -F -m1 ';%s'", frame);
}

/* Load on the machine can add preempted time, so that is left out. */
static void assert_halves(const char *report)
{
	uintmax_t running = number_at(report, "$.wall[0].running_ms");
	uintmax_t asleep = number_at(report, "$.wall[0].asleep_ms");
	assert_true(running >= HALF_MS * 9 / 10 && asleep >= HALF_MS * 9 / 10);
	assert_in_range(100 * asleep / (running + asleep), 30, 70);
}

TEST(sleeping_and_computing_are_about_half_each)
{
	compile("-O2");
	assert_halves(report_of("--wall", "halves"));
	assert_contains(run_ok("c2cdb report"), "Wall time");
}

TEST(an_ordinary_user_gets_the_times_and_is_told_what_is_missing)
{
	compile("-O2");
	const char *as_user = geteuid() ? "" : "setpriv --reuid 65534 --regid 65534 --clear-groups";
	long paranoid = strtol(file_read("/proc/sys/kernel/perf_event_paranoid"), NULL, 10);
	if (paranoid > 2)
		skip_because("ordinary users may not sample here");
	run_ok("cp \"$BUILD/c2cdb\" . && chmod 777 . && chmod 755 .. c2cdb waits");
	run_ok("%s ./c2cdb record --wall -- ./waits halves", as_user);
	assert_halves(run_ok("c2cdb report --format json"));
	assert_contains(run_ok("c2cdb report"), paranoid == 2 ? "no sleep was sampled" : "usleep");
}

static void need_sleep_samples(void)
{
	if (!kernel_events_allowed())
		skip_because("sampling context switches needs root, or perf_event_paranoid at 1");
}

TEST(a_sleeping_mutex_is_named)
{
	need_sleep_samples();
	compile("-O2");
	const char *report = report_of("--wall", "mutex");
	const char *lock =
		strcmp(json(report, "$.locks[0].lock"), "NULL") ? "$.locks[0]" : "$.locks[1]";
	assert_string_equal(json(report, text("%s.lock", lock)), "ledger.guard");
	assert_string_equal(json(report, text("%s.function", lock)), "ledger_update");
	assert_contains(json(report, text("%s.call", lock)), "pthread_mutex_lock");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT DISTINCT line_id FROM samples WHERE kind = 'switch' AND address = '%s'",
	            json(report, text("%s.address", lock))),
		json(report, text("%s.line_id", lock)));
}

TEST(sleep_is_charged_to_its_caller_also_in_folded_stacks)
{
	need_sleep_samples();
	compile("-O2 -fomit-frame-pointer");
	const char *report = report_of("--wall -g", "nap");
	assert_string_equal(json(report, "$.sleep[0].function"), "nap");
	assert_string_equal(json(report, "$.sleep[0].call"), "usleep");
	assert_true(number_at(report, "$.sleep[0].asleep_ms") >= HALF_MS - 1);
	assert_contains(folded_stack("nap"), ";main;nap;usleep;[asleep] ");
}

TEST(a_sleep_that_outlasts_the_recording_ends_with_it)
{
	compile("-O2");
	run("c2cdb record --wall --duration 0.5 -- ./waits forever");
	assert_true(number_at(run_ok("c2cdb report --format json"), "$.wall[0].asleep_ms") >= 250);
	run_ok("./waits forever & c2cdb record --wall --duration 0.5 -p $!; kill $!");
	assert_true(number_at(run_ok("c2cdb report --format json"), "$.wall[0].asleep_ms") >= 250);
}

TEST(a_leaf_in_libc_has_its_callers_without_frame_pointers)
{
	compile("-O2 -fomit-frame-pointer");
	report_of("-g", "halves");
	assert_contains(folded_stack("fill;"), ";main;halves;fill;");
}

TEST(frame_pointers_carry_a_chain_on_past_the_stack_dump)
{
	compile("-O0");
	report_of("-g", "deep");
	const char *expected = "fill;";
	for (int depth = 0; depth < 12; depth++)
		expected = text("descend;%s", expected);
	assert_contains(folded_stack("fill;"), text(";main;%s", expected));
}

TEST(a_chain_goes_through_a_signal_handler)
{
	compile("-O2 -fomit-frame-pointer");
	run_ok("c2cdb record -g -- ./waits signal");
	const char *stack = folded_stack("handle;fill;");
	assert_contains(stack, ";main;");
}

SUITE(CASE(sleeping_and_computing_are_about_half_each),
      CASE(an_ordinary_user_gets_the_times_and_is_told_what_is_missing),
      CASE(a_sleeping_mutex_is_named), CASE(sleep_is_charged_to_its_caller_also_in_folded_stacks),
      CASE(a_sleep_that_outlasts_the_recording_ends_with_it),
      CASE(a_leaf_in_libc_has_its_callers_without_frame_pointers),
      CASE(frame_pointers_carry_a_chain_on_past_the_stack_dump),
      CASE(a_chain_goes_through_a_signal_handler))
