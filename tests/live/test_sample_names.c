/* The fields, layouts and advice that recordings of samples/ give, however they were built. */
#include <fnmatch.h>
#include <inttypes.h>

#include "c2cdb/text.h"
#include "tests/support/live.h"
#include "tests/support/report_fixture.h"

struct sample {
	const char *name, *extension;
	const char *type; /* that pahole is asked about; NULL for plain variables */
	/* What each range of the contended line holds, as a shell pattern. */
	struct {
		unsigned below;
		const char *field;
	} truth[3];
	const char *advice; /* the change that the fixed twin makes; NULL for true sharing */
	unsigned copies;    /* of the type, in what the advice says will grow */
};

static const struct sample samples[] = {
	{"false_sharing",
         "c",
         "stats",
         {{8, "stats.produced"}, {16, "stats.consumed"}},
         "Start `consumed` on a line of its own with alignas(64)",
         1},
	{"thread_array",
         "c",
         "slot",
         {{8, "pool.workers?0?.completed"}, {24, "pool.workers?1?.completed"}},
         "`pool.workers??` from 16 to 64 bytes, with alignas(64) on its first member",
         4},
	{"globals",
         "c",
         NULL,
         {{8, "packets_received"}, {16, "lines_logged"}},
         "declare each with alignas(64)",
         1},
	{"heap_array",
         "c",
         "tally",
         {{64, "struct tally*.hits"}},
         "from 8 to 64 bytes, with alignas(64) on its first member*aligned_alloc(64, ...) at "
         "heap_array.c:",
         2},
	{"small_allocations",
         "c",
         "session",
         {{64, "struct session.bytes"}},
         "Give each struct session whole lines*aligned_alloc(64, ...) at small_allocations.c:",
         1},
	{"lock_beside_data",
         "c",
         "cache",
         {{40, "cache.lock"}, {48, "cache.capacity"}},
         "Start `capacity` on a line of its own with alignas(64)",
         1},
	{"shared_memory",
         "c",
         "scoreboard",
         {{8, "struct scoreboard.sent"}, {16, "struct scoreboard.received"}},
         "Start `received` on a line of its own with alignas(64)",
         1},
	{"true_sharing", "c", "totals", {{8, "totals?0?.requests"}}, NULL, 0},
	{"mutex", "c", "gate", {{40, "gate?0?.lock"}}, NULL, 0},
	{"mutex_with_data",
         "c",
         "account",
         {{40, "account?0?.lock"}, {48, "account?0?.balance"}, {56, "account?0?.deposits"}},
         NULL,
         0},
	{"cpp_atomic",
         "cpp",
         "Metrics",
         {{8, "storage::metrics.hits"}, {16, "storage::metrics.misses"}},
         "Start `misses` on a line of its own with alignas(64)",
         1},
	{"cpp_vector",
         "cpp",
         "Shard",
         {{64, "struct Shard*.entries"}},
         "from 8 to 64 bytes, with alignas(64) on its type",
         2},
	{"rust_atomic",
         "rs",
         "Traffic",
         {{8, "Traffic.uploads.0"}, {16, "Traffic.downloads.0"}},
         "Wrap `downloads` in a type with #?repr(align(64))?",
         1},
};

struct score {
	uint64_t accesses, right, wrong;
};

static const char *contended_report(const char *options, const char *program)
{
	live_record("c2cdb record --source timer -u -F 2000 %s -- \"%s\" 0.15", options, program);
	const char *report = report_json("--section findings,lines,layout");
	if (strcmp(json(report, "$.outcome"), "contended") != 0)
		fail_msg("%s is not contended:\n%s", program, run_ok("c2cdb report"));
	return report;
}

static const char *sample_truth(const struct sample *sample, uint64_t offset)
{
	for (size_t i = 0; i < ARRAY_COUNT(sample->truth); i++)
		if (offset < sample->truth[i].below)
			return sample->truth[i].field;
	return NULL;
}

