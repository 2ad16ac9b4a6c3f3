/* Programs whose files are gone by the time of the import. One thread is enough to be named. */
#include "tests/support/harness.h"

#define RECORD "c2cdb record --source timer "

static void program_copy(const char *path)
{
	need_live_sampling();
	run_ok("cp \"$BUILD/samples/false_sharing\" %s", path);
}

static void assert_program_is_named(void)
{
	assert_string_equal(sql("c2c.db",
	                        "SELECT count(*) > 20 FROM samples WHERE address NOT NULL "
	                        "AND location LIKE 'false_sharing.c:%%'"),
	                    "1");
	assert_lacks(run_ok("c2cdb report"), "--symfs");
}

TEST(a_program_that_is_deleted_or_overwritten_after_its_run_is_named)
{
	program_copy("app");
	run_ok(RECORD "-- sh -c './app 0.15; rm app'");
	assert_program_is_named();
	assert_string_equal(run_ok("ls"), "c2c.db\n");

	program_copy("app");
	run_ok(RECORD "--raw raw -- sh -c './app 0.15; cp \"$BUILD/samples/mutex\" app'");
	assert_program_is_named();
	run_ok("mkdir elsewhere; mv raw* elsewhere; rm app c2c.db; c2cdb import elsewhere/raw");
	assert_program_is_named();
}

TEST(a_process_whose_program_was_replaced_is_named)
{
	program_copy("app");
	run_ok("./app 5 & until [ /proc/$!/exe -ef app ]; do :; done; rm app; echo >app; " RECORD
	       "-p $! --duration 0.15; status=$?; kill $!; exit $status");
	assert_program_is_named();
}

TEST(a_program_in_a_chroot_that_has_ended_is_named)
{
	need_live_sampling();
	const char *as_root = geteuid() ? "unshare -r" : "";
	if (run("%s chroot / true", as_root).status)
		skip_because("this user cannot chroot");
	run_ok("mkdir jail; cc -O2 -g -static -pthread -o jail/app "
	       "\"$SOURCE/samples/false_sharing.c\"");
	run_ok(RECORD "-- %s chroot jail /app 0.15", as_root);
	assert_program_is_named();
}

/* Of two builds in one inode, nothing tells which a mapping was. */
TEST(the_raw_file_stays_if_most_code_is_lost_and_the_command_given_finishes_the_job)
{
	program_copy("app");
	struct run recorded = run(RECORD "-- sh -c './app 0.15; cp \"$BUILD/samples/mutex\" app; "
	                                 "./app 0; sleep 0.1'");
	assert_int_equal(recorded.status, 0);
	assert_contains(recorded.err, "'c2cdb import --symfs DIR -o c2c.db c2c.db.perf.data'");
	run_ok("mkdir -p \"DIR/$PWD\"");
	program_copy("\"DIR/$PWD/app\"");
	run_ok("c2cdb import --symfs DIR -o c2c.db c2c.db.perf.data");
	assert_program_is_named();
	assert_contains(run("c2cdb report --symfs DIR").err, "--symfs has no effect on a database");
}

SUITE(CASE(a_program_that_is_deleted_or_overwritten_after_its_run_is_named),
      CASE(a_process_whose_program_was_replaced_is_named),
      CASE(a_program_in_a_chroot_that_has_ended_is_named),
      CASE(the_raw_file_stays_if_most_code_is_lost_and_the_command_given_finishes_the_job))
