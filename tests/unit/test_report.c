/* The report's contract: JSON keys, outcomes, findings, choices and the gate. */
#include "tests/support/report_fixture.h"

/* A falsely shared line with 40% of the latency, and a truly shared one with 10%. */
static void two_fights_import(void)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA, DATA + 8, 40);
	fixture_fight(builder, DATA + 0x100, DATA + 0x100, 10, .function = 2);
	fixture_calm(builder, 100);
	fixture_import(builder);
}

static void assert_keys(const char *document, const char *path, const char *keys)
{
	const char *object = json(document, path);
	AUTO_FREE char *copy = string_copy(keys);
	for (char *rest = copy, *key; (key = strsep(&rest, " "));)
		if (!strcmp(sql(":memory:", "SELECT json_type('%s', '$.%s')", object, key), "NULL"))
			fail_msg("%s has no key %s", path, key);
}

TEST(json_has_the_documented_keys)
{
	two_fights_import();
	const char *report = report_json("");
	assert_keys(report, "$",
	            "version source outcome notes cost_basis summary findings lines lines_total");
	assert_keys(report, "$.summary",
	            "samples loads stores local_hitm remote_hitm peer local_dram remote_dram lost");
	assert_keys(report, "$.findings[0]", "verdict cost_percent line_ids advice");
	assert_keys(
		report, "$.lines[0]",
		"line_id address pids mapping kernel significant verdict false_percent evidence "
		"cost_percent local_hitm remote_hitm peer object allocated_at accesses");
	assert_keys(report, "$.lines[0].accesses[0]",
	            "offset size op samples field function location tids cpus nodes");
}

TEST(json_has_the_right_values)
{
	two_fights_import();
	const char *report = report_json("");
	assert_string_equal(json(report, "$.outcome"), "contended");
	assert_string_equal(json(report, "$.source"), "pebs");
	assert_string_equal(json(report, "$.cost_basis"), "load_latency");
	assert_string_equal(json(report, "$.summary.samples"), "300");
	assert_string_equal(json(report, "$.summary.local_hitm"), "100");
	assert_string_equal(json_rows(report, "$.findings", "verdict,cost_percent,functions"),
	                    "false|40|[\"f0\",\"f1\"]\ntrue|10|[\"f2\",\"f3\"]");
	assert_string_equal(json(report, "$.findings[1].line_ids[0]"),
	                    json(report, "$.lines[1].line_id"));
	assert_string_equal(json_rows(report, "$.lines",
	                              "address,pids,significant,false_percent,evidence,local_hitm"),
	                    "0x10000000|[100]|1|100|hitm|80\n0x10000100|[100]|1|0|hitm|20");
	assert_string_equal(json_rows(report, "$.lines[0].accesses",
	                              "offset,op,samples,function,location,tids,cpus,nodes"),
	                    "0|load|40|f0|src/work.c:1|[101]|[0]|[0]\n0|store|40|f0|src/"
	                    "work.c:5|[101]|[0]|[0]\n"
	                    "8|load|40|f1|src/work.c:17|[102]|[1]|[0]\n8|store|40|f1|src/"
	                    "work.c:21|[102]|[1]|[0]");
}

TEST(text_answers_first_and_fits)
{
	two_fights_import();
	fixture_edit("UPDATE recording_row SET label = 'synthetic'");
	const char *first_screen = run_ok("c2cdb report | head -12");
	assert_int_equal(strncmp(first_screen, "[synthetic] workload", 20), 0);
	assert_contains(first_screen, "cost about 50% of sampled load latency");
	assert_contains(first_screen, "1. FALSE SHARING   40% of");
	assert_contains(first_screen, "Fix: ");
	fixture_edit("UPDATE code_rows SET function = function || hex(zeroblob(90)), location = "
	             "hex(zeroblob(70)) || location;"
	             "UPDATE recording_row SET command = hex(zeroblob(200))");
	assert_fits(run_ok("c2cdb report --section all -NN -c pid,tid,iaddr,dso"));
	assert_contains(run_ok("c2cdb report --full-symbols"),
	                sql("c2c.db", "SELECT min(function) FROM samples"));
	assert_lacks(run_ok("c2cdb report --section all --no-source"), "work.c");
}

