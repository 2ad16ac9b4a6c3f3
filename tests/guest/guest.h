/* What the suites that run in the emulated machine share. */
#pragma once

#include "tests/support/harness.h"

#define SAMPLES "$BUILD/samples/"
#define PROGRAMS "$BUILD/tests/guest/programs/"

/* In place of CASE. These tests record and change the whole machine, so it must be the guest. */
#define GUEST_CASE(test) cmocka_unit_test_setup_teardown(test, guest_setup, harness_teardown)

static inline int guest_setup(void **state)
{
	if (access("/busybox/stepwise", F_OK)) {
		print_error("this suite runs only under 'make test-guest'\n");
		return -1;
	}
	return harness_setup(state) || system("chmod 777 . ..");
}

/* The verdict on the line of the false_sharing sample, in the recording just made. */
static inline const char *stats_verdict(void)
{
	const char *report = run_ok("c2cdb report --format json");
	assert_string_equal(json(report, "$.lines[0].object"), "stats");
	return json(report, "$.lines[0].verdict");
}
