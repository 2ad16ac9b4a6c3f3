/* record destroys no file, leaves signals to its command, and takes options as people type them. */
#include "tests/support/terminal.h"

#define RECORD "c2cdb record --source timer "
#define COMPUTE "\"$BUILD/tests/record/subject\" compute 50"
#define AWAIT(file) "for _ in $(seq 2000); do [ -e " file " ] && break; sleep 0.01; done; "

static const char *command_of(const char *input)
{
	run_ok("c2cdb import -o check.db %s", input);
	return sql("check.db", "SELECT command FROM recording");
}

static void assert_refused(const char *arguments, int status, const char *cause)
{
	const char *before = run_ok("cksum *");
	struct run result = run(RECORD "%s", arguments);
	assert_contains(result.err, cause);
	assert_int_equal(result.status, status);
	assert_string_equal(run_ok("cksum *"), before);
}

TEST(an_earlier_raw_file_is_kept_and_a_needed_one_is_refused)
{
	need_live_sampling();
	run_ok("for word in one two three; do " RECORD "--raw raw -- echo $word || exit; done");
	assert_string_equal(command_of("raw"), "echo three");
	assert_string_equal(command_of("raw.old"), "echo two");
	assert_lacks(run_ok("ls"), "~");
	run_ok("echo '#!/no/shell' >script; chmod +x script; ln -s script link");
	assert_refused("--raw raw -- ./script", 127, "cannot run");
	assert_refused("--raw script -- ./script", 2, "would overwrite the program");
	assert_refused("--raw link -- ./script", 2, "would overwrite the program");
	assert_refused("-o script -- ./script", 2, "would overwrite the program");
	assert_refused("--raw script -- sh script", 2, "which the command names");
	assert_refused("--raw raw -o raw.old -- true", 2, "would overwrite the database");
}

TEST(a_second_recording_to_one_name_is_refused)
{
	need_live_sampling();
	struct run result =
		run(RECORD "--raw raw -- sh -c '" RECORD "-- touch ran; " RECORD
	                   "-o other.db --raw ./raw -- touch ran; " RECORD "-o other.db -- true'");
	assert_contains(result.err, "another recording is writing c2c.db");
	assert_contains(result.err, "another recording is writing ./raw");
	assert_int_equal(result.status, 0);
	assert_string_equal(run_ok("ls -d *.db r?[nw]"), "c2c.db\nother.db\nraw\n");
}

TEST(a_removed_raw_file_is_still_imported)
{
	need_live_sampling();
	const char *query = "SELECT count(*) > 5 FROM samples WHERE function = 'compute'";
	struct run cleaned = run(RECORD "--heap -- sh -c 'rm *; " COMPUTE "'");
	assert_int_equal(cleaned.status, 0);
	assert_string_equal(sql("c2c.db", "%s", query), "1");
	assert_contains(sql("c2c.db", "SELECT command FROM recording"), "sh -c rm");
	assert_string_equal(run_ok("ls"), "c2c.db\n");

	run_ok("cp \"$BUILD/tests/record/subject\" .; " RECORD
	       "-- sh -c 'rm *.data; ./subject compute 300; rm *'");
	assert_string_equal(sql("c2c.db", "%s", query), "1");

	struct run gone =
		run("mkdir out; TMPDIR=$PWD " RECORD "-o out/db -- sh -c 'rm -r out; " COMPUTE "'");
	assert_contains(gone.err, "the samples are in ");
	assert_contains(command_of("c2cdb-*/db.perf.data"), "rm -r out");
	assert_string_equal(sql("check.db", "%s", query), "1");
}

TEST(what_the_command_sends_to_its_group_is_its_own)
{
	need_live_sampling();
	run_ok("setsid -w " RECORD "-- sh -c 'for signal in USR1 ALRM HUP TERM QUIT 40; do "
	       "trap \"\" $signal; kill -$signal 0; done; sleep 0.1; " COMPUTE "'");
	assert_string_equal(
		sql("c2c.db", "SELECT count(*) > 5 FROM samples WHERE function = 'compute'"), "1");
	assert_contains(run(RECORD "-- sh -c 'kill -KILL $$'").err, "sh died of signal 9 (Killed)");
}

TEST(a_background_job_that_ignores_sigint_is_still_ended)
{
	need_live_sampling();
	assert_int_equal(run(RECORD "-- sh -c 'touch ready; exec sleep 30' & " AWAIT(
				     "ready") "kill -INT $!; wait $!")
	                         .status,
	                 128 + 2);
}

TEST(ctrl_c_leaves_the_command_time_and_a_second_ends_it)
{
	need_live_sampling();
	run_ok("echo 'trap \"\" INT TERM; echo up; " AWAIT("never") "' >job");
	terminal_start("sh");
	terminal_enter(RECORD "-- sh job; echo status $?");
	terminal_await("up\n");
	terminal_press("C-c");
	terminal_await("waiting for sh to end");
	run_ok("[ ! -e c2c.db ]");
	terminal_press("C-c");
	assert_contains(terminal_await("wrote c2c.db"), "sh died of signal 9");
}

TEST(ctrl_z_and_ctrl_backslash_give_the_whole_screen_back)
{
	need_live_sampling();
	const char *region = "display-message -p '#{scroll_region_lower}'";
	terminal_start("sh");
	const char *whole = terminal_command("%s", region);
	terminal_enter("ulimit -c 0; " RECORD "-- sleep 30");
	terminal_await("c2cdb: recording: ");
	assert_string_not_equal(terminal_command("%s", region), whole);
	terminal_press("C-z");
	assert_lacks(terminal_await("Stopped"), "recording: ");
	assert_string_equal(terminal_command("%s", region), whole);
	terminal_enter("fg");
	terminal_await("c2cdb: recording: ");
	terminal_press("'C-\\'");
	assert_contains(terminal_await("wrote c2c.db"), "sleep died of signal 3");
	assert_string_equal(terminal_command("%s", region), whole);
}

TEST(options_as_people_type_them)
{
	need_live_sampling();
	static const char *const lists[] = {"\"$a $b\"", "$a $b", "\"$a, $b\"", "\"$a\n$b\n\""};
	for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
		const char *expected =
			run_ok("sleep 20 & a=$!; sleep 20 & b=$!; " RECORD
		               "-p %s --duration 5ms; kill $a $b; printf 'pid %%s' $a,$b",
		               lists[i]);
		assert_string_equal(sql("c2c.db", "SELECT command FROM recording"), expected);
	}
	run_ok(RECORD "--duration 1m30s -F max -C '0, 1' -- true");
	run_ok("c2cdb record -e 'minor-faults, major-faults' -- true");
	run_ok(RECORD "--call-graph dwarf,8192 -- " COMPUTE);
	assert_contains(run_ok("c2cdb report --section folded"), "main;compute");
	assert_refused("-p '' ", 2, "is the process running?");
	assert_refused("--duration 5parsecs -- true", 2, "--duration takes a time");
	assert_refused("--call-graph up -- true", 2, "takes one of no, fp, dwarf, lbr");
}

SUITE(CASE(an_earlier_raw_file_is_kept_and_a_needed_one_is_refused),
      CASE(a_second_recording_to_one_name_is_refused), CASE(a_removed_raw_file_is_still_imported),
      CASE(what_the_command_sends_to_its_group_is_its_own),
      CASE(a_background_job_that_ignores_sigint_is_still_ended),
      TERMINAL_CASE(ctrl_c_leaves_the_command_time_and_a_second_ends_it),
      TERMINAL_CASE(ctrl_z_and_ctrl_backslash_give_the_whole_screen_back),
      CASE(options_as_people_type_them))
