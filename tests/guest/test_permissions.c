/* An ordinary user under each of the kernel's restrictions, following the advice that c2cdb gives.
 */
#include "tests/guest/guest.h"

#define WORKLOAD SAMPLES "false_sharing"

static struct run as_user(const char *command)
{
	return run("su -p user -c '%s'", command);
}

static void paranoid_set(int level)
{
	run_ok("sysctl kernel.perf_event_paranoid=%d", level);
}

/* Runs the first quoted 'sudo ...' of ADVICE as root. */
static void remedy_follow(const char *advice)
{
	assert_contains(advice, "'sudo sysctl ");
	const char *command = strstr(advice, "'sudo sysctl ") + strlen("'sudo ");
	run_ok("%.*s", (int)strcspn(command, "'"), command);
}

/* From that row of doctor's output on. */
static const char *doctor_row(const char *topic)
{
	const char *output = as_user("c2cdb doctor").out;
	assert_contains(output, text("\n  %s", topic));
	return strstr(output, text("\n  %s", topic)) + strlen(text("\n  %s", topic));
}

static bool doctor_allows(const char *topic)
{
	const char *row = doctor_row(topic);
	return !strncmp(row + strspn(row, " "), "yes", strlen("yes"));
}

TEST(debians_default_forbids_all_until_doctors_remedy_is_followed)
{
	paranoid_set(3);
	assert_int_equal(as_user("c2cdb doctor").status, 1);
	struct run refused = as_user("c2cdb record -- true");
	assert_int_equal(refused.status, 125);
	assert_contains(refused.err, "kernel.perf_event_paranoid is 3");
	remedy_follow(doctor_row("timer"));
	assert_string_equal(file_read("/proc/sys/kernel/perf_event_paranoid"), "2\n");
	assert_int_equal(as_user("c2cdb record -- " WORKLOAD " 1").status, 0);
	assert_string_equal(stats_verdict(), "false");
}

TEST(at_each_level_doctor_foretells_what_record_may_do)
{
	for (int level = -1; level <= 2; level++) {
		paranoid_set(level);
		assert_int_equal(as_user("c2cdb record -- true").status, 0);
		assert_int_equal(as_user("c2cdb record -k -- true").status, level <= 1 ? 0 : 125);
		assert_int_equal(as_user("c2cdb record -a -- true").status, level <= 0 ? 0 : 125);
		assert_int_equal(doctor_allows("-a, --cgroup"), level <= 0);
	}
}

TEST(the_remedies_for_the_kernel_and_for_whole_cpus_work)
{
	paranoid_set(2);
	remedy_follow(as_user("c2cdb record -k -- true").err);
	assert_int_equal(as_user("c2cdb record -k -- true").status, 0);
	remedy_follow(doctor_row("-a, --cgroup"));
	assert_int_equal(as_user("c2cdb record --no-watch -a -- " WORKLOAD " 1").status, 0);
	assert_string_equal(stats_verdict(), "false");
}

TEST(another_users_process_is_refused)
{
	paranoid_set(2);
	struct run refused = run("sleep 60 & su -p user -c \"c2cdb record -p $!\"\n"
	                         "status=$?; kill $!; exit $status");
	assert_int_equal(refused.status, 125);
	assert_contains(refused.err, "belongs to another user");
}

TEST(yama_does_not_keep_a_user_from_their_own_process)
{
	paranoid_set(2);
	run_ok("sysctl kernel.yama.ptrace_scope=2");
	struct run recorded = as_user(WORKLOAD " 60 & c2cdb record --duration 2 -p $!\n"
	                                       "status=$?; kill $!; exit $status");
	run_ok("sysctl kernel.yama.ptrace_scope=0");
	assert_int_equal(recorded.status, 0);
	assert_string_equal(stats_verdict(), "false");
}

SUITE(GUEST_CASE(debians_default_forbids_all_until_doctors_remedy_is_followed),
      GUEST_CASE(at_each_level_doctor_foretells_what_record_may_do),
      GUEST_CASE(the_remedies_for_the_kernel_and_for_whole_cpus_work),
      GUEST_CASE(another_users_process_is_refused),
      GUEST_CASE(yama_does_not_keep_a_user_from_their_own_process))
