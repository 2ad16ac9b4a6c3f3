/* What a new user sees first, where sampling works and where it is refused. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/support/harness.h"

#define DEMO "mkdir b && ln -s $BUILD/c2cdb $BUILD/tests b && $SOURCE/samples/demo b"

TEST(the_demo_goes_from_finding_to_proof_and_its_last_hint_works)
{
	need_live_sampling();
	const char *shown = run_ok(DEMO " | tee shown");
	assert_contains(shown, "FALSE SHARING");
	assert_contains(shown, "stats.consumed");
	assert_lacks(shown, "pre-recorded");
	assert_contains(sql("b/demo/c2c.db.old", "SELECT source_file FROM samples WHERE contended"),
	                "demo/counters.c");
	assert_contains(shown, "+\talignas(64) atomic_long consumed;");
	assert_string_equal(
		json(run_ok("cd b/demo && c2cdb diff --format json"), "$.lines[0].change"),
		"fixed");
	const char *example = run_ok("tail -2 shown | sh -e");
	assert_contains(example, "[synthetic]");
	assert_contains(example, "settings.reloads");
	assert_contains(example, "4 nodes");
}

TEST(a_help_option_after_the_command_is_the_commands)
{
	need_live_sampling();
	assert_contains(run_ok("c2cdb record -g echo -h"), "-h\n");
	assert_contains(run_ok("c2cdb record -g -h"), "usage: c2cdb record");
}

/* As a container's profile does. */
static bool sampling_refuse(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {ARRAY_COUNT(filter), filter};
	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

TEST(a_refused_demo_says_why_and_shows_an_earlier_recording)
{
	pid_t child = fork();
	if (!child) {
		if (sampling_refuse())
			execl("/bin/sh", "sh", "-c", DEMO " >shown 2>&1", NULL);
		_exit(127);
	}
	int status = -1;
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	const char *shown = file_read("shown");
	assert_contains(shown, "seccomp");
	assert_contains(shown, "pre-recorded");
	assert_contains(shown, "FALSE SHARING");
}

SUITE(CASE(a_help_option_after_the_command_is_the_commands),
      CASE(the_demo_goes_from_finding_to_proof_and_its_last_hint_works),
      CASE(a_refused_demo_says_why_and_shows_an_earlier_recording))
