/* record imports from its own copy of a binary, and must still find the source. */
#include "tests/support/live.h"
#include "tests/support/report_fixture.h"

TEST(a_live_recording_finds_the_source_of_a_locks_caller)
{
	need_live_sampling();
	run_ok("cp \"$SOURCE/samples/mutex.c\" \"$SOURCE/samples/workload.h\" . &&"
	       " cc -O2 -g -pthread -o program mutex.c");
	live_record("c2cdb record --source timer -- ./program 0.3");
	const char *report = report_json("--section annotate");
	assert_string_equal(json(report, "$.annotate[0].source_state"), "read");
	assert_contains(json(report, "$.annotate[0].source"), "pthread_mutex_");
}

SUITE(CASE(a_live_recording_finds_the_source_of_a_locks_caller))
