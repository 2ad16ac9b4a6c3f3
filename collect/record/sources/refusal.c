#include "collect/record/sources/refusal.h"

#include "c2cdb/text.h"
#include "collect/host/pmu_sysfs.h"

#define CONTAINER_REMEDY "start the container with --cap-add SYS_ADMIN"

enum {
	CAPABILITY_SYS_ADMIN = 21,
	CAPABILITY_PERFMON = 38
};

int host_paranoid_level(const struct host *host)
{
	return (int)host_number(host, PERMISSION_USER, "/proc/sys/kernel/perf_event_paranoid");
}

static uint64_t own_status_number(const struct host *host, const char *key)
{
	AUTO_FREE char *status = host_read(host, "/proc/self/status");
	AUTO_FREE char *value = text_field(status, key);
	return value ? strtoull(value, NULL, 16) : 0;
}

bool host_is_virtual(const struct host *host)
{
	AUTO_FREE char *cpus = host_read(host, "/proc/cpuinfo");
	AUTO_FREE char *flags = text_field(cpus, "flags");
	return (flags && strstr(flags, " hypervisor")) || host_has(host, "/sys/hypervisor/type");
}

bool host_is_container(const struct host *host)
{
	return host_has(host, "/.dockerenv") || host_has(host, "/run/.containerenv") ||
	       host_has(host, "/run/systemd/container") ||
	       host_has(host, "/run/secrets/kubernetes.io");
}

static enum permission permission_needed(const struct perf_event_attr *attr,
                                         struct event_place place)
{
	if (place.task < 0 || place.cgroup)
		return PERMISSION_CPUS;
	return attr->exclude_kernel ? PERMISSION_USER : PERMISSION_KERNEL;
}

struct error *paranoid_level_check(const struct host *host, enum permission needed)
{
	static const char *const needs[] = {
		[PERMISSION_CPUS] = "sampling whole CPUs",
		[PERMISSION_KERNEL] = "sampling in the kernel",
		[PERMISSION_USER] = "all sampling",
	};
	int level = host_paranoid_level(host);
	uint64_t capabilities = own_status_number(host, "CapEff");
	/* Debian's and Ubuntu's levels above 2 do not honour CAP_PERFMON. */
	if (level <= (int)needed || capabilities >> CAPABILITY_SYS_ADMIN & 1 ||
	    (capabilities >> CAPABILITY_PERFMON & 1 && level <= PERMISSION_USER))
		return NULL;
	bool contained = host_is_container(host);
	bool root_is_enough =
		!contained || own_status_number(host, "CapBnd") >> CAPABILITY_SYS_ADMIN & 1;
	return error_new("kernel.perf_event_paranoid is %d, which forbids %s; %s, or run "
	                 "'sudo sysctl kernel.perf_event_paranoid=%d'%s",
	                 level, needs[needed], root_is_enough ? "use sudo" : CONTAINER_REMEDY,
	                 needed, contained ? " on the host" : "");
}

static struct error *permission_explain(const struct host *host, const struct perf_event_attr *attr,
                                        struct event_place place, int cause)
{
	if (cause == EPERM && own_status_number(host, "Seccomp"))
		return error_new("the seccomp filter of this container or sandbox blocks "
		                 "perf_event_open; " CONTAINER_REMEDY
		                 ", or allow the call in its profile");
	TRY(paranoid_level_check(host, permission_needed(attr, place)));
	if (place.task > 0 && !place.cgroup)
		return error_new("it belongs to another user, or has changed its user; use sudo");
	if (host_is_container(host))
		return error_new("this container may not sample; " CONTAINER_REMEDY);
	return error_new("a security module such as SELinux or AppArmor denies perf_event_open; "
	                 "allow it in the policy");
}

/* The event leaves out the kernel because the user said so, or because it was refused with it. */
static struct error *unfiltered_ibs_explain(const struct host *host)
{
	return error_wrap(
		paranoid_level_check(host, PERMISSION_KERNEL)
			?: error_new("leave out -u and -k, or, if a security module denies "
	                             "sampling in the kernel, allow it in the policy"),
		"this kernel's IBS cannot tell user code from its own");
}

static struct error *invalid_explain(const struct host *host, const struct perf_event_attr *attr,
                                     struct event_place place)
{
	if (attr->type != host_number(host, -1, PMU_FOLDER "/ibs_op/type"))
		return error_new("the kernel or the PMU does not accept its settings");
	if ((attr->exclude_kernel || attr->exclude_user) && !attr->config2)
		return unfiltered_ibs_explain(host);
	if (permission_needed(attr, place) != PERMISSION_CPUS)
		return error_new("before Linux 6.2, IBS samples only whole CPUs; use sudo and -a");
	return error_new("IBS does not accept its settings");
}

struct error *refusal_explain(const struct host *host, const struct perf_event_attr *attr,
                              struct event_place place, int cause)
{
	switch (cause) {
	case EACCES:
	case EPERM:
		return permission_explain(host, attr, place, cause);
	case EINVAL:
		return invalid_explain(host, attr, place);
	case ENOSYS:
		return error_new(
			"this kernel, or a sandbox such as gVisor, has no perf_event_open; "
			"use a kernel with CONFIG_PERF_EVENTS");
	case ENOENT:
	case ENODEV:
		if (place.cgroup)
			return error_new(
				"it has no perf_event controller; where that is mounted as "
				"version 1, name a cgroup under /sys/fs/cgroup/perf_event");
		return error_new("no PMU of this %smachine has the event",
		                 host_is_virtual(host) ? "virtual " : "");
	case EOPNOTSUPP:
		return error_new("the PMU cannot take such samples");
	case ENXIO:
		return error_new(
			"the hypervisor does not pass on the register that the event needs, "
			"such as the load latency threshold; use a bare-metal instance, or "
			"--source timer");
	case E2BIG:
		return error_new("this kernel is too old for the event; use Linux 4.3 or later");
	case EBUSY:
		return error_new("another profiler holds the PMU; stop it first");
	case ENOSPC:
		return error_new("every hardware watchpoint is in use; watch fewer addresses, or "
		                 "detach the debugger");
	case ENODATA:
		return error_new(
			"this CPU needs the mem-loads-aux event, which the kernel does not "
			"list; use a newer kernel");
	case EMFILE:
	case ENFILE:
		return error_new("out of file descriptors; raise the limit with 'ulimit -n'");
	default:
		return error_new("perf_event_open: %s", strerror(cause));
	}
}
