/* Crafted ticks in the kernel: where they fell, which call led there, and what they leave open. */
#include "collect/perfdata/side_file.h"
#include "tests/support/builder.h"
#include "tests/support/harness.h"
#include "tests/support/report_fixture.h"
#include "tests/support/stage.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define SLOW_PATH (KERNEL + 0x110)
#define ALLOC_FD (KERNEL + 0x210)

enum {
	PROGRAM = 0x400000,
	LIBC = 0x7000000,
	TICKS = 400,
};

static const char kallsyms[] = "ffffffff81000000 T _text\n"
			       "ffffffff81000100 T __pv_queued_spin_lock_slowpath\n"
			       "ffffffff81000200 t alloc_fd\n"
			       "ffffffff81000300 T _etext\n";

/* Of every ten ticks, so many are in the kernel; the first waits for a lock. */
static void ticks_record(int in_kernel, bool refused)
{
	struct builder *builder = builder_new("perf.data", .source = SOURCE_TIMER,
	                                      .with = PERF_SAMPLE_CALLCHAIN, .no_kernel = refused);
	builder_exec(builder, DEFAULT_PID, "main");
	builder_mmap(builder, .pid = -1, .start = KERNEL, .offset = KERNEL, .executable = true,
	             .path = "[kernel.kallsyms]_text");
	builder_mmap(builder, .start = PROGRAM, .path = "/none/server", .executable = true);
	builder_mmap(builder, .start = LIBC, .path = "/none/libc.so.6", .executable = true);
	for (int tick = 0; tick < TICKS; tick++) {
		uint64_t ip = tick % 10 ? ALLOC_FD : SLOW_PATH;
		const uint64_t chain[] = {PERF_CONTEXT_KERNEL, ip,          PERF_CONTEXT_USER,
		                          LIBC + 0x11,         LIBC + 0x21, PROGRAM + 0x31,
		                          PROGRAM + 0x41};
		builder_at(builder, (uint64_t)(10000 + tick) * DEFAULT_TICK_NS);
		if (tick % 10 >= in_kernel)
			builder_sample(builder, .idle = true, .ip = KERNEL, .cpu = tick % 2);
		else if (!refused)
			builder_sample(builder, .tid = DEFAULT_PID + tick % 2, .cpu = tick % 2,
			               .ip = ip, .callchain = chain,
			               .callchain_count = ARRAY_COUNT(chain));
	}
	builder_finish(builder);
	assert_ok(side_file_write(
		"perf.data", &(struct side_file){.cpu_time_ns = (uint64_t)TICKS * DEFAULT_TICK_NS,
	                                         .kernel_refused = refused}));
	file_write("kallsyms", kallsyms, strlen(kallsyms));
	run_ok("c2cdb import --kallsyms kallsyms");
}

TEST(a_run_that_is_mostly_in_the_kernel_is_not_clean)
{
	ticks_record(8, false);
	const char *report = run_ok("c2cdb report --format json");
	assert_string_equal(json(report, "$.outcome"), "inconclusive");
	assert_contains(json(report, "$.notes"), "record -u");
	assert_string_equal(json(report, "$.summary.kernel_percent"), "80");
	assert_string_equal(json(report, "$.summary.kernel_lock_wait_percent"), "10");
	assert_string_equal(json(report, "$.summary.ticks_unreadable"), "0");
	assert_string_equal(json(report, "$.lines_total"), "0");
}

TEST(kernel_time_is_listed_by_function_and_by_the_users_call)
{
	ticks_record(8, false);
	const char *report = run_ok("c2cdb report --format json");
	assert_string_equal(json(report, "$.kernel[0].kernel_function"), "alloc_fd");
	assert_string_equal(json(report, "$.kernel[0].cpu_percent"), "70");
	assert_string_equal(json(report, "$.kernel[1].lock_wait_percent"), "10");
	assert_string_equal(json(report, "$.kernel_calls[0].samples"), "320");
	assert_string_equal(json(report, "$.kernel_calls[0].call"), "libc.so.6+0x20");
	assert_string_equal(json(report, "$.kernel_calls[0].function"), "server+0x30");
	assert_string_equal(json(report, "$.kernel_calls[0].kernel_function"), "alloc_fd");
}

