/* doctor --self-test on this machine, and on one whose events are blind on a CPU. */
#include <sched.h>

#include "collect/self_test/self_test.h"
#include "tests/support/live.h"

TEST(it_passes_and_leaves_recordings_that_can_be_read)
{
	run_ok("mkdir c2cdb-self-test && echo stale >c2cdb-self-test/timer-true.data.kept");
	live_record("c2cdb doctor --self-test >output 2>&1; echo status $? >>output");
	assert_lacks(file_read("output"), "warning");
	assert_contains(file_read("output"), "status 0");
	assert_contains(file_read("output"), "false sharing   pass");
	const char *report =
		run_ok("c2cdb report --format json -i c2cdb-self-test/timer-true.data");
	assert_string_equal(json(report, "$.findings[0].verdict"), "true");
}

static int blind_cpu;

static int open_blind_on_one_cpu(const struct perf_event_attr *attr, struct event_place place,
                                 int leader)
{
	/* Watchpoints would find the other side all the same. */
	errno = ENOENT;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return -1;
	struct perf_event_attr changed = *attr;
	changed.exclude_user |= place.task > 0 && place.cpu == blind_cpu;
	return this_host.event_open(&changed, place, leader);
}

TEST(it_fails_on_a_source_that_misses_one_side)
{
	need_live_sampling();
	cpu_set_t allowed;
	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	while (!CPU_ISSET((size_t)blind_cpu, &allowed))
		blind_cpu++;
	struct host host = this_host;
	host.event_open = open_blind_on_one_cpu;
	AUTO_FILE FILE *output = fopen("output", "w");
	assert_fails(self_test_run(&host, "recordings", output), "checks failed");
	assert_contains(file_read("output"), "false sharing   FAIL");
	assert_contains(file_read("output"), "true sharing    FAIL");
}

SUITE(CASE(it_passes_and_leaves_recordings_that_can_be_read),
      CASE(it_fails_on_a_source_that_misses_one_side))
