/* Advice, layout tables and grouping, on layouts with paths but no types, as in format 1. */
#include "tests/support/report_fixture.h"

#include "analyze/findings/paths.h"
#include "c2cdb/layout.h"

#define object_add(line, number, kind, columns)                                                    \
	fixture_edit("INSERT INTO object_rows (line, number, kind, name, type, allocated_at, "     \
	             "offset, size)"                                                               \
	             " VALUES (%d, %d, %d, %s)",                                                   \
	             line, number, kind, columns)

/* An 8-byte member; ELEMENT is its array's element size, count and index. */
static void member_add(int line, int object, int offset, const char *path, const char *element)
{
	AUTO_FREE char *pattern = path_pattern(path, strlen(path));
	fixture_edit("INSERT INTO member_rows (line, object, offset, size, path, pattern, type, "
	             "is_lock, element_size, element_count, element_index) VALUES (%d, %d, %d, 8, "
	             "'%s', '%s', 'long', 0, %s)",
	             line, object, offset, path, pattern, element ? element : "0, 0, 0");
}

static void fight_import(uint64_t first, uint64_t second)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA + first, DATA + second, 60);
	fixture_import(builder);
}

static const char *advice(void)
{
	return json(report_json(""), "$.findings[0].advice");
}

TEST(fields_are_split)
{
	fight_import(0, 16);
	object_add(1, 0, OBJECT_GLOBAL, "'stats', 'struct stats', NULL, 0, 32");
	member_add(1, 0, 0, "stats.produced", NULL);
	member_add(1, 0, 16, "stats.reader.consumed", NULL);
	member_add(1, 0, 24, "stats.reader.idle", NULL);
	const char *report = report_json("--section findings,lines,layout");
	assert_string_equal(
		json_rows(report, "$.findings", "title,fields,advice"),
		"stats (struct stats, global)|[\"stats.produced\",\"stats.reader.consumed\"]|Start "
		"`reader` on a line of its own with alignas(64).");
	assert_string_equal(json(report, "$.lines[0].object"), "stats");
	assert_string_equal(json(report, "$.lines[0].accesses[0].field"), "stats.produced");
	assert_string_equal(
		json_rows(report, "$.layout[0].rows",
	                  "offset,size,kind,field,writer_tids,reader_tids"),
		"0|NULL|boundary|NULL|NULL|NULL\n0|8|member|stats.produced|[101]|[101]\n8|8|hole|"
		"NULL|[]|[]\n16|8|member|stats.reader.consumed|[102]|[102]\n24|8|member|stats."
		"reader.idle|[]|[]\n32|32|unknown|NULL|[]|[]\n64|NULL|boundary|NULL|NULL|NULL");
}

TEST(elements_are_padded)
{
	fight_import(8, 24);
	object_add(1, 0, OBJECT_GLOBAL, "'pool', 'struct pool', NULL, 0, 192");
	member_add(1, 0, 8, "pool.workers[0].done", "24, 8, 0");
	member_add(1, 0, 24, "pool.workers[1].taken", "24, 8, 1");
	assert_string_equal(advice(),
	                    "Pad each element of `pool.workers[]` from 24 to 64 bytes, with "
	                    "alignas(64) on its first member; the array grows by 320 bytes.");
}

TEST(elements_of_an_array_with_no_known_start_are_padded)
{
	fight_import(0, 8);
	object_add(1, 0, OBJECT_TYPED, "NULL, 'struct slot[]', NULL, 0, 16");
	member_add(1, 0, 0, "struct slot[].count", "8, 0, 0");
	member_add(1, 0, 8, "struct slot[].count", "8, 0, 1");
	assert_contains(advice(), "Pad each element of `struct slot[]` from 8 to 64 bytes");
	assert_contains(advice(), "Record with --heap");
}

TEST(a_padded_array_that_starts_within_a_line_is_aligned)
{
	fight_import(8, 16);
	object_add(1, 0, OBJECT_HEAP, "NULL, 'struct slot[4]', 'pool.c:9', -48, 256");
	member_add(1, 0, 8, "struct slot[0].last", "64, 4, 0");
	member_add(1, 0, 16, "struct slot[1].first", "64, 4, 1");
	assert_contains(advice(), "whole lines long but do not start on one");
	assert_contains(advice(), "aligned_alloc(64, ...) at pool.c:9");
	assert_lacks(advice(), "--heap");
}

