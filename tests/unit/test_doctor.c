/* doctor names the cause and the remedy of each failure. */
#include "collect/host/pmu_sysfs.h"
#include "collect/record/diagnosis.h"
#include "tests/support/fake_host.h"
#include "tests/support/harness.h"

/* What doctor prints, then its error, with each run of blanks as one space. */
static const char *diagnosis(const struct host *host)
{
	FILE *stream = fopen("printed", "w");
	struct error *error = diagnosis_print(host, stream);
	fclose(stream);
	assert_string_equal(run_ok("awk 'length > 100' printed"), "");
	const char *all = text("%s%s%s", run_ok("tr -s ' \\n' ' ' <printed"),
	                       error ? "FAILED: " : "", error ? error->message : "");
	error_free(error);
	return all;
}

static int refusal;

static int refuse_all(const struct perf_event_attr *attr, struct event_place place)
{
	(void)attr, (void)place;
	return refusal;
}

static int refuse_watchpoints(const struct perf_event_attr *attr, struct event_place place)
{
	(void)place;
	return attr->type == PERF_TYPE_BREAKPOINT ? ENOSPC : 0;
}

TEST(working_hardware)
{
	const char *said = diagnosis(fake_host(FAKE_SKYLAKE));
	assert_contains(said, "pebs yes addresses, memory levels, latencies and transfers");
	assert_contains(said, "ibs no this is not an AMD CPU");
	assert_contains(said, "will use the pebs source");
	assert_contains(diagnosis(fake_host(FAKE_ZEN4)),
	                "ibs yes addresses, memory levels, latencies");
	assert_contains(diagnosis(fake_host(FAKE_NEOVERSE)),
	                "spe yes addresses, memory levels, lat");
	assert_contains(diagnosis(fake_host(FAKE_POWER10)), "will use the power source");
}

TEST(a_virtual_machine)
{
	const char *said = diagnosis(fake_host(FAKE_GUEST));
	assert_contains(said,
	                "pebs no this virtual machine has no PEBS; a bare-metal instance would");
	assert_contains(said, "will use the timer source");
	assert_lacks(said, "FAILED");
}

TEST(a_cpu_that_never_reports_hitm)
{
	assert_contains(diagnosis(fake_host(FAKE_ZEN3)), "this CPU never reports a HITM");
}

TEST(a_missing_driver)
{
	const struct host *host = fake_host(FAKE_NEOVERSE);
	run_ok("rm -r %s" PMU_FOLDER "/arm_spe_0", host->root);
	assert_contains(diagnosis(host), "sudo modprobe arm_spe_pmu");
	fake_host(FAKE_ZEN4);
	run_ok("rm -r %s" PMU_FOLDER "/ibs_op", host->root);
	assert_contains(diagnosis(host), "no IBS; enable it in the firmware");
}

TEST(what_can_be_read_of_the_kernel)
{
	const struct host *host = fake_host(FAKE_GUEST);
	const char *said = diagnosis(host);
	assert_contains(said, "code no this kernel has no /proc/kcore");
	assert_contains(said, "types no this kernel has no BTF");
	run_ok("cd %s; mkdir -p sys/kernel/btf sys/kernel/security; touch sys/kernel/btf/vmlinux\n"
	       "ln -s /dev/null proc/kcore",
	       host->root);
	assert_contains(diagnosis(host), "code no /proc/kcore takes root");
	assert_contains(diagnosis(host), "types yes from BTF; but naming a field takes the code");
	run_ok("echo 'none integrity [confidentiality]' >%s/sys/kernel/security/lockdown",
	       host->root);
	assert_contains(diagnosis(host), "code no the kernel's lockdown");
	run_ok("cd %s/proc; rm kcore; echo ELF >kcore", host->root);
	assert_contains(diagnosis(host), "code yes from /proc/kcore");
}

TEST(paranoid_levels)
{
	const struct host *host = fake_host(FAKE_SKYLAKE);
	fake_set_paranoid(2);
	const char *said = diagnosis(host);
	assert_contains(said, "Only user code is sampled");
	assert_contains(said, "'sudo sysctl kernel.perf_event_paranoid=1'");
	assert_contains(said, "'sudo sysctl kernel.perf_event_paranoid=0'");
	assert_lacks(said, "FAILED");
	fake_set_paranoid(3);
	fake_file("/proc/self/status", "CapEff:\t0000004000000000"); /* CAP_PERFMON is not enough */
	assert_contains(
		diagnosis(host),
		"FAILED: nothing can be sampled here: kernel.perf_event_paranoid is 3, which "
		"forbids all sampling; use sudo, or run 'sudo sysctl "
		"kernel.perf_event_paranoid=2'");
	fake_file("/.dockerenv", "");
	assert_contains(diagnosis(host), "kernel.perf_event_paranoid=2' on the host");
	assert_contains(diagnosis(host), "start the container with --cap-add SYS_ADMIN");
	fake_file("/proc/self/status", "CapEff:\t0\nCapBnd:\t000001ffffffffff");
	assert_lacks(diagnosis(host), "--cap-add");
}

TEST(containers_and_sandboxes)
{
	const struct host *host = fake_host(FAKE_GUEST);
	fake_kernel.refuse = refuse_all;
	refusal = EACCES;
	assert_contains(diagnosis(host), "FAILED: nothing can be sampled here: a security module");
	refusal = ENOSYS;
	assert_contains(diagnosis(host), "gVisor");
	refusal = EPERM;
	fake_file("/proc/self/status", "Seccomp:\t2\nSeccomp_filters:\t1");
	assert_contains(diagnosis(host), "seccomp filter of this container");
	assert_contains(diagnosis(host), "--cap-add");
}

TEST(no_watchpoints)
{
	const struct host *host = fake_host(FAKE_GUEST);
	fake_kernel.refuse = refuse_watchpoints;
	assert_contains(diagnosis(host), "watchpoints no every hardware watchpoint is in use");
	assert_lacks(diagnosis(host), "FAILED");
}

SUITE(CASE(working_hardware), CASE(a_virtual_machine), CASE(a_cpu_that_never_reports_hitm),
      CASE(a_missing_driver), CASE(what_can_be_read_of_the_kernel), CASE(paranoid_levels),
      CASE(containers_and_sandboxes), CASE(no_watchpoints))
