#include "tests/support/fake_host.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "collect/host/pmu_sysfs.h"
#include "tests/support/harness.h"

#define ROOT "fake"

struct fake_kernel fake_kernel;

void fake_file(const char *path, const char *line)
{
	AUTO_FREE char *rooted = string_format(ROOT "%s", path);
	for (char *slash = strchr(rooted, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(rooted, 0700);
		*slash = '/';
	}
	file_write(rooted, text("%s\n", line), strlen(line) + 1);
}

void fake_set_paranoid(int level)
{
	fake_kernel.paranoid = level;
	fake_file("/proc/sys/kernel/perf_event_paranoid", text("%d", level));
}

/* FILES is "name contents name contents ...". */
static void pmu_write(const char *pmu, const char *files)
{
	AUTO_FREE char *copy = string_copy(files);
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, " ");
		fake_file(text(PMU_FOLDER "/%s/%s", pmu, name), strsep(&rest, " "));
	}
}

static void x86_write(const char *vendor, int family, int model, const char *flags)
{
	fake_file("/proc/cpuinfo",
	          text("processor\t: 0\nvendor_id\t: %s\ncpu family\t: %d\nmodel\t\t: %d\n"
	               "model name\t: Fake CPU\nstepping\t: 1\nflags\t\t: fpu%s",
	               vendor, family, model, flags));
}

static void intel_write(const char *pmu, const char *files)
{
	x86_write("GenuineIntel", 6, 85, "");
	pmu_write(pmu, "type 4 caps/max_precise 3 format/event config:0-7 format/umask config:8-15 "
	               "format/cmask config:24-31 format/ldlat config1:0-15 "
	               "events/cpu-cycles event=0x3c events/cache-misses event=0x2e,umask=0x41 "
	               "events/mem-loads event=0xcd,umask=0x1,ldlat=3");
	pmu_write(pmu, files);
}

static void amd_write(int family, int model, const char *ibs_files)
{
	x86_write("AuthenticAMD", family, model, "");
	pmu_write("cpu", "type 4 caps/max_precise 0 format/event config:0-7,32-35");
	pmu_write("ibs_op", text("type %d format/cnt_ctl config:19%s", FAKE_IBS_TYPE, ibs_files));
}

static void machine_write(enum fake_machine machine)
{
	const char *golden_cove =
		"events/mem-stores event=0xcd,umask=0x2 events/mem-loads-aux event=0x03,umask=0x82";
	const char *zen4 = " format/l3missonly config:16 caps/zen4_ibs_extensions 1";
	switch (machine) {
	case FAKE_GUEST:
		x86_write("GenuineIntel", 6, 85, " hypervisor");
		break;
	case FAKE_NEHALEM:
		intel_write("cpu",
		            "caps/max_precise 2 events/mem-loads event=0x0b,umask=0x10,ldlat=3");
		break;
	case FAKE_SKYLAKE:
		intel_write("cpu", "events/mem-stores event=0xd0,umask=0x82");
		break;
	case FAKE_SAPPHIRE_RAPIDS:
		intel_write("cpu", golden_cove);
		break;
	case FAKE_ALDER_LAKE:
		intel_write("cpu_core", text("cpus 0-1 %s", golden_cove));
		intel_write("cpu_atom",
		            text("type %d cpus 2-3 events/mem-stores event=0xd0,umask=0x6 "
		                 "events/mem-loads event=0xd0,umask=0x5,ldlat=3",
		                 FAKE_ATOM_TYPE));
		break;
	case FAKE_ZEN3:
		amd_write(0x19, 0x01, "");
		break;
	case FAKE_ZEN4:
		amd_write(0x19, 0x11, zen4);
		break;
	case FAKE_ZEN5:
		amd_write(0x1a, 0x02,
		          text("%s format/swfilt config2:0 format/ldlat config1:0-11 caps/ldlat 1",
		               zen4));
		break;
	case FAKE_NEOVERSE:
		fake_file("/proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41");
		fake_file("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1",
		          "0x00000000413fd0c1");
		pmu_write(
			"arm_spe_0",
			text("type %d cpumask 0-3 caps/min_interval 1024 format/ts_enable config:0 "
		             "format/pa_enable config:1 format/jitter config:16 format/load_filter "
		             "config:33 "
		             "format/store_filter config:34 format/min_latency config2:0-11",
		             FAKE_SPE_TYPE));
		break;
	case FAKE_POWER10:
		fake_file("/proc/cpuinfo", "processor\t: 0\ncpu\t\t: POWER10 (architected)");
		pmu_write("cpu",
		          "type 4 format/event config:0-59 events/mem-loads event=0x35340401e0 "
		          "events/mem-stores event=0x353c0401e0");
		break;
	}
}