TEST(every_section_comes_in_every_format)
{
	two_fights_import();
	assert_string_equal(json(report_json("--section all"), "$.absent.callchains"),
	                    "none were recorded; record with -g.");
	assert_contains(run_ok("c2cdb report --section all"), "the machine has one node");
	assert_contains(run_ok("c2cdb report --section all --format csv"), "\npairs,");
	assert_contains(run_ok("c2cdb report --section pairs --format csv"),
	                "contended,cost_percent,lines,writer,reader");
	assert_contains(run_ok("c2cdb report --section offsets --format csv"), "local_hitm_cycles");
	assert_string_equal(run_ok("c2cdb report --section callchains --format csv"),
	                    "absent\n\"none were recorded; record with -g.\"\n");
	assert_lacks(run_ok("c2cdb report --section offsets --format csv --tid 7"), "0x");
	assert_contains(run_ok("c2cdb report --format html"), "Thread-to-thread traffic");
}

TEST(lines_sort_and_cut_as_asked)
{
	struct builder *builder = fixture_new(.nodes = 2);
	fixture_fight(builder, DATA, DATA + 8, 30);
	fixture_fight(builder, DATA + 0x100, DATA + 0x108, 20, .latency = 900);
	for (int i = 0; i < 3; i++)
		builder_sample(builder, .address = DATA + 0x200, .data_src = LOAD_REMOTE_HITM,
		               .weight = 1);
	builder_sample(builder, .address = DATA + 0x300, .data_src = LOAD_PEER, .weight = 1);
	fixture_calm(builder, 10);
	fixture_import(builder);
	static const char *const firsts[][2] = {{"", "0x10000000"},
	                                        {"--sort hitm", "0x10000000"},
	                                        {"-d tot", "0x10000000"},
	                                        {"-d lcl", "0x10000000"},
	                                        {"--sort cost", "0x10000100"},
	                                        {"--sort remote", "0x10000200"},
	                                        {"-d rmt", "0x10000200"},
	                                        {"-d peer", "0x10000300"}};
	for (size_t i = 0; i < ARRAY_COUNT(firsts); i++)
		assert_string_equal(json_rows(report_json(text("--top 1 %s", firsts[i][0])),
		                              "$.lines", "address"),
		                    firsts[i][1]);
	assert_string_equal(json(report_json("--top 1"), "$.lines_total"), "4");
	assert_string_equal(json(report_json("--show-all"), "$.lines_total"), "6");
	assert_string_equal(json(report_json("--show-all"), "$.lines[5].significant"), "0");
}

TEST(judging_anew_agrees_with_what_was_stored)
{
	two_fights_import();
	for (int size = 64; size <= 128; size *= 2) {
		const char *stored = report_json(text("--line-size %d", size));
		const char *judged = report_json(text("--line-size %d --time ,1000", size));
		static const char *const paths[] = {"$.findings", "$.lines", "$.summary",
		                                    "$.latency"};
		for (size_t i = 0; i < ARRAY_COUNT(paths); i++)
			assert_string_equal(json(stored, paths[i]), json(judged, paths[i]));
	}
}

TEST(a_newer_recording_beside_the_database_is_mentioned)
{
	two_fights_import();
	assert_string_equal(run("touch -d 2001-01-01 perf.data; c2cdb report").err, "");
	run_ok("touch -d 2000-01-01 c2c.db");
	assert_contains(run("c2cdb report").err, "reading c2c.db; for the newer perf.data");
	assert_string_equal(run("c2cdb report -i c2c.db").err, "");
}

TEST(a_filter_narrows_the_counts_and_keeps_the_verdict)
{
	two_fights_import();
	static const char *const filters[] = {
		"--tid 101",
		"--comm 'w*0'",
		"--cpu 0,2-3",
		"--function f0,f2",
		"--function 'f0, f1, f2, f3' --tid '7, 101' --section 'summary, lines, findings'",
		"--pid 100 --object workload --tid 99-101"};
	for (size_t i = 0; i < ARRAY_COUNT(filters); i++) {
		const char *report = report_json(filters[i]);
		assert_string_equal(json_rows(report, "$.lines", "verdict,local_hitm,stores"),
		                    "false|40|40\ntrue|10|10");
		assert_string_equal(json_rows(report, "$.lines[0].accesses", "tids"),
		                    "[101]\n[101]");
		assert_string_equal(json(report, "$.summary.local_hitm"), "50");
		assert_contains(json(report, "$.findings[0].advice"), "offset 8 (written by f1)");
	}
	const char *nothing = report_json("--comm nobody");
	assert_string_equal(json(nothing, "$.outcome"), "inconclusive");
	assert_contains(json(nothing, "$.notes"), "No sample passes the filter");
}

