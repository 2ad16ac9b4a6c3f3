/* The formats end to end, from a crafted recording. */
#include "tests/support/hostile.h"
#include "tests/support/showcase.h"

TEST(hostile_names_stay_text_from_recording_to_output)
{
	static const char *const commands[] = {
		"report --section all", "diff c2c.db c2c.db",
		"query 'SELECT DISTINCT comm, function FROM samples'"};
	static const char *const formats[] = {"text", "json", "csv", "html"};
	for (size_t i = 0; i < ARRAY_COUNT(hostile_names); i++) {
		showcase_import(2, hostile_names[i]);
		for (size_t command = 0; command < ARRAY_COUNT(commands); command++)
			for (size_t format = 0; format < ARRAY_COUNT(formats) - (command == 2);
			     format++)
				assert_harmless(run_ok("c2cdb %s --format %s", commands[command],
				                       formats[format]));
		assert_lacks(run_ok("c2cdb report --format html"), "<b>x");
		const char *report = run_ok("c2cdb report --format json");
		assert_string_equal(
			json(report, "$.lines[0].accesses[#-1].function"),
			text_starts_with(hostile_names[i], "bad")
				? "bad\uFFFD\uFFFD\uFFFD\xc2\x9b\xe2\x80\xae\xe2\x80\xac"
				: hostile_names[i]);
	}
}

TEST(a_csv_reader_gets_the_names_back_and_no_formula)
{
	need_program("sqlite3");
	showcase_import(2, hostile_names[1]);
	struct run read = run("c2cdb report --section all --format csv >out && "
	                      "sqlite3 :memory: '.import --csv out t' \"%s\"",
	                      "SELECT comm FROM t WHERE [table] = 'threads' AND tid = '101';"
	                      "SELECT DISTINCT function FROM t WHERE [table] = 'lines.accesses' "
	                      "AND offset = '8'");
	assert_string_equal(read.err, "");
	assert_string_equal(read.out, text("'%s\n'%s\n", hostile_names[1], hostile_names[1]));
}

TEST(every_section_fits_100_columns)
{
	showcase_import(50, text("%0150d", 7));
	assert_string_equal(run_ok("c2cdb report --section all -NN >out; awk 'length > 100' out"),
	                    "");
	assert_contains(run_ok("c2cdb report --full-symbols"), text("  %0150d  ", 7));
}

TEST(the_locale_changes_nothing)
{
	showcase_import(2, "é");
	assert_string_equal(run_ok("LC_ALL=de_DE.UTF-8 c2cdb report --format csv"),
	                    run_ok("LC_ALL=C c2cdb report --format csv"));
	assert_contains(run_ok("LC_ALL=C c2cdb report --format json"), "\"é\"");
}

TEST(a_closed_pipe_is_quiet_and_a_failed_write_is_not)
{
	showcase_import(50, NULL);
	struct run cut = run("(c2cdb report --format html; echo $? >status) | true");
	assert_string_equal(cut.err, "");
	assert_string_equal(file_read("status"), "0\n");
	struct run full = run("c2cdb report >/dev/full");
	assert_int_equal(full.status, 1);
	assert_string_equal(full.err,
	                    "c2cdb: writing to standard output: No space left on device\n");
}

SUITE(CASE(hostile_names_stay_text_from_recording_to_output),
      CASE(a_csv_reader_gets_the_names_back_and_no_formula), CASE(every_section_fits_100_columns),
      CASE(the_locale_changes_nothing), CASE(a_closed_pipe_is_quiet_and_a_failed_write_is_not))
