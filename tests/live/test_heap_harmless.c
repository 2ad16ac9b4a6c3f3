/* A program does the same with and without record --heap. */
#include "tests/support/harness.h"

#define HAZARDS "-O2 -D_GNU_SOURCE -pthread \"$SOURCE/tests/heap/hazards.c\" "

static void hazards_compile(const char *options)
{
	need_live_sampling();
	run_ok("cc -o hazards " HAZARDS "%s", options);
}

/* Returns what record said. */
static const char *hazard_check(const char *hazard, const char *expected)
{
	const char *plain = run_ok("./hazards %s", hazard);
	assert_contains(plain, expected);
	struct run recorded = run("c2cdb record --heap --duration 20 -- ./hazards %s", hazard);
	assert_string_equal(recorded.out, plain);
	assert_int_equal(recorded.status, 0);
	return recorded.err;
}

static void logged_hazard_check(const char *hazard, const char *expected)
{
	assert_lacks(hazard_check(hazard, expected), "--heap");
}

TEST(locks_errors_stacks_and_filters_are_left_alone)
{
	run_ok("cc -shared -fPIC -DEARLY_LIBRARY -o early.so " HAZARDS);
	hazards_compile("-Wl,--no-as-needed ./early.so");
	logged_hazard_check("locale", "No such file");
	logged_hazard_check("pending_errors", "no_such_symbol");
	logged_hazard_check("coroutine", "back\nback\n");
	logged_hazard_check("sandbox", "status is 0");
}

TEST(the_mappings_fit_the_usual_limit_on_locked_memory)
{
	hazards_compile("");
	const char *user = geteuid() ? "" : "setpriv --bounding-set=-ipc_lock";
	assert_string_equal(run_ok("c2cdb record --heap -- %s prlimit --memlock=%d ./hazards "
	                           "locked_memory",
	                           user, 8 << 20),
	                    "locked\n");
}

TEST(a_plugin_keeps_its_own_new_and_its_exceptions)
{
	const char *compile = "g++ -shared -fPIC -o plugin.so \"$SOURCE/tests/heap/plugin.cpp\"";
	hazards_compile("");
	run_ok("%s -DOWN_NEW", compile);
	logged_hazard_check("plugin", "offset 0\noffset 0\noffset 0\n");
	run_ok("%s -static-libstdc++", compile);
	logged_hazard_check("plugin", "caught bad_alloc");
}

TEST(a_musl_program_runs_without_the_log)
{
	need_live_sampling();
	need_program("musl-gcc");
	run_ok("echo 'int main(void) { return printf(\"%%s\", strdup(\"ran\")) != 3; }' | musl-gcc "
	       "-include stdio.h -include string.h -o hazards -x c -");
	assert_contains(hazard_check("", "ran"), "--heap needs glibc");
}

TEST(a_sanitized_program_runs)
{
	hazards_compile("-fsanitize=address");
	hazard_check("locale", "No such file");
	/* Older sanitizers do not start under the widest address randomization. */
	hazards_compile("-fsanitize=thread");
	assert_contains(run_ok("c2cdb record --heap -- setarch -R ./hazards locale"),
	                "No such file");
}

TEST(common_programs_do_the_same)
{
	need_live_sampling();
	assert_contains(run_ok("\"$SOURCE/tests/heap/compare\" bash git perl sqlite3 xz"),
	                "5 programs do the same");
}

SUITE(CASE(locks_errors_stacks_and_filters_are_left_alone),
      CASE(the_mappings_fit_the_usual_limit_on_locked_memory),
      CASE(a_plugin_keeps_its_own_new_and_its_exceptions),
      CASE(a_musl_program_runs_without_the_log), CASE(a_sanitized_program_runs),
      CASE(common_programs_do_the_same))