TEST(a_time_range_hides_what_happened_outside_it)
{
	struct builder *builder = fixture_new();
	builder_at(builder, 5000000000);
	fixture_fight(builder, DATA, DATA + 8, 60);
	builder_at(builder, 7000000000);
	fixture_calm(builder, 200);
	fixture_import(builder);
	assert_string_equal(json(report_json("--time ,1"), "$.findings[0].cost_percent"), "37.5");
	assert_string_equal(json(report_json("--time 1.5,"), "$.outcome"), "clean");
	assert_string_equal(json(report_json("--time 1.5,"), "$.summary.samples"), "200");
}

TEST(neighbouring_lines_are_one_pair_at_128_bytes)
{
	struct builder *builder = fixture_new();
	for (int i = 0; i < 400; i++) {
		builder_at(builder, 2000000000 + 250000 * (uint64_t)i);
		builder_sample(builder, .tid = FIRST_TID + i % 2, .cpu = i % 2,
		               .address = DATA + (i % 2 ? 0x54 : 0x10),
		               .data_src = i % 4 < 2 ? STORE_L1 : LOAD_L2,
		               .weight = i % 4 < 2 ? 0 : 40);
	}
	fixture_import(builder);
	assert_string_equal(json(report_json(""), "$.outcome"), "clean");
	assert_string_equal(json_rows(report_json("--show-all"), "$.lines", "address,significant"),
	                    "0x10000000|0\n0x10000040|0");
	static const char *const options[] = {"--line-size 128", "--double-cl", "--line-size 256"};
	for (size_t i = 0; i < ARRAY_COUNT(options); i++) {
		const char *report = report_json(options[i]);
		assert_string_equal(json_rows(report, "$.lines", "address,verdict,significant"),
		                    "0x10000000|false|1");
		assert_string_equal(json_rows(report, "$.lines[0].accesses", "offset"),
		                    "16\n16\n84\n84");
	}
	assert_contains(json(report_json("--double-cl"), "$.findings[0].advice"), "alignas(128)");
}

TEST(phases_are_not_contention)
{
	struct builder *builder = fixture_new();
	for (int i = 0; i < 200; i++) {
		int thread = i / 100;
		builder_at(builder, 2000000000 + 1000000 * (uint64_t)(i + 500 * thread));
		builder_sample(builder, .tid = FIRST_TID + thread, .cpu = thread,
		               .address = DATA + 8 * (uint64_t)thread,
		               .data_src = i == 100 ? LOAD_LOCAL_HITM : STORE_L1,
		               .weight = i == 100 ? 80 : 0);
		fixture_calm(builder, 2);
	}
	fixture_import(builder);
	const char *report = report_json("");
	assert_string_equal(json(report, "$.outcome"), "clean");
	assert_string_equal(json_rows(report, "$.lines", "verdict,significant"), "unknown|0");
}

TEST(a_read_only_line_has_no_verdict)
{
	struct builder *builder = fixture_new();
	builder_mmap(builder, .start = 0x70000000, .path = "/missing/table", .read_only = true);
	for (int i = 0; i < 200; i++)
		builder_sample(builder, .tid = FIRST_TID + i % 2, .cpu = i % 2,
		               .address = 0x70000000 + 8 * (uint64_t)(i % 2),
		               .data_src = LOAD_LOCAL_HITM, .weight = 90);
	fixture_import(builder);
	const char *report = report_json("");
	assert_string_equal(json_rows(report, "$.lines", "verdict,false_percent,reason"),
	                    "unknown|NULL|the mapping is read-only");
	assert_string_equal(json(report, "$.findings"), "[]");
}

static void assert_inconclusive(const char *reason)
{
	const char *report = report_json("");
	assert_string_equal(json(report, "$.outcome"), "inconclusive");
	assert_contains(json(report, "$.notes"), reason);
	struct run gate = run("c2cdb report --fail-over 5");
	assert_int_equal(gate.status, 4);
	assert_contains(gate.err, reason);
}

