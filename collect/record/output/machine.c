#include "collect/record/output/machine.h"

#include <sys/utsname.h>

#include "collect/binary/elf_file.h"
#include "collect/host/pmu_sysfs.h"
#include "collect/record/output/topology.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* As perf writes it: "vendor,family,model,stepping" on x86, the MIDR on Arm. */
static char *cpu_id_make(const struct host *host, const char *cpus)
{
	static const char *const keys[] = {"vendor_id", "cpu family", "model", "stepping"};
	AUTO_FREE char *id = NULL;
	for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
		AUTO_FREE char *value = text_field(cpus, keys[i]);
		if (!value)
			return host_read(host, CPU_FOLDER "/cpu0/regs/identification/midr_el1");
		string_append(&id, "%s%s", i ? "," : "", value);
	}
	return TAKE(id);
}

static void names_describe(const struct host *host, struct perf_header *machine)
{
	struct utsname names;
	uname(&names);
	machine->hostname = string_copy(names.nodename);
	machine->os_release = string_copy(names.release);
	machine->architecture = string_copy(names.machine);
	machine->perf_version = string_copy("c2cdb " C2CDB_VERSION);
	AUTO_FREE char *cpus = host_read(host, "/proc/cpuinfo");
	machine->cpu_description = text_field(cpus, "model name") ?: text_field(cpus, "cpu");
	machine->cpu_id = cpu_id_make(host, cpus);
}

static void cpus_describe(const struct host *host, struct perf_header *machine)
{
	AUTO_FREE char *text = host_read(host, CPU_FOLDER "/present");
	AUTO_VECTOR cpu_list present = {0};
	if (!cpu_list_parse(text, &present))
		return;
	for (int cpu = 0; cpu <= present.items[present.count - 1]; cpu++) {
		int64_t core = host_number(host, -1, CPU_FOLDER "/cpu%d/topology/core_id", cpu);
		int64_t socket = host_number(host, -1,
		                             CPU_FOLDER "/cpu%d/topology/physical_package_id", cpu);
		vector_push(&machine->cpus, (struct perf_cpu){-1, (int32_t)core, (int32_t)socket});
	}
	machine->line_size =
		(uint32_t)host_number(host, 0, CPU_FOLDER "/cpu0/cache/index0/coherency_line_size");
}

void machine_describe(const struct host *host, struct perf_header *machine)
{
	names_describe(host, machine);
	cpus_describe(host, machine);
	topology_describe(host, machine);
	AUTO_STRINGS string_list pmus = host_list(host, PMU_FOLDER);
	vector_for_each(pmu, &pmus) {
		int64_t type = host_number(host, -1, PMU_FOLDER "/%s/type", *pmu);
		if (type >= 0)
			vector_push(&machine->pmus, (struct perf_pmu){(uint32_t)type, TAKE(*pmu)});
	}
}

struct build_id machine_file_build_id(const struct host *host, int32_t pid,
                                      const struct perf_mapping *mapping)
{
	AUTO_FREE char *path = mapped_file_find(host->root, pid, mapping);
	CLEANUP(elf_end_at_exit) Elf *elf = path ? elf_file_open(path) : NULL;
	return elf ? elf_build_id(elf) : (struct build_id){0};
}
