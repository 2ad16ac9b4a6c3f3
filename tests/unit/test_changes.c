/* diff on crafted recordings. Each import makes the one before it c2c.db.old. */
#include "c2cdb/layout.h"
#include "tests/support/report_fixture.h"

struct version {
	int rounds, calm;           /* the share is 2 * rounds of 2 * rounds + calm */
	const char *first, *second; /* the fields that the threads write, if they have names */
	const char *site;           /* of the heap block that they lie in */
	int function;
	bool is_true;
	enum source source;
	const char *command;
};

#define version_import(...) version_add((struct version){.rounds = __VA_ARGS__})

/* No two versions have their line at one address. */
static void version_add(struct version version)
{
	static uint64_t imports;
	uint64_t line = DATA + 4096 * ++imports;
	struct builder *builder = fixture_new(.source = version.source, .command = version.command);
	fixture_fight(builder, line, line + (version.is_true ? 0 : 8), version.rounds,
	              .function = version.function);
	fixture_calm(builder, version.calm);
	fixture_import(builder);
	if (version.first)
		fixture_edit("INSERT INTO object_rows (line, number, kind, name, offset, size)"
		             " SELECT id, 0, %d, 'stats', 0, 64 FROM line_rows WHERE address = %lu;"
		             "INSERT INTO member_rows (line, offset, size, object, path, pattern)"
		             " SELECT line, column1, 8, 0, column2, column2"
		             " FROM object_rows, (VALUES (0, 'stats.%s'), (8, 'stats.%s'))",
		             OBJECT_GLOBAL, line, version.first, version.second);
	if (version.site)
		fixture_edit(
			"INSERT INTO object_rows (line, number, kind, allocated_at, offset, size)"
			" SELECT id, 0, %d, '%s', 0, 64 FROM line_rows WHERE address = %lu",
			OBJECT_HEAP, version.site, line);
}

static const char *changes(const char *keys)
{
	return json_rows(run_ok("c2cdb diff --format json"), "$.lines", keys);
}

static const char *costs(void)
{
	return changes("change,old_cost_percent,new_cost_percent");
}

TEST(a_finding_that_ends_is_fixed_and_one_that_begins_is_new)
{
	version_import(200, 600, "head", "tail");
	version_import(0, 1000);
	assert_string_equal(costs(), "fixed|40|0");
	assert_string_equal(run_ok("c2cdb diff"),
	                    "All contention: 40% of sampled load latency, then 0%.\n"
	                    "Cacheline contention: 1 fixed.\n\n"
	                    "run  outcome    CPU time  source  command\n"
	                    "old  contended  -         pebs    workload\n"
	                    "new  clean      -         pebs    workload\n\n"
	                    "fixed   stats (global)\n"
	                    "   stats.head and stats.tail\n"
	                    "   old: false sharing, 40.0% of sampled load latency\n"
	                    "   new: none\n");
	version_import(100, 800, "head", "tail");
	assert_string_equal(costs(), "new|0|20");
	version_import(0, 1000);
	version_import(0, 1000);
	assert_contains(run_ok("c2cdb diff"), "no findings in either recording");
}

