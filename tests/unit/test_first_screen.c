/* What the default report tells people first, and that programs get what they always did. */
#include "analyze/passes/titles.h"
#include "tests/support/report_fixture.h"

static void slot_use(struct builder *builder, int thread, uint64_t offset, uint64_t data_src)
{
	builder_sample(builder, .tid = FIRST_TID + thread, .cpu = thread, .address = DATA + offset,
	               .ip = CODE + (data_src == STORE_L1), .data_src = data_src,
	               .weight = data_src == STORE_L1 ? 0 : 100);
}

/* Each of COUNT threads loads and stores its own element of a heap block of struct slot. */
static void slots_import(int count)
{
	struct builder *builder = fixture_new(.cpus = 8);
	for (int i = 0; i < 120 * count; i++) {
		slot_use(builder, i % count, 8 * (uint64_t)(i % count), LOAD_LOCAL_HITM);
		slot_use(builder, i % count, 8 * (uint64_t)(i % count), STORE_L1);
	}
	fixture_import(builder);
	fixture_edit("INSERT INTO object_rows (line, number, kind, type, offset, size, alignment)"
	             " VALUES (1, 0, %d, 'struct slot[%d]', 0, %d, 8)",
	             OBJECT_HEAP, count, 8 * count);
	for (int i = 0; i < count; i++)
		fixture_edit(
			"INSERT INTO member_rows (line, offset, size, object, path, pattern, type,"
			" element_size, element_count, element_index) VALUES (1, %d, 8, 0,"
			" 'struct slot[%d].hits', 'struct slot[].hits', 'long', 8, %d, %d)",
			8 * i, i, count, i);
}

TEST(the_fix_comes_first_and_a_role_has_one_row)
{
	slots_import(2);
	const char *report = run_ok("c2cdb report");
	assert_contains(report, text("array of 2 struct slot   id %s\n   Fix: ",
	                             json(report_json(""), "$.findings[0].id")));
	assert_contains(run_ok("c2cdb report | tr -s ' '"),
	                " 0 8 slot[0].hits load+store worker0 120 50.0% f0 work.c:2\n"
	                " 8 8 slot[1].hits load+store worker1 120 50.0% f0 work.c:2\n");
	assert_contains(report, "false sharing");

	const char *document = report_json("");
	assert_string_equal(json(document, "$.findings[0].title"), "struct slot[2]");
	assert_string_equal(json(document, "$.lines[0].verdict"), "false");
	assert_string_equal(json_rows(document, "$.findings[0].accesses", "offset,op"),
	                    "0|store\n0|load\n8|store\n8|load");
	assert_lacks(document, "array of 2 struct");
	assert_lacks(run_ok("c2cdb report --format csv"), "roles");
}

TEST(a_run_of_slots_is_one_row)
{
	slots_import(8);
	const char *rows = run_ok("c2cdb report --full-symbols --section findings | tr -s ' '");
	assert_contains(rows,
	                "source\n 0 8 slot[0..7].hits (8 slots) load+store 8 threads, one each "
	                "960 100.0% f0 work.c:2\n");
	assert_lacks(rows, "slot[1]");
	assert_fits(run_ok("c2cdb report"));
}

TEST(a_reader_keeps_its_own_row_and_long_names_fold_none)
{
	struct builder *builder = fixture_new();
	for (int i = 0; i < 200; i++) {
		slot_use(builder, 0, 0, STORE_L1);
		slot_use(builder, 1, 0, LOAD_LOCAL_HITM);
	}
	fixture_import(builder);
	fixture_edit("UPDATE code_rows SET function = replace('%0120d', '0', 'x')", 0);
	const char *rows = run_ok("c2cdb report --section findings | grep work.c | tr -s ' x'");
	assert_string_equal(rows, " 0 store worker0 0 - x..x work.c:2\n"
	                          " 0 load worker1 200 100.0% x..x work.c:1\n");
}

TEST(processes_are_called_so_and_their_mapping_is_named)
{
	struct builder *builder = builder_new("perf.data", .cpus = 4);
	for (int process = 0; process < 4; process++) {
		builder_exec(builder, 200 + process, "server");
		builder_mmap(builder, .pid = 200 + process, .start = DATA, .shared = true,
		             .path = "/dev/shm/board");
	}
	for (int i = 0; i < 800; i++)
		builder_sample(builder, .pid = 200 + i % 4, .cpu = i % 4, .address = DATA,
		               .data_src = i / 4 % 2 ? STORE_L1 : LOAD_LOCAL_HITM, .weight = 100);
	fixture_import(builder);
	const char *report = run_ok("c2cdb report | tr -s ' '");
	assert_contains(report, "4 threads in 4 processes");
	assert_contains(report, "4 processes share /dev/shm/board");
	assert_contains(report, " op processes ");
	assert_contains(report, "load+store 4 processes");
}

static void one_tick_import(void)
{
	struct builder *builder = fixture_new(.source = SOURCE_TIMER);
	builder_sample(builder, .tid = FIRST_TID);
	fixture_import(builder);
}

TEST(an_empty_table_is_dropped_unless_it_is_asked_for)
{
	one_tick_import();
	assert_lacks(run_ok("c2cdb report"), "Latency");
	assert_lacks(run_ok("c2cdb report"), "Shared cachelines");
	assert_contains(run_ok("c2cdb report --section latency"), "measures no latencies");
	assert_contains(json(report_json(""), "$.absent.latency"), "measures no latencies");
}

TEST(a_share_short_of_all_never_reads_as_all)
{
	one_tick_import();
	fixture_edit("UPDATE recording_row SET ticks_at_access = 10000, ticks_recovered = 9999");
	const char *report = run_ok("c2cdb report | tr -s ' \\n' '  '");
	assert_contains(report, ">99.9% of the addresses recovered");
	assert_contains(report, "addresses recovered >99.9%");
}

TEST(an_array_type_is_not_written_like_an_element)
{
	static const char *const cases[][2] = {
		{"lreg_args[2]", "array of 2 lreg_args"},
		{"long[4][8]", "array of 4 long[8]"},
		{"struct slot[]", "array of struct slot"},
		{"Ring<int[3]>[2]", "array of 2 Ring<int[3]>"},
		{"int (*)[4]", "int (*)[4]"},
		{"[u64; 8]", "[u64; 8]"},
		{"odd]", "odd]"},
		{"", ""},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		AUTO_FREE char *words = type_in_words(cases[i][0]);
		assert_string_equal(words, cases[i][1]);
	}
}

TEST(a_page_of_all_lines_is_bounded_and_says_so)
{
	struct builder *builder = fixture_new();
	for (uint64_t line = 0; line < 300; line++)
		fixture_fight(builder, DATA + 64 * line, DATA + 64 * line + 8, 3);
	fixture_import(builder);
	assert_contains(run_ok("c2cdb report --format html --top 0"),
	                "The first 200 of 300. A page holds no more; JSON and CSV have them all.");
	assert_string_equal(run_ok("c2cdb report --format csv --top 0 | grep -c '^lines,'"),
	                    "300\n");
}

SUITE(CASE(the_fix_comes_first_and_a_role_has_one_row), CASE(a_run_of_slots_is_one_row),
      CASE(a_reader_keeps_its_own_row_and_long_names_fold_none),
      CASE(processes_are_called_so_and_their_mapping_is_named),
      CASE(an_empty_table_is_dropped_unless_it_is_asked_for),
      CASE(a_share_short_of_all_never_reads_as_all),
      CASE(an_array_type_is_not_written_like_an_element),
      CASE(a_page_of_all_lines_is_bounded_and_says_so))
