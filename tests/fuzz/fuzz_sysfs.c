/* What the recorder reads of PMUs and CPUs, from a folder that stands in for /sys and /proc. */
#include "collect/record/output/machine.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/sysfs_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	for (size_t index = 0, used = 0; index < ARRAY_COUNT(sysfs_files); index++) {
		size_t length = strnlen((const char *)bytes + used, size - used);
		free(scratch_write(sysfs_files[index].path, bytes + used, length));
		used = MINIMUM(used + length + 1, size);
	}
	const struct host host = {.root = scratch_folder};
	struct perf_event_attr attr = {0};
	error_free(pmu_encode(&host, "cpu", "mem-loads,ldlat=30", &attr));
	pmu_capability(&host, "cpu", "max_precise");

	AUTO_VECTOR cpu_list cpus = {0};
	pmu_cpus(&host, "cpu", &cpus);
	require(!cpus.count || (cpus.items[0] >= 0 && cpus.items[cpus.count - 1] < CPU_LIMIT));

	struct perf_header machine = {0};
	machine_describe(&host, &machine);
	require(machine.cpus.count <= CPU_LIMIT);
	perf_header_free(&machine);
	return 0;
}