TEST(a_change_must_exceed_the_noise)
{
	static const struct {
		int old_rounds, new_rounds, loads;
		const char *expected;
	} cases[] = {
		{200, 50, 1000, "better|40|10"}, {50, 200, 1000, "worse|10|40"},
		{200, 170, 1000, "same|40|34"},  {495, 425, 1000, "better|99|85"},
		{500, 485, 1000, "same|100|97"}, {10, 5, 100, "same|20|10"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		version_import(cases[i].old_rounds, cases[i].loads - 2 * cases[i].old_rounds);
		version_import(cases[i].new_rounds, cases[i].loads - 2 * cases[i].new_rounds);
		assert_string_equal(costs(), cases[i].expected);
	}
}

TEST(just_crossing_the_threshold_is_no_fix)
{
	version_import(11, 1978);
	version_import(9, 1982);
	assert_string_equal(costs(), "same|1.1|NULL");
	assert_contains(run_ok("c2cdb diff"), "new: just too small for a finding");
}

TEST(an_inconclusive_recording_proves_no_fix)
{
	version_import(200, 600);
	version_import(0, 20);
	assert_string_equal(costs(), "unknown|40|NULL");
	assert_contains(json(run_ok("c2cdb diff --format json"), "$.notes"),
	                "The new recording could hide contention: Too few samples");
}

TEST(findings_match_by_field_then_site_then_function)
{
	version_import(200, 600, "head", "tail");
	version_import(200, 600, "head", "tail", .function = 4);
	assert_string_equal(changes("change"), "same");
	version_import(100, 800, "hits", "misses", .function = 4);
	assert_string_equal(changes("change"), "fixed\nnew");

	version_import(200, 600, .site = "pool.c:10");
	version_import(200, 600, .site = "pool.c:10", .function = 4);
	assert_string_equal(changes("change,allocated_at"), "same|[\"pool.c:10\"]");
	version_import(200, 600, .site = "pool.c:12", .function = 4);
	assert_string_equal(changes("change"), "same");
	version_import(100, 800, .function = 8);
	assert_string_equal(changes("change,functions"),
	                    "fixed|[\"f4\",\"f5\"]\nnew|[\"f8\",\"f9\"]");
}

TEST(contention_that_moves_says_so)
{
	version_import(200, 600, "head", "tail");
	version_import(250, 500, "tail", "drops");
	assert_string_equal(changes("change,moved_field"), "new|stats.tail\nfixed|stats.tail");
	assert_contains(run_ok("c2cdb diff"),
	                "All contention: 40% of sampled load latency, then 50%.\n"
	                "Cacheline contention: 1 moved.\n");
	assert_contains(run_ok("c2cdb diff"), "moved   stats (global)");
	version_import(200, 600, "tail", "unused", .is_true = true);
	assert_string_equal(changes("change,new_verdict,moved"), "fixed|NULL|1\nnew|true|1");
	version_import(200, 600, "head", "tail");
	version_import(20, 960, "tail", "unused", .is_true = true);
	assert_string_equal(changes("change,moved"), "fixed|0\nnew|0");
}

TEST(a_finding_that_lost_its_names_is_not_called_fixed)
{
	version_import(200, 600, "head", "tail");
	version_import(100, 800);
	fixture_edit("UPDATE code_rows SET function = NULL");
	assert_string_equal(costs(), "unknown|40|NULL\nunknown|NULL|20");
	assert_contains(run_ok("c2cdb diff"), "without names cannot be matched");
}

TEST(different_sources_compare_presence_only)
{
	version_import(200, 600);
	version_import(50, 900, .source = SOURCE_POWER);
	assert_string_equal(changes("change"), "same");
	assert_contains(json(run_ok("c2cdb diff --format json"), "$.notes"),
	                "The sources differ (pebs and power)");
}

TEST(perf_data_files_serve_as_well)
{
	version_import(200, 600);
	run_ok("mv perf.data 'old file.data'");
	version_import(50, 900);
	run_ok("rm c2c.db*");
	assert_contains(run_ok("c2cdb diff 'old file.data' perf.data"), "contention: 1 better.");
	assert_string_equal(run_ok("ls"), "old file.data\nperf.data\n");
}

TEST(every_format_has_the_change_and_text_fits_a_commit_message)
{
	const char *name = text("%0100d", 7), *command = text("/%s/server --key %s", name, name);
	version_import(200, 600, name, "tail", .command = command);
	version_import(50, 900, name, "tail", .command = command);
	assert_string_equal(run_ok("c2cdb diff >out; awk 'length > 72 || /^#/' out"), "");
	assert_contains(file_read("out"), "pebs    server --key 0");
	const char *csv = run_ok("c2cdb diff --format csv");
	assert_contains(csv, "change,object,old_verdict,new_verdict,old_cost_percent,");
	assert_contains(csv, "\nbetter,stats (global),false,false,40,10,");
	assert_contains(run_ok("c2cdb diff --format html"), ">better</span>");
	assert_string_equal(json(run_ok("c2cdb diff --format json"), "$.new.command"), command);
}

TEST(what_cannot_be_compared_names_the_cause)
{
	version_import(200, 600);
	static const struct {
		const char *arguments, *cause;
		int status;
	} cases[] = {
		{"", "there is no c2c.db.old here", 1},
		{"c2c.db", "two recordings", 2},
		{"c2c.db missing.db", "missing.db", 1},
		{"--format xml c2c.db c2c.db", "one of text", 2},
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		struct run result = run("c2cdb diff %s", cases[i].arguments);
		assert_int_equal(result.status, cases[i].status);
		assert_contains(result.err, cases[i].cause);
		assert_string_equal(result.out, "");
	}
}

SUITE(CASE(a_finding_that_ends_is_fixed_and_one_that_begins_is_new),
      CASE(a_change_must_exceed_the_noise), CASE(just_crossing_the_threshold_is_no_fix),
      CASE(an_inconclusive_recording_proves_no_fix),
      CASE(findings_match_by_field_then_site_then_function), CASE(contention_that_moves_says_so),
      CASE(a_finding_that_lost_its_names_is_not_called_fixed),
      CASE(different_sources_compare_presence_only), CASE(perf_data_files_serve_as_well),
      CASE(every_format_has_the_change_and_text_fits_a_commit_message),
      CASE(what_cannot_be_compared_names_the_cause))
