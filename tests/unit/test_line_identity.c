/* Which addresses are one cacheline. */
#include "tests/support/builder.h"
#include "tests/support/harness.h"

enum {
	HERE = 0x10000,
	THERE = 0x50000
};

static struct builder *two_processes(void)
{
	struct builder *builder = builder_new("perf.data", .cpus = 2);
	builder_exec(builder, 100, "first");
	builder_exec(builder, 200, "second");
	return builder;
}

/* For each sample in order of time, the number of the first sample that is on the same line. */
static const char *lines_of(struct builder *builder)
{
	builder_finish(builder);
	run_ok("c2cdb import");
	return sql(
		"c2c.db",
		"WITH s AS (SELECT line_id, row_number() OVER (ORDER BY time_ns) n FROM samples) "
		"SELECT group_concat(first, ' ') FROM (SELECT min(n) OVER (PARTITION BY line_id) "
		"first FROM s ORDER BY n)");
}

TEST(private_data_of_two_processes_is_two_lines)
{
	struct builder *builder = two_processes();
	for (int32_t pid = 100; pid <= 200; pid += 100) {
		builder_mmap(builder, .pid = pid, .start = HERE);
		builder_mmap(builder, .pid = pid, .start = THERE, .path = "/usr/bin/server");
		builder_sample(builder, .pid = pid, .address = HERE);
		builder_sample(builder, .pid = pid, .address = THERE);
		builder_sample(builder, .pid = pid, .address = 0x90000);
	}
	assert_string_equal(lines_of(builder), "1 2 3 4 5 6");
}

TEST(one_shared_page_at_two_addresses_is_one_line)
{
	static const char *const paths[] = {
		"/dev/shm/ring",           "/memfd:ring (deleted)",    "/dev/zero (deleted)",
		"/SYSV0000002a (deleted)", "/anon_hugepage (deleted)", "/srv/table"};
	for (size_t i = 0; i < ARRAY_COUNT(paths); i++) {
		struct builder *builder = two_processes();
		builder_mmap(builder, .start = HERE, .size = 0x2000, .path = paths[i],
		             .shared = true);
		builder_mmap(builder, .pid = 200, .start = THERE, .offset = 0x1000,
		             .path = paths[i], .shared = true);
		builder_sample(builder, .address = HERE + 0x1048);
		builder_sample(builder, .pid = 200, .address = THERE + 0x50);
		builder_sample(builder, .address = HERE + 0x48);
		assert_string_equal(lines_of(builder), "1 1 3");
		assert_string_equal(
			sql("c2c.db", "SELECT address, offset FROM samples ORDER BY time_ns"),
			"0x11048|8\n0x50050|16\n0x10048|8");
	}
}

TEST(different_shared_objects_at_one_address_are_two_lines)
{
	struct builder *builder = two_processes();
	builder_mmap(builder, .start = HERE, .shared = true, .inode = 7);
	builder_mmap(builder, .pid = 200, .start = HERE, .shared = true, .inode = 8);
	builder_mmap(builder, .pid = 200, .start = THERE, .shared = true, .inode = 7,
	             .path = "/SYSV00000000 (deleted)");
	builder_sample(builder, .address = HERE);
	builder_sample(builder, .pid = 200, .address = HERE);
	builder_sample(builder, .pid = 200, .address = THERE);
	assert_string_equal(lines_of(builder), "1 2 3");
}

TEST(exec_starts_afresh)
{
	struct builder *builder = two_processes();
	builder_mmap(builder, .start = HERE, .shared = true);
	builder_sample(builder, .address = HERE);
	builder_sample(builder, .address = THERE);
	builder_exec(builder, 100, "third");
	builder_sample(builder, .address = HERE);
	builder_sample(builder, .address = THERE);
	assert_string_equal(lines_of(builder), "1 2 3 4");
	assert_string_equal(sql("c2c.db", "SELECT DISTINCT comm FROM samples ORDER BY time_ns"),
	                    "first\nthird");
}

TEST(a_fork_shares_only_shared_mappings_and_a_thread_shares_all)
{
	struct builder *builder = two_processes();
	builder_mmap(builder, .start = HERE, .shared = true);
	builder_mmap(builder, .start = THERE);
	builder_fork(builder, 100, 300);
	builder_thread(builder, 100, 101, NULL);
	for (size_t i = 0; i < 2; i++) {
		uint64_t address = i ? THERE : HERE;
		builder_sample(builder, .address = address);
		builder_sample(builder, .pid = 300, .address = address);
		builder_sample(builder, .tid = 101, .address = address);
	}
	assert_string_equal(lines_of(builder), "1 1 1 4 5 4");
	assert_string_equal(sql("c2c.db", "SELECT DISTINCT comm FROM samples"), "first");
}