TEST(an_inconclusive_recording_says_why)
{
	struct builder *builder = fixture_new();
	fixture_calm(builder, 20);
	fixture_import(builder);
	assert_inconclusive("Too few samples: 20");

	builder = fixture_new();
	for (int i = 0; i < 200; i++)
		builder_sample(builder, .address = DATA, .weight = 50);
	fixture_import(builder);
	assert_inconclusive("never ran at the same time");

	builder = fixture_new();
	fixture_calm(builder, 200);
	builder_lost(builder, 200);
	fixture_import(builder);
	assert_inconclusive("50% of the samples were lost");

	builder = fixture_new();
	fixture_calm(builder, 200);
	for (int i = 0; i < 50; i++)
		builder_sample(builder, .address = DATA, .data_src = LOAD_LOCAL_HITM,
		               .weight = 200);
	fixture_import(builder);
	assert_inconclusive("0x10000000, but no writer was sampled");
}

static void parallel_ticks_import(uint64_t ip)
{
	struct builder *builder = fixture_new(.source = SOURCE_TIMER);
	for (int i = 0; i < 200; i++) {
		builder_at(builder, 2000000000 + 500000 * (uint64_t)i);
		builder_sample(builder, .tid = FIRST_TID + i % 2, .cpu = i % 2, .ip = ip);
	}
	fixture_import(builder);
}

TEST(ticks_that_never_wait_are_clean_if_their_code_was_read)
{
	parallel_ticks_import(DEFAULT_IP);
	assert_inconclusive("100% of the ticks are in code that could not be read");
	fixture_edit("UPDATE census_rows SET flags = flags & ~%d", FLAG_UNREADABLE);
	assert_string_equal(sql("c2c.db", "SELECT ticks_at_access FROM recording_row"), "0");
	assert_string_equal(json(report_json(""), "$.outcome"), "clean");
}

TEST(the_timer_has_no_counts_that_it_did_not_measure)
{
	parallel_ticks_import(DEFAULT_IP);
	assert_inconclusive("100% of the ticks are in code that could not be read");
	const char *report = report_json("");
	assert_string_equal(json(report, "$.cost_basis"), "cpu_time");
	assert_contains(
		json(report, "$.summary"),
		"\"local_hitm\":null,\"remote_hitm\":null,\"peer\":null,\"local_dram\":null");
	assert_contains(json(report, "$.absent.latency"), "measures no latencies");
}

TEST(a_cut_finding_keeps_its_rare_writer)
{
	struct builder *builder = fixture_new();
	for (uint64_t i = 0; i < 600; i++)
		builder_sample(builder, .tid = FIRST_TID + (i % 200 != 100), .cpu = i % 200 != 100,
		               .address = DATA + (i % 200 == 100 ? 60 : 2 * (i % 20)), .weight = 90,
		               .ip = CODE + i % 20,
		               .data_src = i % 200 == 100 ? STORE_L1 : LOAD_LOCAL_HITM);
	fixture_import(builder);
	const char *report = run_ok("c2cdb report --section findings");
	assert_contains(report, "The main 16 of 21 rows.");
	assert_contains(report, "60  store");
	assert_string_equal(json(report_json(""), "$.findings[0].accesses[20].offset"), "60");
}

TEST(another_event_is_reported_by_instruction)
{
	struct builder *builder = fixture_new(.source = SOURCE_TIMER);
	for (uint64_t i = 0; i < 40; i++)
		builder_sample(builder, .ip = CODE + (i < 30 ? 0U : 16U));
	fixture_import(builder);
	assert_lacks(report_json(""), "\"events\"");
	fixture_edit("UPDATE recording_row SET source = 'other', events = 'page-faults'");
	assert_string_equal(json_rows(report_json(""), "$.events", "function,samples,percent"),
	                    "f0|30|75\nf1|10|25");
	assert_contains(run_ok("c2cdb report"), "Sampled on page-faults");
}

TEST(the_gate_adds_up_false_sharing_only)
{
	two_fights_import();
	struct run over = run("c2cdb report --fail-over 39");
	assert_int_equal(over.status, 3);
	assert_contains(over.out, "FALSE SHARING");
	assert_contains(over.err, "costs 40.0% of sampled load latency, over the limit of 39%");
	assert_int_equal(run("c2cdb report --fail-over 41%%").status, 0);
}

