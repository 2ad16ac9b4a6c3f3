/* The source and instructions around a finding's accesses, from real binaries in crafted
 * recordings. */
#include "tests/support/hostile.h"
#include "tests/support/report_fixture.h"
#include "tests/support/stage.h"

/* The labels mark the accesses, whatever the compiler puts around them. */
static const char program[] =
	"struct { long sent, received; } counts __attribute__((aligned(64)));\n"
	"\n"
	"void send(void)\n"
	"{\n"
	"\t/* before the send */\n"
	"\t__asm__(\"sending: incq %0\" : \"+m\"(counts.sent));\n"
	"\t/* after the send */\n"
	"}\n"
	"/* out of reach */\n"
	"/* of both excerpts */\n"
	"void receive(void)\n"
	"{\n"
	"\t/* before the receipt */\n"
	"\t__asm__(\"receiving: decq %0\" : \"+m\"(counts.received));\n"
	"}\n"
	"int main(void) { return 0; }\n";

/* Compiled from another folder than the import's, by a relative path. */
static void program_build(const char *flags)
{
#ifndef __x86_64__
	skip_because("the program is for x86-64");
#endif
	run_ok("mkdir -p project/src");
	file_write("project/src/counts.c", program, strlen(program));
	run_ok("cd project && touch -d 2020-01-01 src/counts.c && "
	       "cc -O1 -no-pie %s -o ../counts src/counts.c",
	       flags);
}

/* The sender's accesses take three times as long as the receiver's. */
static void program_record(void)
{
	AUTO_FREE char *path = realpath("counts", NULL);
	struct perf_mapping code = program_mapping(path, 0);
	uint64_t data = program_symbol(path, "counts");
	uint64_t ips[] = {program_symbol(path, "sending"), program_symbol(path, "receiving")};
	struct builder *builder = builder_new("perf.data", .cpus = 2);
	builder_exec(builder, DEFAULT_PID, "counts");
	builder_thread(builder, DEFAULT_PID, DEFAULT_PID + 1, "receiver");
	builder_mmap(builder, .start = code.start, .size = code.size, .offset = code.file_offset,
	             .path = path, .executable = true, .read_only = true,
	             .build_id = code.build_id);
	builder_mmap(builder, .start = data - data % PAGE_BYTES, .path = path, .offset = 0x3000);
	for (int i = 0; i < 400; i++)
		builder_sample(builder, .tid = DEFAULT_PID + i % 2, .cpu = i % 2, .ip = ips[i % 2],
		               .address = data + 8 * (uint64_t)(i % 2), .data_src = LOAD_LOCAL_HITM,
		               .weight = i % 2 ? 100 : 300);
	builder_finish(builder);
}

static const char *annotation_after(const char *change, const char *options)
{
	program_record();
	run_ok("%s && c2cdb import %s && rm -rf counts project", change, options);
	return run_ok("c2cdb report --section annotate | tr -s ' \\n' '  '");
}

TEST(the_database_alone_gives_source_instructions_and_costs)
{
	program_build("-g");
	const char *shown = annotation_after("true", "");
	assert_contains(shown, "Finding 1 send counts.c 75.0% of sampled load latency");
	assert_contains(shown, "5 /* before the send */ 75.0% 200 6 __asm__(\"sending");
	assert_contains(shown, "25.0% 200 14 __asm__(\"receiving");
	assert_lacks(shown, "of both excerpts");
	assert_fits(run_ok("c2cdb report --section annotate"));

	const char *report = report_json("--section annotate");
	assert_string_equal(json_rows(report, "$.annotate", "finding,function,source_state,notes"),
	                    "1|send|read|[]\n1|receive|read|[]");
	assert_string_equal(json_rows(report, "$.annotate[1].source", "line,samples"),
	                    "11|NULL\n12|NULL\n13|NULL\n14|200\n15|NULL\n16|NULL");
	assert_string_equal(json(report, "$.annotate[1].source[2].text"),
	                    "    /* before the receipt */");
	const char *instructions = json_rows(report, "$.annotate[0].instructions",
	                                     "cost_percent,fields,location,instruction");
	assert_contains(instructions, "75|[\"counts.sent\"]|counts.c:6|inc [0x");
	assert_contains(instructions, "NULL|NULL|counts.c:8|ret");
	assert_contains(run_ok("c2cdb report --section annotate --format csv"), "annotate.source,");
	assert_contains(run_ok("c2cdb report --format html"), "before the send");
	assert_lacks(run_ok("c2cdb report --section annotate --no-source"), "counts.c");
}