TEST(a_little_kernel_time_leaves_a_run_clean)
{
	ticks_record(1, false);
	const char *report = run_ok("c2cdb report --format json");
	assert_string_equal(json(report, "$.outcome"), "clean");
}

TEST(one_who_may_not_sample_the_kernel_is_told_what_went_unseen)
{
	ticks_record(7, true);
	const char *report = run_ok("c2cdb report --format json --section recording");
	assert_string_equal(json(report, "$.recording.kernel_sampling"), "refused");
	assert_string_equal(json(report, "$.outcome"), "inconclusive");
	assert_contains(json(report, "$.notes"), "70% of the CPU time");
	assert_contains(json(report, "$.notes"), "perf_event_paranoid");
}

/* Of every ten ticks, four are in the kernel, four at the user's LABEL, and two are idle. */
static const char *report_of_user_ticks_at(const char *label, bool refused)
{
	need_program("x86_64-linux-gnu-gcc");
	run_ok("echo '.type _start, @function; _start: syscall; returned: nop; later: ret;"
	       " .size _start, . - _start' | x86_64-linux-gnu-gcc -x assembler -nostdlib -static "
	       "-o calls -");
	struct perf_mapping code = program_mapping("calls", 0);
	uint64_t ip = program_symbol("calls", label);
	struct builder *builder =
		builder_new("perf.data", .source = SOURCE_TIMER, .no_kernel = refused);
	builder_exec(builder, DEFAULT_PID, "calls");
	builder_mmap(builder, .start = code.start, .size = code.size, .offset = code.file_offset,
	             .path = code.path, .executable = true, .build_id = code.build_id);
	for (int tick = 0; tick < TICKS; tick++) {
		builder_at(builder, (uint64_t)(10000 + tick) * DEFAULT_TICK_NS);
		if (tick % 10 >= 8)
			builder_sample(builder, .idle = true, .ip = KERNEL, .cpu = tick % 2);
		else if (tick % 10 >= 4 || !refused)
			builder_sample(builder, .tid = DEFAULT_PID + tick % 2, .cpu = tick % 2,
			               .ip = tick % 10 >= 4 ? ip : ALLOC_FD);
	}
	builder_finish(builder);
	assert_ok(side_file_write(
		"perf.data", &(struct side_file){.cpu_time_ns = (uint64_t)TICKS * DEFAULT_TICK_NS,
	                                         .kernel_refused = refused}));
	return run_ok("rm -f c2c.db && c2cdb import && c2cdb report --format json");
}

TEST(ticks_held_back_until_a_system_call_returns_are_kernel_time)
{
	assert_string_equal(json(report_of_user_ticks_at("later", false), "$.outcome"), "clean");
	const char *report = report_of_user_ticks_at("returned", false);
	assert_string_equal(json(report, "$.outcome"), "inconclusive");
	assert_string_equal(json(report, "$.summary.kernel_percent"), "80");
	assert_string_equal(json_rows(report, "$.kernel", "cpu_percent"), "40");

	assert_string_equal(json(report_of_user_ticks_at("later", true), "$.outcome"), "clean");
	report = report_of_user_ticks_at("returned", true);
	assert_string_equal(json(report, "$.outcome"), "inconclusive");
	assert_contains(json(report, "$.notes"),
	                "80% of the CPU time went unseen, since you may not");
}

SUITE(CASE(ticks_held_back_until_a_system_call_returns_are_kernel_time),
      CASE(a_run_that_is_mostly_in_the_kernel_is_not_clean),
      CASE(kernel_time_is_listed_by_function_and_by_the_users_call),
      CASE(a_little_kernel_time_leaves_a_run_clean),
      CASE(one_who_may_not_sample_the_kernel_is_told_what_went_unseen))