TEST(the_gate_cannot_tell_without_costs)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA, DATA + 8, 30);
	fixture_import(builder);
	assert_string_equal(json_rows(report_json(""), "$.findings", "verdict,cost_percent"),
	                    "false|NULL");
	assert_int_equal(run("c2cdb report --fail-over 5").status, 4);
}

TEST(a_thousand_cheap_lines_are_one_finding)
{
	struct builder *builder = fixture_new();
	for (uint64_t line = 0; line < 1000; line++)
		fixture_fight(builder, DATA + 64 * line, DATA + 64 * line + 8, 2);
	fixture_calm(builder, 16000);
	fixture_import(builder);
	const char *report = report_json("");
	assert_string_equal(json_rows(report, "$.findings", "verdict,cost_percent"), "false|20");
	assert_string_equal(sql(":memory:", "SELECT json_array_length('%s')",
	                        json(report, "$.findings[0].line_ids")),
	                    "1000");
	assert_string_equal(json(report, "$.lines[0].cost_percent"), "0.02");
	assert_int_equal(run("c2cdb report --fail-over 19").status, 3);
	assert_int_equal(run("c2cdb report --fail-over 21").status, 0);
}

TEST(cheap_lines_of_unrelated_code_are_no_finding)
{
	struct builder *builder = fixture_new();
	for (int line = 0; line < 40; line++)
		fixture_fight(builder, DATA + 64 * (uint64_t)line, DATA + 64 * (uint64_t)line + 8,
		              1, .function = 2 * line);
	fixture_calm(builder, 100);
	fixture_import(builder);
	assert_string_equal(json(report_json(""), "$.outcome"), "clean");
	assert_int_equal(run("c2cdb report --fail-over 0").status, 0);
}

TEST(wrong_usage_names_the_cause)
{
	two_fights_import();
	static const char *const cases[][2] = {{"--line-size 32", "recorded machine's 64"},
	                                       {"--line-size 96", "power of two"},
	                                       {"--line-size 4096 --double-cl", "not 8192"},
	                                       {"--section nope", "no section 'nope'"},
	                                       {"--sort size", "one of hitm"},
	                                       {"-d all", "one of tot"},
	                                       {"-c cpu", "one of pid"},
	                                       {"--top -1", "whole number"},
	                                       {"--tid 4-2", "numbers and ranges"},
	                                       {"--cpu 1,", "numbers and ranges"},
	                                       {"--pid ''", "numbers and ranges"},
	                                       {"--time 3", "FROM,TO"},
	                                       {"--time 3,2", "end after"},
	                                       {"--fail-over x", "a number"},
	                                       {"--folded --format csv", "--section folded"},
	                                       {"c2c.db", "with -i"},
	                                       {"--bogus", "unknown option"},
	                                       {"-i", "needs a value"}};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		struct run result = run("c2cdb report %s", cases[i][0]);
		assert_int_equal(result.status, 2);
		assert_contains(result.err, cases[i][1]);
		assert_string_equal(result.out, "");
	}
}

TEST(the_spellings_of_perf_work)
{
	two_fights_import();
	const char *report = run_ok("c2cdb report -i c2c.db -f --stdio -d lcl -c pid,iaddr -N -g "
	                            "graph,0.5 --no-source");
	assert_contains(report, "FALSE SHARING");
	assert_contains(report, "0{1 100% -}");
	assert_contains(report, "record with -g");
	const char *stats = run_ok("c2cdb report --stats");
	assert_contains(stats, "loads_local_hitm");
	assert_lacks(stats, "FALSE SHARING");
}

