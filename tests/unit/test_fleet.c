/* Many recordings: merging, comparing folders, the baseline and accepted findings, and export. */
#include <math.h>

#include "tests/support/replay.h"
#include "tests/support/report_fixture.h"

struct crafted {
	const char *path;
	int rounds, calm; /* the share is 2 * rounds of 2 * rounds + calm */
	int function;     /* it names the finding */
	const char *host;
	bool is_true;
};

#define recording_craft(...) recording_add((struct crafted){.path = __VA_ARGS__})

/* No two have their line at one address. */
static void recording_add(struct crafted crafted)
{
	static uint64_t imports;
	uint64_t line = DATA + 4096 * ++imports;
	struct builder *builder = fixture_new(.cpus = 4);
	free(builder_header(builder)->hostname);
	builder_header(builder)->hostname = string_copy(crafted.host ? crafted.host : "web1");
	fixture_fight(builder, line, line + (crafted.is_true ? 0 : 8), crafted.rounds,
	              .function = crafted.function);
	fixture_calm(builder, crafted.calm);
	fixture_import(builder);
	run_ok("mkdir -p \"$(dirname '%s')\" && mv c2c.db '%s'", crafted.path, crafted.path);
}

/* Recordings of 1,000 loads each in FOLDER, in which the finding has these shares. */
static void runs_craft(const char *folder, const int percents[static 3])
{
	for (int i = 0; i < 3; i++)
		recording_craft(text("%s/%d.db", folder, i), 5 * percents[i],
		                1000 - 10 * percents[i]);
}

static const char *merged(const char *inputs, const char *keys)
{
	return json_rows(run_ok("c2cdb report --format json %s", inputs), "$.findings", keys);
}

static int gate(const char *options)
{
	return run("c2cdb report --fail-over 5 %s", options).status;
}

TEST(findings_merge_by_id_and_weigh_by_the_size_of_each_recording)
{
	recording_craft("a.db", 200, 600);
	recording_craft("b.db", 150, 2700, .host = "web2");
	recording_craft("c.db", 100, 800, .function = 4, .host = "web3");
	const char *inputs = "-i a.db -i b.db -i c.db";
	assert_string_equal(merged(inputs, "cost_percent,recordings,hosts,least_cost_percent,"
	                                   "median_cost_percent,most_cost_percent"),
	                    "14|2|[\"web1\",\"web2\"]|0|10|40\n4|1|[\"web3\"]|0|0|20");
	assert_string_equal(merged(inputs, "id"),
	                    text("%s\n%s", merged("-i a.db", "id"), merged("-i c.db", "id")));
	assert_string_equal(merged("-i . -i a.db", "recordings"), "2\n1");
	assert_contains(run_ok("c2cdb report %s", inputs),
	                "in 2 of 3 recordings, on web1 and web2");
	assert_string_equal(json(run_ok("c2cdb report -i b.db --format json"), "$.host"), "web2");
	assert_string_equal(json(run_ok("c2cdb report -i b.db --format json"), "$.command"),
	                    "./workload");
	assert_int_equal(run("c2cdb report %s --section offsets", inputs).status, 2);
}

TEST(builds_at_other_levels_and_addresses_give_one_finding)
{
	static const char *const names[] = {"rare_writer", "rare_writer_O0"};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		replay_import(names[i]);
		run_ok("mkdir -p runs && mv c2c.db runs/%zu.db", i);
	}
	assert_string_equal(merged("-i runs", "verdict,recordings"), "false|2");
}

TEST(a_database_of_format_1_gives_the_same_id)
{
	replay_import("false_sharing");
	assert_string_equal(
		merged("-i c2c.db -i \"$SOURCE/tests/released/1-timer.db\"", "recordings"), "2");
	assert_int_equal(strlen(json(run_ok("c2cdb export | head -1"), "$.build")), 40);
	assert_contains(run("c2cdb fix -i other.db -i c2c.db").err, "other.db is left out");
}

TEST(costs_of_different_bases_stay_apart)
{
	recording_craft("hardware.db", 200, 600);
	replay_import("false_sharing");
	const char *alone = merged("-i c2c.db", "cost_percent");
	assert_string_equal(merged("-i c2c.db -i hardware.db", "cost_basis,cost_percent"),
	                    text("cpu_time|%s\nload_latency|40", alone));
	assert_string_equal(json(run_ok("c2cdb report -i . --format json"), "$.false_cost_percent"),
	                    "NULL");
	assert_int_equal(gate("-i c2c.db --baseline hardware.db"), 4);
}

TEST(a_damaged_file_is_named_and_skipped_and_no_gate_passes)
{
	recording_craft("runs/good.db", 0, 1000);
	assert_int_equal(gate("-i runs"), 0);
	run_ok("head -c 9000 runs/good.db >runs/cut.db");
	struct run result = run("c2cdb report -i runs --format json");
	assert_int_equal(result.status, 0);
	assert_contains(result.err, "runs/cut.db");
	assert_string_equal(json(result.out, "$.outcome"), "inconclusive");
	assert_string_equal(json_rows(result.out, "$.recordings", "path"), "runs/good.db");
	assert_int_equal(gate("-i runs"), 4);
	assert_int_equal(run("c2cdb export -i runs >/dev/null").status, 1);
	assert_contains(run("mkdir empty; c2cdb report -i empty").err, "no file named *.db");
}

