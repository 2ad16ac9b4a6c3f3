#include "collect/perfdata/side_file.h"
#include "collect/perfdata/writer.h"
#include "tests/support/harness.h"

#define AUTO_SIDE CLEANUP(side_file_free)
#define WRITE_LITERAL(path, literal) file_write(path, literal, sizeof(literal))

/* Two recordings with the same options differ only in their ids. */
static void recording_make(uint64_t id)
{
	CLEANUP(perf_writer_close_at_exit) struct perf_writer *writer = NULL;
	assert_ok(perf_writer_open("raw", &writer));
	perf_writer_add_id(writer,
	                   perf_writer_add_event(writer, &(struct perf_event_attr){0}, NULL), id);
	perf_writer_start(writer, &(struct perf_header){0});
}

TEST(all_of_it_comes_back)
{
	recording_make(1);
	AUTO_SIDE struct side_file written = {.command = string_copy("sh -c 'a\nb' \xff"),
	                                      .source_reason = string_copy(""),
	                                      .cpu_time_ns = UINT64_MAX};
	vector_push(&written.notes, string_copy("note one"));
	vector_push(&written.bursts, {10, 20});
	vector_push(&written.page_nodes, {42, 8, 0x7f0000001000});
	vector_push(&written.discounts, {43, 99, 0x401234, 5, 6});
	assert_ok(side_file_write("raw", &written));
	assert_string_equal(run_ok("stat -c '%%n %%a' raw.*"), "raw.c2cdb 600\n");

	AUTO_SIDE struct side_file side = {0};
	assert_ok(side_file_read("raw", &side));
	assert_string_equal(side.command, written.command);
	assert_string_equal(side.source_reason, "");
	assert_null(side.label);
	assert_int_equal(side.cpu_time_ns, UINT64_MAX);
	assert_string_equal(side.notes.items[0], "note one");
	assert_int_equal(side.bursts.items[0].end_ns, 20);
	assert_int_equal(side.page_nodes.items[0].pid, 42);
	assert_int_equal(side.page_nodes.items[0].node, 8);
	assert_int_equal(side.page_nodes.items[0].address, 0x7f0000001000);
	const struct discount *discount = side.discounts.items;
	assert_string_equal(text("%d %u %#lx %lu %lu", discount->tid, discount->percent,
	                         discount->ip, discount->start_ns, discount->end_ns),
	                    "43 99 0x401234 5 6");
}

TEST(one_that_is_missing_or_of_another_recording_is_empty)
{
	struct side_file side = {0};
	assert_ok(side_file_read("raw", &side));
	recording_make(1);
	assert_ok(side_file_write("raw", &(struct side_file){.cpu_time_ns = 5}));
	recording_make(2);
	assert_ok(side_file_read("raw", &side));
	assert_int_equal(side.cpu_time_ns, 0);
}

TEST(a_damaged_one_is_refused)
{
	struct side_file side = {0};
	WRITE_LITERAL("raw.c2cdb", "hello");
	assert_fails(side_file_read("raw", &side), "raw.c2cdb: not a side file");
	WRITE_LITERAL("raw.c2cdb", "c2cdb-side-file 1\0note kept\0later key\0home 1 99999 4096");
	assert_fails(side_file_read("raw", &side), "entry 4 is damaged");
	WRITE_LITERAL("raw.c2cdb", "c2cdb-side-file 1\0burst 9 10\0burst 1 2");
	assert_fails(side_file_read("raw", &side), "entry 3 is damaged");
	WRITE_LITERAL("raw.c2cdb", "c2cdb-side-file 1\0discount 1 100 4096 5 6");
	assert_fails(side_file_read("raw", &side), "entry 2 is damaged");
	run_ok("rm raw.c2cdb; mkfifo raw.c2cdb");
	assert_fails(side_file_read("raw", &side), "not a regular file");
}

TEST(a_killed_recorders_last_entry_may_be_cut)
{
	AUTO_SIDE struct side_file side = {0};
	static const char cut[] = "c2cdb-side-file 1\0state unfinished\0burst 1 2\0burst 30 4";
	file_write("raw.c2cdb", cut, sizeof(cut) - 1);
	assert_ok(side_file_read("raw", &side));
	assert_int_equal(side.bursts.count, 1);
}

SUITE(CASE(a_killed_recorders_last_entry_may_be_cut), CASE(all_of_it_comes_back),
      CASE(one_that_is_missing_or_of_another_recording_is_empty), CASE(a_damaged_one_is_refused))
