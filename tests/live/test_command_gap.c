/* Commands whose real work a recording cannot hold are told why. */
#include "tests/support/harness.h"

static const char *notes(void)
{
	return json(run_ok("c2cdb report --format json"), "$.notes");
}

TEST(a_command_that_leaves_a_daemon_is_told_its_pid)
{
	need_live_sampling();
	run_ok("c2cdb record -- sh -c 'sleep 5 >/dev/null 2>&1 & echo $! >pid'");
	assert_contains(notes(), text("'c2cdb record -p %s'", run_ok("printf %%s $(cat pid)")));
	assert_null(strstr(notes(), "Record for longer"));
	run_ok("kill $(cat pid); c2cdb record -- sh -c 'sleep 0.01 & wait'");
	assert_contains(notes(), "Record for longer");
}

TEST(a_setuid_command_is_told_so)
{
	need_live_sampling();
	run_ok("cp \"$BUILD/c2cdb\" . && chmod 777 . ..");
	const char *user = geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups ";
	run_ok("%s./c2cdb record -- su --version", user);
	assert_contains(notes(), "su is setuid");
}

SUITE(CASE(a_command_that_leaves_a_daemon_is_told_its_pid), CASE(a_setuid_command_is_told_so))