TEST(a_reused_pid_is_another_process)
{
	struct builder *builder = two_processes();
	for (int i = 0; i < 2; i++) {
		builder_fork(builder, 100, 300);
		builder_sample(builder, .pid = 300, .address = HERE);
		builder_exit(builder, 300, 300);
	}
	assert_string_equal(lines_of(builder), "1 2");
}

TEST(kernel_addresses_are_global_and_its_user_accesses_are_not)
{
	const uint64_t kernel_code = 0xffffffff81000000, kernel_data = 0xffff888000001040;
	struct builder *builder = two_processes();
	builder_sample(builder, .ip = kernel_code, .address = kernel_data);
	builder_sample(builder, .pid = 200, .ip = kernel_code, .address = kernel_data + 8);
	builder_sample(builder, .address = HERE);
	builder_sample(builder, .ip = kernel_code, .address = HERE);
	builder_sample(builder, .pid = 200, .ip = kernel_code, .address = HERE);
	assert_string_equal(lines_of(builder), "1 1 3 3 5");
	assert_string_equal(sql("c2c.db", "SELECT address FROM cachelines WHERE kernel"),
	                    "0xffff888000001040");
}

TEST(a_mapping_that_grows_keeps_its_lines)
{
	struct builder *builder = two_processes();
	for (uint64_t size = 0x1000; size <= 0x2000; size += 0x1000) {
		builder_mmap(builder, .start = HERE, .size = size, .path = "[heap]");
		builder_mmap(builder, .start = THERE, .size = size, .shared = true);
		builder_sample(builder, .address = HERE);
		builder_sample(builder, .address = THERE);
	}
	assert_string_equal(lines_of(builder), "1 2 1 2");
}

TEST(records_apply_in_order_of_time_and_not_of_the_file)
{
	struct builder *builder = two_processes();
	builder_mmap(builder, .start = HERE, .shared = true);
	builder_sample(builder, .time_ns = 9000000000, .address = HERE);
	builder_sample(builder, .time_ns = 9000000100, .pid = 200, .address = THERE);
	builder_at(builder, 8000000000);
	builder_mmap(builder, .pid = 200, .start = THERE, .shared = true);
	assert_string_equal(lines_of(builder), "1 1");
}

TEST(the_line_size_is_the_recorded_machines)
{
	struct builder *builder = builder_new("perf.data", .source = SOURCE_POWER);
	builder_sample(builder, .address = HERE);
	builder_sample(builder, .address = HERE + 127);
	builder_sample(builder, .address = HERE + 128);
	assert_string_equal(lines_of(builder), "1 1 3");
	assert_string_equal(sql("c2c.db", "SELECT max(offset), line_size FROM samples, recording"),
	                    "127|128");
}

TEST(a_chain_follows_the_code_that_was_mapped_at_its_time)
{
	static const uint64_t chain[] = {PERF_CONTEXT_USER, 0x400010, 0x400020};
	struct builder *builder = builder_new("perf.data", .with = PERF_SAMPLE_CALLCHAIN);
	for (int plugin = 1; plugin <= 2; plugin++) {
		builder_mmap(builder, .start = 0x400000, .path = text("/plugin%d", plugin),
		             .executable = true);
		for (int i = 0; i < 2; i++)
			builder_sample(builder, .ip = chain[1], .address = 0x10000,
			               .data_src = LOAD_L1, .callchain = chain,
			               .callchain_count = ARRAY_COUNT(chain));
	}
	builder_finish(builder);
	run_ok("c2cdb import");
	assert_string_equal(
		sql("c2c.db",
	            "SELECT k.binary FROM samples JOIN stacks k USING (stack_id) ORDER BY time_ns"),
		"/plugin1\n/plugin1\n/plugin2\n/plugin2");
}

SUITE(CASE(a_chain_follows_the_code_that_was_mapped_at_its_time),
      CASE(private_data_of_two_processes_is_two_lines),
      CASE(one_shared_page_at_two_addresses_is_one_line),
      CASE(different_shared_objects_at_one_address_are_two_lines), CASE(exec_starts_afresh),
      CASE(a_fork_shares_only_shared_mappings_and_a_thread_shares_all),
      CASE(a_reused_pid_is_another_process),
      CASE(kernel_addresses_are_global_and_its_user_accesses_are_not),
      CASE(a_mapping_that_grows_keeps_its_lines),
      CASE(records_apply_in_order_of_time_and_not_of_the_file),
      CASE(the_line_size_is_the_recorded_machines))