static struct score sample_score(const struct sample *sample, const char *report)
{
	struct score score = {0};
	uint64_t main_thread = strtoull(
		sql("c2c.db", "SELECT min(pid) FROM samples WHERE comm = 'program'"), NULL, 10);
	AUTO_FREE char *rows = string_copy(
		json_rows(report, "$.lines[0].accesses", "offset,samples,tids[0],field"));
	for (char *rest = rows, *row; (row = strsep(&rest, "\n"));) {
		uint64_t offset = strtoull(strsep(&row, "|"), NULL, 10);
		uint64_t count = strtoull(strsep(&row, "|"), NULL, 10);
		uint64_t thread = strtoull(strsep(&row, "|"), NULL, 10);
		const char *truth = sample_truth(sample, offset);
		/* The rest of the line is the runtime's, which writes there as the program exits.
		 */
		if (!truth && thread == main_thread)
			continue;
		count += !count; /* only a watchpoint or a neighbouring tick saw it */
		score.accesses += count;
		if (truth && !fnmatch(truth, row, 0))
			score.right += count;
		else if (strcmp(row, "NULL") != 0)
			score.wrong += count;
	}
	return score;
}

/* COMMAND compiles a file. Each sample must pass by itself; the sum is printed. */
static void build_check(const char *command, const char *extension)
{
	struct score total = {0};
	unsigned count = 0;
	for (const struct sample *sample = samples; sample < samples + ARRAY_COUNT(samples);
	     sample++) {
		if (strcmp(sample->extension, extension) != 0)
			continue;
		run_ok("%s -o program \"$SOURCE/samples/%s.%s\"", command, sample->name, extension);
		struct score score = sample_score(sample, contended_report("", "./program"));
		if (score.wrong || 10 * score.right < 9 * score.accesses)
			fail_msg("%s, by %s:\n%s", sample->name, command,
			         run_ok("c2cdb report --section offsets,layout"));
		total = (struct score){total.accesses + score.accesses, total.right + score.right,
		                       total.wrong + score.wrong};
		count++;
	}
	print_message("# %-52s %2u sample%-1s %5" PRIu64 " accesses: %5.1f%% right, %" PRIu64
	              " wrong\n",
	              command, count, text_plural(count), total.accesses,
	              100 * (double)total.right / (double)total.accesses, total.wrong);
}

static void compiler_check(const char *compiler, const char *extension)
{
	need_live_sampling();
	need_program(compiler);
	/* Half of the builds have every pair of options; CI tries all. */
	for (unsigned choice = 0; choice < 8; choice++)
		if (getenv("CI") || !__builtin_parity(choice))
			build_check(text("%s -pthread -O%u -gdwarf-%u %s", compiler,
			                 choice & 4 ? 2 : 0, choice & 2 ? 5 : 4,
			                 choice & 1 ? "-fPIE -pie" : "-fno-pie -no-pie"),
			            extension);
}

TEST(fields_by_gcc)
{
	compiler_check("gcc", "c");
	compiler_check("g++", "cpp");
}

TEST(fields_by_clang)
{
	compiler_check("clang", "c");
	compiler_check("clang++", "cpp");
}

TEST(fields_by_rustc)
{
	need_live_sampling();
	need_program("rustc");
	for (unsigned choice = 0; choice < 4; choice++)
		build_check(text("rustc --edition 2021 -g%s%s", choice & 2 ? " -O" : "",
		                 choice & 1 ? "" : " -Crelocation-model=static"),
		            "rs");
}

static const char *sample_program(const struct sample *sample, const char *suffix)
{
	return text("%s/samples/%s%s", getenv("BUILD"), sample->name, suffix);
}

static uint64_t data_size(const struct sample *sample, const char *suffix)
{
	const char *program = sample_program(sample, suffix);
	const char *size =
		run_ok("pahole -C %s \"%s\" | grep -o -m1 'size: [0-9]*' | cut -d' ' -f2",
	               sample->type, program);
	uint64_t bytes = strtoull(size, NULL, 10);
	assert_true(bytes);
	return bytes;
}