static int permission_refusal(const struct perf_event_attr *attr, struct event_place place)
{
	bool physical = attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
	                (attr->type == FAKE_SPE_TYPE && attr->config & 2);
	bool kernel_chain =
		attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel;
	int level = fake_kernel.paranoid;
	if (level > 2 || (level > 1 && (physical || kernel_chain || !attr->exclude_kernel)))
		return EACCES;
	return level > 0 && (place.task < 0 || place.cgroup) ? EACCES : 0;
}

uint32_t fake_counters_allowed(const struct perf_event_attr *attr)
{
	if (fake_kernel.machine != FAKE_SAPPHIRE_RAPIDS && fake_kernel.machine != FAKE_ALDER_LAKE)
		return 0xf;
	uint32_t counters = 0xf;
	switch (attr->config) {
	case 0x1cd:
		counters = 0xfe;
		break;
	case 0x2cd:
		counters = 0x1;
		break;
	case 0x5d0:
		counters = 0x3;
		break;
	case 0x6d0:
		counters = 0x3f;
		break;
	default:
		break;
	}
	return attr->precise_ip == 3 ? counters & 1 : counters;
}

static int pmu_refusal(const struct perf_event_attr *attr, struct event_place place,
                       const struct fake_event *leader)
{
	enum fake_machine machine = fake_kernel.machine;
	if (attr->type == FAKE_IBS_TYPE)
		return (attr->exclude_kernel || attr->exclude_user) && !attr->config2 ? EINVAL : 0;
	if (attr->type == FAKE_SPE_TYPE)
		return attr->freq ? EINVAL : 0;
	if (attr->type != PERF_TYPE_RAW && attr->type != FAKE_ATOM_TYPE)
		return 0;
	if (machine == FAKE_GUEST ||
	    (machine == FAKE_ALDER_LAKE && (place.cpu >= 2) != (attr->type == FAKE_ATOM_TYPE)))
		return ENOENT;
	if (!fake_counters_allowed(attr))
		return EINVAL;
	if (attr->config != 0x1cd ||
	    (machine != FAKE_SAPPHIRE_RAPIDS && machine != FAKE_ALDER_LAKE))
		return 0;
	return leader && leader->attr.config == 0x8203 ? 0 : ENODATA;
}

/* An event is a file whose size is its id, so that a copy of its descriptor finds it too. */
static struct fake_event *event_find(int descriptor)
{
	struct stat status;
	return fstat(descriptor, &status) ? NULL : &fake_kernel.events[status.st_size - 1];
}

static int event_open(const struct perf_event_attr *attr, struct event_place place, int leader)
{
	errno = permission_refusal(attr, place) ?: pmu_refusal(attr, place, event_find(leader));
	if (!errno && fake_kernel.refuse)
		errno = fake_kernel.refuse(attr, place);
	int descriptor = errno ? -1 : memfd_create("event", MFD_CLOEXEC);
	if (descriptor < 0)
		return -1;
	assert_true(fake_kernel.event_count < FAKE_EVENT_LIMIT);
	fake_kernel.events[fake_kernel.event_count] =
		(struct fake_event){.attr = *attr,
	                            .place = place,
	                            .leader = event_find(leader),
	                            .descriptor = descriptor};
	assert_int_equal(ftruncate(descriptor, (off_t)++fake_kernel.event_count), 0);
	return descriptor;
}

