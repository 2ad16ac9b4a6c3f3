/* Records each workload of samples/expected.tsv, and its fixed twin. */
#include "tests/support/live.h"

static const char *sample_report(const char *name)
{
	live_record("c2cdb record --source timer -- \"$BUILD/samples/%s\" 0.6", name);
	return run_ok("c2cdb report --format json");
}

/* The verdict of the first finding, or else the outcome. */
static const char *report_answer(const char *report)
{
	const char *outcome = json(report, "$.outcome");
	return strcmp(outcome, "contended") ? outcome : json(report, "$.findings[0].verdict");
}

static void sample_check(const char *name, const char *expected)
{
	const char *answer = report_answer(sample_report(name));
	if (strcmp(answer, expected) != 0)
		fail_msg("%s is %s, not %s:\n%s", name, answer, expected, run_ok("c2cdb report"));
}

/* Checks the samples whose source ends in EXTENSION. */
static void samples_check(const char *extension)
{
	need_live_sampling();
	const char *rows = run_ok("grep '\\.%s\t' \"$SOURCE/samples/expected.tsv\"", extension);
	for (const char *row = rows; row && *row; row = strchr(row + 1, '\n')) {
		char name[64], verdict[16];
		if (sscanf(row, "%63s %*s %15s", name, verdict) != 2)
			continue;
		sample_check(name, verdict);
		sample_check(text("%s_fixed", name), "clean");
	}
}

TEST(c_samples_get_their_verdicts)
{
	samples_check("c");
}

TEST(cpp_samples_get_their_verdicts)
{
	need_program("g++");
	samples_check("cpp");
}

TEST(rust_samples_get_their_verdicts)
{
	need_program("rustc");
	samples_check("rs");
}

SUITE(CASE(c_samples_get_their_verdicts), CASE(cpp_samples_get_their_verdicts),
      CASE(rust_samples_get_their_verdicts))