TEST(wild_values_in_a_database_do_no_harm)
{
	static const char *const edits[] = {
		"UPDATE sample_rows SET thread = 9999999, stack = id, place = -id * 7919",
		"UPDATE sample_rows SET code = -5; UPDATE class_rows SET level = 200, op = 77",
		"UPDATE line_rows SET mapping = 1 << 40, address = -1",
		"UPDATE recording_row SET source = 'x', start_ns = 1 << 62, end_ns = -1, lost = -1",
		"UPDATE thread_rows SET comm = NULL, tid = NULL, pid = NULL; DELETE FROM "
		"code_rows; DELETE FROM mapping_rows",
		"UPDATE cpu_rows SET node = 5000 * cpu; INSERT INTO node_rows VALUES (-1, -1), (7, "
		"0), (70000, 1)",
		"INSERT INTO stack_rows VALUES (1, 2, 1), (2, 1, 99); UPDATE sample_rows SET stack "
		"= 2",
		"DELETE FROM sample_rows",
		("INSERT INTO object_rows (line, number, kind, offset, size) VALUES (3, 0, 9, "
	         "-9223372036854775807, -1);"
	         "INSERT INTO member_rows (line, offset, size, object, element_size) VALUES (3, 0, "
	         "0, 7, -1), (3, 1, -1, 0, -1)"),
	};
	for (size_t i = 0; i < ARRAY_COUNT(edits); i++) {
		two_fights_import();
		fixture_edit("%s", edits[i]);
		assert_in_range(run("c2cdb report --section all,folded").status, 0, 1);
		assert_in_range(run("c2cdb report --format html --line-size 256 --cpu 0-9").status,
		                0, 1);
	}
	fixture_edit("UPDATE recording_row SET line_size = 0");
	assert_contains(run("c2cdb report").err, "damaged");
}

TEST(public_recordings_have_their_counts_and_no_findings)
{
	const char *folder = need_recordings();
	AUTO_FREE char *table = string_copy(file_read(text("%s/expected.tsv", folder)));
	char *rows = table;
	strsep(&rows, "\n");
	for (char *row; (row = strsep(&rows, "\n")) && *row;) {
		const char *file = strsep(&row, "\t"), *samples = strsep(&row, "\t"),
			   *loads = strsep(&row, "\t");
		const char *stores = strsep(&row, "\t"), *hitm = strsep(&row, "\t"),
			   *hottest = strsep(&row, "\t");
		run_ok("c2cdb import '%s/%s'", folder, file);
		const char *report = report_json("");
		assert_fits(run_ok("c2cdb report --section all"));
		assert_string_equal(json(report, "$.summary.samples"), samples);
		assert_string_equal(json(report, "$.findings"), "[]");
		if (!*loads) {
			assert_string_equal(json(report, "$.outcome"), "inconclusive");
			assert_contains(json(report, "$.notes"), "c2cdb record -- COMMAND");
			continue;
		}
		assert_string_equal(json(report, "$.summary.loads"), loads);
		assert_string_equal(json(report, "$.summary.stores"), stores);
		assert_string_equal(sql(":memory:", "SELECT %s + %s",
		                        json(report, "$.summary.local_hitm"),
		                        json(report, "$.summary.remote_hitm")),
		                    hitm);
		if (*hottest)
			assert_string_equal(json(report, "$.lines[0].address"), hottest);
	}
}

SUITE(CASE(json_has_the_documented_keys), CASE(json_has_the_right_values),
      CASE(text_answers_first_and_fits), CASE(every_section_comes_in_every_format),
      CASE(lines_sort_and_cut_as_asked), CASE(judging_anew_agrees_with_what_was_stored),
      CASE(a_newer_recording_beside_the_database_is_mentioned),
      CASE(a_filter_narrows_the_counts_and_keeps_the_verdict),
      CASE(a_time_range_hides_what_happened_outside_it),
      CASE(neighbouring_lines_are_one_pair_at_128_bytes), CASE(phases_are_not_contention),
      CASE(a_read_only_line_has_no_verdict), CASE(an_inconclusive_recording_says_why),
      CASE(ticks_that_never_wait_are_clean_if_their_code_was_read),
      CASE(the_timer_has_no_counts_that_it_did_not_measure),
      CASE(a_cut_finding_keeps_its_rare_writer), CASE(another_event_is_reported_by_instruction),
      CASE(the_gate_adds_up_false_sharing_only), CASE(the_gate_cannot_tell_without_costs),
      CASE(a_thousand_cheap_lines_are_one_finding),
      CASE(cheap_lines_of_unrelated_code_are_no_finding), CASE(wrong_usage_names_the_cause),
      CASE(the_spellings_of_perf_work), CASE(wild_values_in_a_database_do_no_harm),
      CASE(public_recordings_have_their_counts_and_no_findings))
