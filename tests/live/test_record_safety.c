/* record destroys no file, leaves signals to its command, and takes options as people type them. */
#include "tests/support/terminal.h"

#define RECORD "c2cdb record --source timer "
#define COMPUTE "\"$BUILD/tests/record/subject\" compute 50"
#define AWAIT(file) "for _ in $(seq 2000); do [ -e " file " ] && break; sleep 0.01; done; "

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

SUITE(CASE(what_the_command_sends_to_its_group_is_its_own),
      CASE(a_background_job_that_ignores_sigint_is_still_ended),
      TERMINAL_CASE(ctrl_c_leaves_the_command_time_and_a_second_ends_it),
      TERMINAL_CASE(ctrl_z_and_ctrl_backslash_give_the_whole_screen_back))