TEST(small_blocks_get_whole_lines)
{
	fight_import(0, 32);
	object_add(1, 0, OBJECT_HEAP, "NULL, NULL, 'a.c:3', 0, 24");
	object_add(1, 1, OBJECT_HEAP, "NULL, NULL, 'b.c:7', 32, 24");
	assert_string_equal(advice(),
	                    "Two heap blocks share the line. Allocate whole lines at a.c:3 and "
	                    "b.c:7, as with aligned_alloc(64, 64); it grows by 40 bytes.");
	assert_string_equal(json(report_json(""), "$.lines[0].allocated_at"), "a.c:3");
}

TEST(a_hot_global_moves_away_from_read_mostly_ones)
{
	struct builder *builder = fixture_new();
	for (uint64_t i = 0; i < 120; i++) {
		builder_sample(builder, .tid = FIRST_TID, .address = DATA + 8,
		               .data_src = STORE_L1);
		builder_sample(builder, .tid = FIRST_TID + 1, .cpu = 1,
		               .address = DATA + 16 * (i % 2), .data_src = LOAD_LOCAL_HITM,
		               .weight = 90);
	}
	fixture_import(builder);
	static const char *const names[] = {"limit", "counter", "mode"};
	for (int i = 0; i < 3; i++) {
		object_add(1, i, OBJECT_GLOBAL, text("'%s', 'long', NULL, %d, 8", names[i], 8 * i));
		member_add(1, i, 8 * i, names[i], NULL);
	}
	assert_contains(advice(), "Move `counter` away from the read-mostly `limit` and `mode`");
	assert_contains(advice(), "declare each with alignas(64)");
}

TEST(unnamed_data_is_told_by_offset_and_code)
{
	fight_import(0, 24);
	assert_contains(advice(),
	                "Start the data at offset 24 (written by f1) on a line of its own");
}

TEST(an_untyped_block_that_is_dealt_out_is_partitioned)
{
	struct builder *builder = fixture_new();
	for (uint64_t pair = 0; pair < 8; pair++)
		fixture_fight(builder, DATA + 8 * pair, DATA + 8 * pair + 4, 20);
	fixture_import(builder);
	object_add(1, 0, OBJECT_HEAP, "NULL, NULL, 'bins.c:3', 0, 4096");
	assert_contains(advice(),
	                "elements of the block from bins.c:3, many each. Give each thread a block");
}

TEST(each_language_gets_its_own_idiom)
{
	static const char *const cases[][3] = {
		{"location = 'a.go:1'", "`_ cpu.CacheLinePad`", "--heap"},
		{"location = 'a.rs:1'", "#[repr(align(64))]", "alignas"},
		{"location = NULL", "at offset 24 (written by f1) on a line of its own;",
	         "alignas"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		fight_import(0, 24);
		fixture_edit("UPDATE code_rows SET %s", cases[i][0]);
		assert_contains(advice(), cases[i][1]);
		assert_lacks(advice(), cases[i][2]);
	}
}

TEST(true_sharing_is_not_padded)
{
	fight_import(0, 0);
	assert_contains(advice(),
	                "Padding will not help: the threads all write the data at offset 0.");
	assert_lacks(advice(), "alignas");
}

TEST(a_lock_is_never_split)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA, DATA + 8, 30);
	fixture_fight(builder, DATA, DATA + 48, 30);
	fixture_import(builder);
	object_add(1, 0, OBJECT_GLOBAL, "'cache', 'struct cache', NULL, 0, 56");
	member_add(1, 0, 0, "cache.lock", NULL);
	member_add(1, 0, 48, "cache.hits", NULL);
	fixture_edit("UPDATE member_rows SET size = 40, is_lock = 1 WHERE offset = 0");
	assert_string_equal(advice(), "Start `hits` on a line of its own with alignas(64).");
}

TEST(lines_of_one_array_are_one_finding_whatever_code_uses_them)
{
	struct builder *builder = fixture_new();
	for (int line = 0; line < 4; line++)
		fixture_fight(builder, DATA + 64 * (uint64_t)line, DATA + 64 * (uint64_t)line + 8,
		              20 + line, .function = 2 * line);
	fixture_import(builder);
	/* Each of the first three has a field in common with the next. */
	static const char *const fields[][2] = {
		{"a[0].x", "a[0].y"}, {"a[1].w", "a[1].z"}, {"a[2].y", "a[2].z"}, {"b.x", "b.y"}};
	for (int line = 1; line <= 4; line++) {
		object_add(line, 0, OBJECT_GLOBAL, "'name', 'type', NULL, 0, 64");
		member_add(line, 0, 0, fields[line - 1][0], NULL);
		member_add(line, 0, 8, fields[line - 1][1], NULL);
	}
	assert_string_equal(
		json_rows(report_json(""), "$.findings", "line_ids,fields"),
		"[3,2,1]|[\"a[].w\",\"a[].x\",\"a[].y\",\"a[].z\"]\n[4]|[\"b.x\",\"b.y\"]");
}