TEST(a_missing_source_is_named_and_the_instructions_remain)
{
	program_build("-g");
	const char *shown = annotation_after("rm project/src/counts.c", "");
	assert_contains(shown, "The source is missing:");
	assert_contains(shown, "/project/src/counts.c was not found");
	assert_contains(shown, "inc [0x");
}

TEST(a_pipe_is_no_source)
{
	program_build("-g");
	assert_contains(
		annotation_after("rm project/src/counts.c; mkfifo project/src/counts.c", ""),
		"The source is missing:");
}

TEST(a_source_that_is_newer_or_too_short_has_changed)
{
	program_build("-g");
	assert_contains(annotation_after("touch -d 2019-01-01 counts", ""),
	                "counts.c has changed since the build");
	program_build("-g");
	annotation_after("echo 'int x;' >project/src/counts.c; touch -r counts project/src/*", "");
	assert_string_equal(json(report_json("--section annotate"), "$.annotate[0].source_state"),
	                    "changed");
}

TEST(windows_line_endings_change_nothing)
{
	program_build("-g");
	const char *plain = annotation_after("true", "");
	program_build("-g");
	assert_string_equal(
		annotation_after("sed -i 's/$/\\r/' project/src/*; touch -r counts project/src/*",
	                         ""),
		plain);
}

TEST(source_text_stays_text)
{
	program_build("-g");
	annotation_after("sed -i 's/before the send/\\x1b[2J<b>x/' project/src/*", "");
	assert_harmless(run_ok("c2cdb report --section annotate"));
	assert_lacks(run_ok("c2cdb report --format html"), "<b>x");
}

TEST(without_source_lines_no_text_is_kept)
{
	program_build("");
	assert_contains(annotation_after("true", ""), "build it with -g");
	program_build("-g");
	assert_contains(annotation_after("true", "--no-source"), "inc [0x");
	assert_int_equal(run("grep -q 'before the send' c2c.db").status, 1);
}

TEST(unreadable_code_and_older_databases_say_so)
{
	struct builder *builder = fixture_new();
	fixture_fight(builder, DATA, DATA + 8, 100);
	fixture_import(builder);
	assert_contains(run_ok("c2cdb report --section annotate"),
	                "Neither instructions nor source");
	assert_contains(
		run_ok("c2cdb report -i \"$SOURCE/tests/released/1-timer.db\" --section annotate"),
		"No code was kept here.");
}

TEST(a_cut_annotation_keeps_its_rare_writer_and_says_what_it_leaves_out)
{
	struct builder *builder = fixture_new();
	for (uint64_t i = 0; i < 600; i++) {
		bool writes = i % 200 == 100;
		builder_sample(builder, .tid = FIRST_TID + !writes, .cpu = !writes,
		               .ip = CODE + (writes ? 16 * 50 : 16 * (i % 20)),
		               .address = DATA + (writes ? 60 : 0), .weight = writes ? 0 : 90,
		               .data_src = writes ? STORE_L1 : LOAD_LOCAL_HITM);
	}
	fixture_import(builder);
	const char *shown = run_ok("c2cdb report --section annotate");
	assert_contains(shown, "Finding 1: the main 12 of 21 instructions.");
	assert_contains(shown, "f50");
	assert_string_equal(
		json(report_json("--section annotate --top 0"), "$.annotate[20].function"), "f50");
}

SUITE(CASE(the_database_alone_gives_source_instructions_and_costs),
      CASE(a_missing_source_is_named_and_the_instructions_remain), CASE(a_pipe_is_no_source),
      CASE(a_source_that_is_newer_or_too_short_has_changed),
      CASE(windows_line_endings_change_nothing), CASE(source_text_stays_text),
      CASE(without_source_lines_no_text_is_kept), CASE(unreadable_code_and_older_databases_say_so),
      CASE(a_cut_annotation_keeps_its_rare_writer_and_says_what_it_leaves_out))