TEST(a_change_between_folders_must_exceed_their_spread)
{
	runs_craft("steady", (int[]){39, 40, 41});
	runs_craft("lower", (int[]){29, 30, 31});
	runs_craft("noisy", (int[]){10, 30, 50});
	runs_craft("none", (int[]){0, 0, 0});
	static const char *const cases[][2] = {
		{"steady lower", "better|40|30"}, {"lower steady", "worse|30|40"},
		{"steady noisy", "same|40|30"},   {"steady none", "fixed|40|0"},
		{"none lower/0.db", "new|0|29"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_string_equal(json_rows(run_ok("c2cdb diff --format json %s", cases[i][0]),
		                              "$.lines",
		                              "change,old_cost_percent,new_cost_percent"),
		                    cases[i][1]);
}

TEST(a_baseline_leaves_only_what_is_new_or_has_grown)
{
	recording_craft("base.db", 100, 800);
	recording_craft("again.db", 105, 790);
	recording_craft("grown.db", 300, 400);
	recording_craft("other.db", 100, 800, .function = 4);
	recording_craft("short.db", 0, 20);
	assert_int_equal(gate("-i again.db"), 3);
	assert_int_equal(gate("-i again.db --baseline base.db"), 0);
	assert_int_equal(gate("-i other.db --baseline base.db"), 3);
	assert_int_equal(gate("-i short.db --baseline base.db"), 4);
	assert_contains(run("c2cdb report --fail-over 5 -i grown.db --baseline base.db").err,
	                "new or grown false sharing costs 40.0%");
	assert_int_equal(gate("-i again.db --baseline missing.db"), 1);
	assert_int_equal(run("c2cdb report -i again.db --baseline base.db").status, 2);
}

TEST(a_finding_that_was_true_sharing_in_the_baseline_counts)
{
	recording_craft("base.db", 200, 600, .is_true = true);
	recording_craft("new.db", 200, 600);
	assert_int_equal(gate("-i new.db --baseline base.db"), 3);
}

TEST(accepted_ids_are_read_as_people_save_them)
{
	recording_craft("a.db", 200, 600);
	const char *id = merged("-i a.db", "id");
	assert_contains(run_ok("c2cdb report -i a.db"), id);
	static const char *const forms[][2] = {
		{"", "\n"},
		{"", ""},
		{"\xef\xbb\xbf", "\r\n"},
		{"# ours\r\r  ", "\r"},
		{"\"", "\",\n"},
		{"\n\t", "\tthe vendor's queue # later\n"},
		{"id ", "\n"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(forms); i++) {
		const char *content = text("%s%s%s", forms[i][0], id, forms[i][1]);
		file_write("accepted", content, strlen(content));
		assert_int_equal(gate("-i a.db --accept accepted"), 0);
	}
	run_ok("echo %s | tr a-f A-F >upper; echo 0123456789ab >other; printf '\\nstats\\n' >wrong;"
	       "echo %s | iconv -t UTF-16 >wide; head -c 2000000 /dev/zero >huge",
	       id, id);
	assert_int_equal(gate("-i a.db --accept upper"), 0);
	assert_int_equal(gate("-i a.db --accept other"), 3);
	static const char *const refusals[][2] = {
		{"wrong", "wrong:2: 'stats' is not a finding's id"},
		{"wide", "save it as UTF-8"},
		{"huge", "over 1 MiB"},
		{"missing", "No such file"}};
	for (size_t i = 0; i < ARRAY_COUNT(refusals); i++) {
		struct run result =
			run("c2cdb report -i a.db --fail-over 5 --accept %s", refusals[i][0]);
		assert_int_equal(result.status, 1);
		assert_contains(result.err, refusals[i][1]);
	}
}

TEST(exported_rows_add_up_to_the_merged_report)
{
	need_program("sqlite3");
	recording_craft("runs/a.db", 200, 600, .host = "it's \"web1\"");
	recording_craft("runs/b.db", 150, 2700);
	replay_import("false_sharing");
	run_ok("mv c2c.db runs; c2cdb export -i runs --build v2 | paste -sd, | sed 's/.*/[&]/' "
	       ">rows");
	const char *totals = run_ok(
		"sqlite3 :memory: \"CREATE TABLE r AS SELECT"
		" json_extract(value, '$.cost_basis') AS basis, json_extract(value, '$.cost') AS "
		"cost,"
		" json_extract(value, '$.weight') AS weight, json_extract(value, '$.finding') AS id"
		" FROM json_each(CAST(readfile('rows') AS TEXT));"
		" SELECT max(id), round(100.0 * sum(cost) / sum(weight)) FROM r GROUP BY basis\"");
	const char *report = run_ok("c2cdb report -i runs --format json");
	assert_string_equal(totals,
	                    text("%s|%.1f\n%s|18.0\n", json(report, "$.findings[0].id"),
	                         round(strtod(json(report, "$.findings[0].cost_percent"), NULL)),
	                         json(report, "$.findings[1].id")));
	assert_string_equal(json(file_read("rows"), "$[0].host"), "it's \"web1\"");
	assert_string_equal(json(file_read("rows"), "$[0].build"), "v2");
}

SUITE(CASE(findings_merge_by_id_and_weigh_by_the_size_of_each_recording),
      CASE(builds_at_other_levels_and_addresses_give_one_finding),
      CASE(a_database_of_format_1_gives_the_same_id), CASE(costs_of_different_bases_stay_apart),
      CASE(a_damaged_file_is_named_and_skipped_and_no_gate_passes),
      CASE(a_change_between_folders_must_exceed_their_spread),
      CASE(a_baseline_leaves_only_what_is_new_or_has_grown),
      CASE(a_finding_that_was_true_sharing_in_the_baseline_counts),
      CASE(accepted_ids_are_read_as_people_save_them),
      CASE(exported_rows_add_up_to_the_merged_report))
