#include "collect/record/output/topology.h"

#include <numa.h>
#include <numaif.h>

#include "c2cdb/text.h"

#define NODE_FOLDER "/sys/devices/system/node"

static void nodes_ask_library(struct perf_header *machine)
{
	struct bitmask *cpus = numa_allocate_cpumask();
	for (int node = 0; node <= numa_max_node(); node++) {
		if (!numa_bitmask_isbitset(numa_nodes_ptr, (unsigned)node) ||
		    numa_node_to_cpus(node, cpus))
			continue;
		long long bytes = numa_node_size64(node, NULL);
		vector_push(&machine->nodes,
		            (struct perf_node){(uint32_t)node, (uint64_t)MAXIMUM(bytes, 0) / 1024});
		for (unsigned cpu = 0; cpu < machine->cpus.count; cpu++)
			if (numa_bitmask_isbitset(cpus, cpu))
				machine->cpus.items[cpu].node = node;
	}
	numa_free_cpumask(cpus);
}

static void nodes_read_sysfs(const struct host *host, struct perf_header *machine)
{
	AUTO_FREE char *online = host_read(host, NODE_FOLDER "/online");
	AUTO_VECTOR cpu_list nodes = {0};
	cpu_list_parse(online, &nodes);
	vector_for_each(node, &nodes) {
		AUTO_FREE char *sizes = host_read(host, NODE_FOLDER "/node%d/meminfo", *node);
		const char *total = sizes ? strstr(sizes, "MemTotal:") : NULL;
		vector_push(&machine->nodes,
		            {(uint32_t)*node,
		             total ? strtoull(total + strlen("MemTotal:"), NULL, 10) : 0});
		AUTO_FREE char *list = host_read(host, NODE_FOLDER "/node%d/cpulist", *node);
		AUTO_VECTOR cpu_list cpus = {0};
		cpu_list_parse(list, &cpus);
		vector_for_each(cpu, &cpus)
			if ((size_t)*cpu < machine->cpus.count)
				machine->cpus.items[*cpu].node = *node;
	}
}

static int range_compare(const void *left, const void *right)
{
	return COMPARE(((const struct perf_memory_range *)left)->start,
	               ((const struct perf_memory_range *)right)->start);
}

/* Which node each block of physical memory is on, which libnuma does not say. */
static void memory_describe(const struct host *host, struct perf_header *machine)
{
	AUTO_FREE char *size_text = host_read(host, "/sys/devices/system/memory/block_size_bytes");
	uint64_t size = size_text ? strtoull(size_text, NULL, 16) : 0;
	vector_for_each(node, &machine->nodes) {
		AUTO_STRINGS string_list names = host_list(host, NODE_FOLDER "/node%u", node->id);
		vector_for_each(name, &names) {
			char *end = NULL;
			if (!size || !text_starts_with(*name, "memory"))
				continue;
			uint64_t start = size * strtoull(*name + strlen("memory"), &end, 10);
			if (!*end)
				vector_push(
					&machine->memory,
					(struct perf_memory_range){start, start + size, node->id});
		}
	}
	vector_sort(&machine->memory, range_compare);
}

void topology_describe(const struct host *host, struct perf_header *machine)
{
	/* libnuma is undefined where this call is refused, as it is in Docker. */
	if (!get_mempolicy(NULL, NULL, 0, NULL, 0) && numa_available() >= 0)
		nodes_ask_library(machine);
	else
		nodes_read_sysfs(host, machine);
	memory_describe(host, machine);
}