TEST(a_padded_array_needs_no_parting_from_its_neighbours)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA + 8, DATA + 16, 60);
	fixture_fight(builder, DATA + 8, DATA, 60);
	fixture_import(builder);
	object_add(1, 0, OBJECT_GLOBAL, "'pool', 'struct pool', NULL, 0, 24");
	member_add(1, 0, 0, "pool.next", NULL);
	member_add(1, 0, 8, "pool.done[0]", "8, 2, 0");
	member_add(1, 0, 16, "pool.done[1]", "8, 2, 1");
	assert_string_equal(advice(),
	                    "Pad each element of `pool.done[]` from 8 to 64 bytes, by wrapping it "
	                    "in a struct with alignas(64); the array grows by 112 bytes.");
}

TEST(a_reference_count_is_not_sharded)
{
	fight_import(0, 0);
	object_add(1, 0, OBJECT_TYPED, "NULL, 'Arc<Vec<[u8; 4]>>', NULL, 0, 40");
	member_add(1, 0, 0, "Arc<Vec<[u8; 4]>>.strong", NULL);
	assert_contains(advice(), "the reference count `Arc.strong`. Pass references");
}

TEST(an_array_inside_an_unnumbered_element_is_told_from_it)
{
	fight_import(0, 8);
	object_add(1, 0, OBJECT_TYPED, "NULL, 'struct slot[]', NULL, 0, 32");
	member_add(1, 0, 0, "struct slot[].c[0]", "32, 0, 0");
	member_add(1, 0, 8, "struct slot[].c[1]", "32, 0, 0");
	assert_contains(advice(), "Pad each element of `slot[].c[]` to a multiple of 64");
}

TEST(nested_arrays_get_one_remedy)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA, DATA + 8, 60);
	fixture_fight(builder, DATA + 16, DATA + 24, 60);
	fixture_import(builder);
	object_add(1, 0, OBJECT_GLOBAL, "'g', 'long[2][2]', NULL, 0, 32");
	for (int i = 0; i < 4; i++)
		member_add(1, 0, 8 * i, text("g[%d][%d]", i / 2, i % 2), text("8, 2, %d", i % 2));
	assert_string_equal(advice(),
	                    "Pad each element of `g[][]` from 8 to 64 bytes, by wrapping it in a "
	                    "struct with alignas(64); each such array grows by 112 bytes.");
}

TEST(a_library_class_is_never_split)
{
	fight_import(16, 48);
	object_add(1, 0, OBJECT_GLOBAL, "'pool', 'struct pool', NULL, 0, 80");
	member_add(1, 0, 16, "pool.jobs._M_impl._M_start._M_cur", NULL);
	member_add(1, 0, 48, "pool.jobs._M_impl._M_finish._M_cur", NULL);
	assert_contains(advice(), "inside `pool.jobs`, whose layout is the library's");
	assert_lacks(advice(), "alignas");
}

TEST(a_bitfield_is_wrapped_since_it_takes_no_alignas)
{
	fight_import(0, 8);
	object_add(1, 0, OBJECT_GLOBAL, "'task', 'struct task', NULL, 0, 16");
	member_add(1, 0, 0, "task.count", NULL);
	member_add(1, 0, 8, "task.state", NULL);
	fixture_edit("UPDATE member_rows SET type = '" BITFIELD_PREFIX "long' WHERE offset = 8");
	assert_string_equal(advice(), "Move `state` into a struct with alignas(64).");
}

SUITE(CASE(an_untyped_block_that_is_dealt_out_is_partitioned),
      CASE(each_language_gets_its_own_idiom),
      CASE(an_array_inside_an_unnumbered_element_is_told_from_it),
      CASE(nested_arrays_get_one_remedy), CASE(a_library_class_is_never_split),
      CASE(a_bitfield_is_wrapped_since_it_takes_no_alignas),
      CASE(unnamed_data_is_told_by_offset_and_code), CASE(fields_are_split),
      CASE(a_padded_array_needs_no_parting_from_its_neighbours),
      CASE(a_reference_count_is_not_sharded), CASE(elements_are_padded),
      CASE(elements_of_an_array_with_no_known_start_are_padded),
      CASE(a_padded_array_that_starts_within_a_line_is_aligned), CASE(small_blocks_get_whole_lines),
      CASE(a_hot_global_moves_away_from_read_mostly_ones), CASE(true_sharing_is_not_padded),
      CASE(a_lock_is_never_split), CASE(lines_of_one_array_are_one_finding_whatever_code_uses_them))
