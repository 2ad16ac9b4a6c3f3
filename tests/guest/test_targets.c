/* Recording a whole machine, some CPUs, a cgroup and a pid namespace, on a real kernel. */
#include "tests/guest/guest.h"

/* Its two threads pin themselves to the first two CPUs that it may use. */
#define WORKLOAD SAMPLES "false_sharing"
#define RECORD "c2cdb record --no-watch "
#define WORKER_CPUS                                                                                \
	"SELECT group_concat(cpu) FROM (SELECT DISTINCT cpu FROM samples "                         \
	"WHERE function IN ('produce', 'consume') ORDER BY cpu)"

/* Starts the workload on CPUS; the shell's $! is its pid, and its threads run when this returns. */
static const char *started_on(const char *cpus)
{
	return text("taskset -c %s " WORKLOAD " 60 & "
	            "until grep -qs consumer /proc/$!/task/*/comm; do sleep 0.1; done",
	            cpus);
}

TEST(the_whole_machine_includes_a_process_that_ran_before)
{
	run_ok("%s; " RECORD "-a --duration 1; status=$?; kill $!; exit $status",
	       started_on("1,2"));
	assert_string_equal(stats_verdict(), "false");
	assert_string_equal(sql("c2c.db", WORKER_CPUS), "1,2");
}

TEST(chosen_cpus_leave_out_the_others)
{
	run_ok("%s; " RECORD "-C 2-3 --duration 1; status=$?; kill $!; exit $status",
	       started_on("1,2"));
	assert_string_equal(sql("c2c.db", WORKER_CPUS), "2");
	assert_string_equal(sql("c2c.db", "SELECT min(cpu) FROM samples"), "2");
}

TEST(a_cgroup_leaves_out_other_processes)
{
	const char *inside = run_ok("mkdir -p /sys/fs/cgroup/service/inner\n"
	                            "%s; outside=$!\n"
	                            "%s; echo $! >/sys/fs/cgroup/service/inner/cgroup.procs\n"
	                            "printf $!; " RECORD "--cgroup service --duration 1\n"
	                            "status=$?; kill $! $outside; exit $status",
	                            started_on("0,1"), started_on("2,3"));
	assert_string_equal(stats_verdict(), "false");
	assert_string_equal(sql("c2c.db", "SELECT DISTINCT pid FROM samples"), inside);
}

TEST(a_recorder_in_a_pid_namespace_uses_its_ids)
{
	run_ok("unshare -pf --mount-proc " RECORD "-- " WORKLOAD " 1");
	assert_string_equal(stats_verdict(), "false");
	assert_string_equal(sql("c2c.db", "SELECT count(DISTINCT pid), max(tid) < 20 FROM samples"),
	                    "1|1");
}

TEST(a_workload_in_a_pid_namespace_is_followed_from_outside)
{
	run_ok(RECORD "-- unshare -pf --mount-proc " WORKLOAD " 1");
	assert_string_equal(stats_verdict(), "false");
	assert_string_equal(sql("c2c.db", WORKER_CPUS), "0,1");
}

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"

TEST(an_offline_cpu_is_passed_over)
{
	run_ok("echo 0 >" CPU1_ONLINE);
	struct run refused = run(RECORD "-C 1 --duration 1");
	struct run recorded = run(RECORD "-a -- " WORKLOAD " 1");
	run_ok("echo 1 >" CPU1_ONLINE);
	assert_contains(refused.err, "CPU 1 is not online");
	assert_int_equal(recorded.status, 0);
	assert_string_equal(stats_verdict(), "false");
	assert_string_equal(sql("c2c.db", WORKER_CPUS), "0,2");
}

TEST(a_cpu_that_goes_offline_does_not_end_the_recording)
{
	struct run recorded = run(RECORD "-a -- sh -c \"echo 0 >" CPU1_ONLINE "; " WORKLOAD " 1\"");
	run_ok("echo 1 >" CPU1_ONLINE);
	assert_int_equal(recorded.status, 0);
	assert_string_equal(stats_verdict(), "false");
	assert_string_equal(sql("c2c.db", WORKER_CPUS), "0,2");
}

TEST(a_cpu_that_comes_online_is_said_to_be_unsampled)
{
	run_ok("echo 0 >" CPU1_ONLINE "; " RECORD "-- sh -c 'echo 1 >" CPU1_ONLINE "'");
	assert_contains(sql("c2c.db", "SELECT notes FROM recording"), "CPU 1 came online");
}

SUITE(GUEST_CASE(the_whole_machine_includes_a_process_that_ran_before),
      GUEST_CASE(chosen_cpus_leave_out_the_others), GUEST_CASE(a_cgroup_leaves_out_other_processes),
      GUEST_CASE(a_recorder_in_a_pid_namespace_uses_its_ids),
      GUEST_CASE(a_workload_in_a_pid_namespace_is_followed_from_outside),
      GUEST_CASE(an_offline_cpu_is_passed_over),
      GUEST_CASE(a_cpu_that_comes_online_is_said_to_be_unsampled),
      GUEST_CASE(a_cpu_that_goes_offline_does_not_end_the_recording))