static int event_control(int descriptor, unsigned long request, uintptr_t argument)
{
	struct fake_event *event = event_find(descriptor);
	if (!event)
		return -1;
	union {
		uintptr_t number;
		uint64_t *id;
	} given = {argument};
	if (request == PERF_EVENT_IOC_ID)
		*given.id = (uint64_t)(event - fake_kernel.events) + 1;
	else if (request == PERF_EVENT_IOC_SET_OUTPUT)
		event->output = event_find((int)argument);
	else if (request == PERF_EVENT_IOC_REFRESH)
		event->hits_left = argument;
	else
		event->enabled = request == PERF_EVENT_IOC_ENABLE;
	return 0;
}

static void *event_map(int descriptor, size_t size, size_t offset)
{
	errno = EPERM;
	if (fake_kernel.largest_mapping && size > fake_kernel.largest_mapping)
		return MAP_FAILED;
	uint8_t *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ring *ring = &event_find(descriptor)->ring;
	size_t page = (size_t)getpagesize();
	if (offset) {
		/* The kernel counts an AUX area as a second mapping of the same event. */
		assert_non_null(ring->control);
		ring->aux = memory;
		ring->aux_size = size;
	} else {
		*ring = (struct ring){(void *)memory, memory + page, .data_size = size - page};
	}
	return memory;
}

bool fake_event_is_open(const struct fake_event *event)
{
	struct stat status;
	return !fstat(event->descriptor, &status) && !status.st_nlink &&
	       status.st_size == event - fake_kernel.events + 1;
}

static ssize_t event_read(int descriptor, void *values, size_t size)
{
	const struct fake_event *event = event_find(descriptor);
	if (!event)
		return -1;
	memset(values, 0, size);
	uint64_t words[3] = {event->count};
	bool timed = event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING;
	words[1] = timed ? event->running_ns : 0;
	words[1 + timed] = event->lost;
	memcpy(values, words, MINIMUM(size, sizeof(words)));
	return (ssize_t)size;
}

static uint64_t now_ns(void)
{
	return fake_kernel.now_ns += FAKE_CLOCK_READ_NS;
}

static uint64_t own_cpu_ns(void)
{
	return 0;
}

static void time_pass(struct pollfd *descriptors __attribute__((unused)),
                      size_t count __attribute__((unused)), uint64_t timeout_ns)
{
	if (fake_kernel.run)
		fake_kernel.run(timeout_ns);
	fake_kernel.now_ns += timeout_ns;
}

static bool memory_copy(int32_t pid, uint64_t address, void *bytes, size_t size)
{
	(void)pid, (void)address, (void)bytes, (void)size;
	errno = EFAULT;
	return false;
}

static bool memory_read(int32_t pid, uint64_t address, size_t size, uint64_t *value)
{
	errno = ESRCH;
	return fake_kernel.memory_read && fake_kernel.memory_read(pid, address, size, value);
}

/* Its threads have no C library. */
static uint64_t robust_list(int32_t tid)
{
	(void)tid;
	return 0;
}

const struct host *fake_host(enum fake_machine machine)
{
	static const struct host host = {ROOT,        event_open,  event_control, event_map,
	                                 event_read,  now_ns,      own_cpu_ns,    time_pass,
	                                 memory_read, memory_copy, robust_list};
	run_ok("rm -rf " ROOT);
	fake_kernel = (struct fake_kernel){.machine = machine, .now_ns = SECOND_NS};
	fake_set_paranoid(-1);
	fake_file("/sys/devices/system/cpu/online", "0-3");
	fake_file("/sys/devices/system/cpu/present", "0-3");
	fake_file("/proc/self/status", "CapEff:\t0000000000000000\nSeccomp:\t0");
	pmu_write("software", "type 1");
	machine_write(machine);
	return &host;
}

void ring_put(struct ring *ring, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		ring->data[ring->control->data_head++ % ring->data_size] =
			((const uint8_t *)bytes)[i];
}
