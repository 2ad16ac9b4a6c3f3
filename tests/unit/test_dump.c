/* What dump prints of a recording's description and of records other than memory samples. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"

#define DESCRIPTION                                                                                \
	"# host: synthetic\n# kernel: 6.1.0-synthetic\n# perf version: 6.1\n"                      \
	"# architecture: x86_64\n# cpu: synthetic virtual CPU\n# cpu id: " CPU_ID_ZEN3 "\n"        \
	"# command: perf c2c record -- ./workload\n# line size: 64\n"                              \
	"# node 0: memory=4194304KiB cpus=0-3\n# node 8: memory=4194304KiB cpus=none\n"            \
	"# memory 0x0-0x100000000: node=0\n# memory 0x100000000-0x200000000: node=8\n"             \
	"# binary: build_id=abcd path=/bin/a\n"                                                    \
	"# event 0: source=timer type=1 config=0x0 config1=0x0 period=1000000 precise=0 "          \
	"sample_type=0x111a7 name=cpu-clock\n"
#define TICK                                                                                       \
	"1.000003000 SAMPLE pid=100 tid=101 cpu=2 event=0 mode=user period=1000000 ip=0x401000 "   \
	"registers=0xff0fff\n    callchain: 0x401000 0x402000\n"

static void recording_write(void)
{
	struct builder *builder =
		builder_new("perf.data", .source = SOURCE_TIMER, .nodes = 2, .node_ids = {0, 8},
	                    .nodes_with_cpus = 1, .with = PERF_SAMPLE_CALLCHAIN);
	vector_push(&builder_header(builder)->binaries,
	            {string_copy("/bin/a"), {2, {0xab, 0xcd}}, false});
	builder_exec(builder, 100, "server");
	builder_thread(builder, 100, 101, NULL);
	builder_mmap(builder, .start = 0x10000, .path = "/dev/shm/q", .shared = true, .inode = 7,
	             .offset = 0x2000);
	builder_sample(builder, .tid = 101, .cpu = 2,
	               CALLCHAIN(DEFAULT_IP, 0x402000, CONTEXT_USER_DEFERRED, 5));
	builder_switch(builder, 100, 101, 2, true);
	builder_lost(builder, 3);
	builder_exit(builder, 100, 101);
	builder_finish(builder);
}

TEST(it_prints_the_description_and_then_the_records)
{
	recording_write();
	assert_string_equal(
		run_ok("c2cdb dump"), DESCRIPTION
		"1.000000000 COMM pid=100 tid=100 cpu=0 exec name=server\n"
		"1.000001000 FORK pid=100 tid=101 cpu=0 parent_pid=100 parent_tid=100\n"
		"1.000002000 MMAP2 pid=100 tid=100 cpu=0 0x10000-0x11000 offset=0x2000 rw-s "
		"device=0:1 inode=7 path=/dev/shm/q\n" TICK
		"1.000004000 SWITCH pid=100 tid=101 cpu=2 out\n"
		"1.000005000 LOST pid=0 tid=0 cpu=0 count=3\n"
		"1.000006000 EXIT pid=100 tid=101 cpu=0 parent_pid=1 parent_tid=1\n"
		"# 7 records, 1 sample\n");
	assert_string_equal(run_ok("c2cdb dump --header -i perf.data"), DESCRIPTION);
	assert_string_equal(run_ok("c2cdb dump - --samples <perf.data"), TICK);
}

TEST(names_cannot_reach_the_terminal_or_forge_a_line)
{
	const char *name = "a\033[2J\n\xff";
	struct builder *builder = builder_new("perf.data", .command = name, .cpu_id = name);
	builder_event(builder, (struct perf_event_attr){0}, name);
	builder_exec(builder, 100, name);
	builder_mmap(builder, .start = 0x10000, .path = name);
	builder_finish(builder);
	const char *dump = run_ok("c2cdb dump");
	assert_null(strpbrk(dump, "\033\xff"));
	assert_string_equal(run("c2cdb dump | grep -v '^[#1]'").out, "");
	assert_string_equal(run_ok("c2cdb dump | grep -c 2J"), "5\n");
}

TEST(wrong_usage_and_a_failed_write_are_errors)
{
	recording_write();
	assert_int_equal(run("c2cdb dump --header --samples").status, STATUS_USAGE);
	assert_int_equal(run("c2cdb dump perf.data perf.data").status, STATUS_USAGE);
	assert_int_equal(run("c2cdb dump --raw").status, STATUS_USAGE);
	struct run full = run("c2cdb dump >/dev/full");
	assert_int_equal(full.status, STATUS_FAILED);
	assert_contains(full.err, "No space left");
}

SUITE(CASE(it_prints_the_description_and_then_the_records),
      CASE(names_cannot_reach_the_terminal_or_forge_a_line),
      CASE(wrong_usage_and_a_failed_write_are_errors))