static void layout_check(const struct sample *sample, const char *report)
{
	uint64_t size = data_size(sample, "");
	const char *members =
		run_ok("pahole -C %s \"%s\" | sed -n 's| __attribute__.*;|;|; s|.* \\([a-z_]*\\); "
	               "*/\\* *\\([0-9]*\\) *\\([0-9]*\\) .*|<\\1 \\2 \\3>|p'",
	               sample->type, sample_program(sample, ""));
	AUTO_FREE char *rows =
		string_copy(json_rows(report, "$.layout[0].rows", "field,object_offset,size"));
	unsigned compared = 0;
	for (char *rest = rows, *row; (row = strsep(&rest, "\n"));) {
		char *path = strsep(&row, "|"), *wrapped = strstr(path, ".0");
		if (wrapped)
			*wrapped = '\0';
		if (!strchr(path, '.'))
			continue;
		uint64_t offset = strtoull(strsep(&row, "|"), NULL, 10) % size;
		const char *place = text("<%s %" PRIu64, strrchr(path, '.') + 1, offset);
		/* Some versions of pahole take an _Atomic member to have no size. */
		if (!strstr(members, text("%s 0>", place)))
			assert_contains(members, text("%s %s>", place, row));
		compared++;
	}
	assert_true(compared);
}

TEST(layouts_agree_with_pahole_and_advice_with_the_fixed_twins)
{
	need_live_sampling();
	need_program("pahole");
	need_program("g++");
	need_program("rustc");
	for (const struct sample *sample = samples; sample < samples + ARRAY_COUNT(samples);
	     sample++) {
		const char *report = contended_report("--heap", sample_program(sample, ""));
		if (sample->type)
			layout_check(sample, report);
		const char *wanted = "Padding will not help*";
		if (sample->advice)
			wanted = text("*%s*", sample->advice);
		const char *advice = json(report, "$.findings[0].advice");
		if (fnmatch(wanted, advice, 0))
			fail_msg("%s is advised: %s", sample->name, advice);
		if (sample->advice && sample->type)
			assert_contains(advice, text("grows by %" PRIu64 " bytes",
			                             sample->copies * (data_size(sample, "_fixed") -
			                                               data_size(sample, ""))));
	}
}

TEST(a_database_needs_no_binary_and_a_rebuilt_one_gives_no_names)
{
	need_live_sampling();
	const char *build = "cc -g -pthread -o program \"$SOURCE/samples/false_sharing.c\"";
	run_ok("%s -O2", build);
	assert_contains(contended_report("--raw perf.data", "./program"), "stats.consumed");
	const char *report = run_ok("c2cdb report --section all");
	assert_string_equal(run_ok("rm program && mkdir away && mv c2c.db away && cd away && c2cdb "
	                           "report --section all"),
	                    report);

	run_ok("%s -O1; rm perf.data.kept", build);
	assert_contains(run("c2cdb import").err, "/program (not the build that was recorded)");
	assert_string_equal(
		sql("c2c.db", "SELECT count(*) > 0, count(function), count(location), count(field)"
	                      " FROM samples WHERE binary LIKE '%%/program'"),
		"1|0|0|0");
}

TEST(a_heap_mutex_that_is_only_slept_on_has_a_name)
{
	need_live_sampling();
	if (geteuid() && strtol(file_read("/proc/sys/kernel/perf_event_paranoid"), NULL, 10) > 1)
		skip_because("sampling a sleep needs the kernel's permission");
	run_ok("cc -O2 -g -pthread -o program \"$SOURCE/tests/naming/sleeper.c\" && c2cdb record "
	       "--source timer --wall -- ./program");
	assert_contains(sql("c2c.db", "SELECT DISTINCT field FROM samples WHERE kind = 'switch'"),
	                "struct journal.lock");
}

SUITE(CASE(a_heap_mutex_that_is_only_slept_on_has_a_name), CASE(fields_by_gcc),
      CASE(fields_by_clang), CASE(fields_by_rustc),
      CASE(layouts_agree_with_pahole_and_advice_with_the_fixed_twins),
      CASE(a_database_needs_no_binary_and_a_rebuilt_one_gives_no_names))
