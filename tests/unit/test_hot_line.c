/* A pair of lines with more samples than an import or a report holds at once. */
#include "tests/support/report_fixture.h"

TEST(slices_of_time_add_up_to_the_whole_line)
{
	struct builder *builder = fixture_new(.cpus = 4);
	fixture_fight(builder, DATA, DATA + 8, 10);
	fixture_fight(builder, DATA + 128, DATA + 136, 265000);
	/* Only the last slice has the pair's second line. */
	fixture_fight(builder, DATA + 192, DATA + 192, 1000);
	fixture_fight(builder, DATA + 256, DATA + 264, 20);
	fixture_import(builder);
	const char *keys = "line_id,address,verdict,local_hitm";
	const char *lines = "2|0x10000080|false|530000\n3|0x100000c0|true|2000\n"
			    "4|0x10000100|false|40\n1|0x10000000|false|20";
	const char *report = report_json("--section lines,threads,totals");
	assert_string_equal(json_rows(report, "$.lines", keys), lines);
	assert_string_equal(json_rows(report, "$.threads", "samples,lines"), "532060|4\n532060|4");
	assert_string_equal(json(report, "$.totals[0].recording"), "4");
	assert_string_equal(json(report_json("--line-size 128"), "$.lines[0].local_hitm"),
	                    "532000");
	assert_string_equal(sql("c2c.db", "SELECT count(*), min(first_sample), max(sample_count)"
	                                  " FROM line_rows WHERE page = 1"),
	                    "4|1|1060000");
	assert_string_equal(sql("c2c.db", "PRAGMA quick_check"), "ok");
}

TEST(rare_pairs_of_functions_give_way_to_busy_ones)
{
	struct builder *builder = fixture_new(.cpus = 2);
	fixture_fight(builder, DATA, DATA + 8, 50);
	uint64_t seed = 1;
	for (int fight = 0; fight < 100000; fight++)
		fixture_fight(builder, DATA + 64, DATA + 72, 1,
		              .function = 2 + (int)(random_next(&seed) % 2000));
	fixture_import(builder);
	assert_contains(run_ok("c2cdb report --section pairs"), "rare ones were dropped");
	const char *pairs = json_rows(report_json("--section pairs --top 0"), "$.pairs",
	                              "writer,reader,contended");
	assert_contains(pairs, "f0|f1|50\n");
}

SUITE(CASE(slices_of_time_add_up_to_the_whole_line),
      CASE(rare_pairs_of_functions_give_way_to_busy_ones))
