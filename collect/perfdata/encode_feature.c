/* The feature sections that describe the recorded machine. */
#include "collect/perfdata/encode.h"

void sink_string(struct sink *sink, const char *text)
{
	sink_u32(sink, (uint32_t)(strlen(text) / STRING_ALIGNMENT + 1) * STRING_ALIGNMENT);
	sink_text(sink, text, STRING_ALIGNMENT);
}

static void sink_strings(struct sink *sink, const string_list *strings)
{
	sink_u32(sink, (uint32_t)strings->count);
	vector_for_each(text, strings)
		sink_string(sink, *text);
}

static void sink_build_ids(struct sink *sink, const struct perf_header *header)
{
	vector_for_each(binary, &header->binaries) {
		uint16_t mode = binary->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
		size_t start = sink_record_begin(sink, 0, mode | BUILD_ID_HAS_SIZE);
		sink_u32(sink, UINT32_MAX); /* the host, as opposed to a guest's pid */
		sink_bytes(sink, binary->build_id.bytes, BUILD_ID_BYTES);
		sink_bytes(sink, (uint8_t[4]){binary->build_id.size}, 4);
		sink_text(sink, binary->path, STRING_ALIGNMENT);
		sink_record_end(sink, start);
	}
}

typedef bool cpu_relation(const struct perf_cpu *first, const struct perf_cpu *second);

static bool cpus_share_node(const struct perf_cpu *first, const struct perf_cpu *second)
{
	return first->node == second->node;
}

static bool cpus_share_socket(const struct perf_cpu *first, const struct perf_cpu *second)
{
	return first->socket == second->socket;
}

static bool cpus_share_core(const struct perf_cpu *first, const struct perf_cpu *second)
{
	return first->socket == second->socket && first->core == second->core;
}

/* The CPUs related to MODEL, such as "0-3,8". */
static char *cpu_list_of(const struct perf_header *header, const struct perf_cpu *model,
                         cpu_relation *related)
{
	char *list = string_copy("");
	for (size_t cpu = 0; cpu < header->cpus.count; cpu++) {
		if (!related(model, &header->cpus.items[cpu]))
			continue;
		string_append(&list, "%s%zu", *list ? "," : "", cpu);
		size_t first = cpu;
		while (cpu + 1 < header->cpus.count && related(model, &header->cpus.items[cpu + 1]))
			cpu++;
		if (cpu > first)
			string_append(&list, "-%zu", cpu);
	}
	return list;
}

char *node_cpu_list(const struct perf_header *header, uint32_t node)
{
	return cpu_list_of(header, &(struct perf_cpu){.node = (int32_t)node}, cpus_share_node);
}

static void sink_cpu_groups(struct sink *sink, const struct perf_header *header,
                            cpu_relation *related)
{
	CLEANUP(string_list_free) string_list lists = {0};
	vector_for_each(cpu, &header->cpus) {
		const struct perf_cpu *first = header->cpus.items;
		while (!related(first, cpu))
			first++;
		if (first == cpu)
			vector_push(&lists, cpu_list_of(header, cpu, related));
	}
	sink_strings(sink, &lists);
}

static void sink_cpu_topology(struct sink *sink, const struct perf_header *header)
{
	sink_cpu_groups(sink, header, cpus_share_socket);
	sink_cpu_groups(sink, header, cpus_share_core);
	vector_for_each(cpu, &header->cpus) {
		sink_u32(sink, (uint32_t)cpu->core);
		sink_u32(sink, (uint32_t)cpu->socket);
	}
	/* One die a socket. Without this part perf would take a record's padding for its start. */
	sink_cpu_groups(sink, header, cpus_share_socket);
	sink_zeroes(sink, header->cpus.count * sizeof(uint32_t));
}

static void sink_numa_topology(struct sink *sink, const struct perf_header *header)
{
	sink_u32(sink, (uint32_t)header->nodes.count);
	vector_for_each(node, &header->nodes) {
		AUTO_FREE char *cpus = node_cpu_list(header, node->id);
		sink_u32(sink, node->id);
		sink_u64(sink, node->memory_kib);
		sink_u64(sink, 0);
		sink_string(sink, cpus);
	}
}

static void sink_node_blocks(struct sink *sink, const struct perf_header *header, uint32_t node,
                             uint64_t block_size)
{
	uint64_t blocks = header->memory.items[header->memory.count - 1].end / block_size;
	AUTO_FREE uint64_t *words = memory_zeroed(blocks / 64 + 1, sizeof(*words));
	vector_for_each(range, &header->memory)
		for (uint64_t block = range->start / block_size;
		     range->node == node && block < range->end / block_size; block++)
			words[block / 64] |= UINT64_C(1) << block % 64;
	sink_u64(sink, node);
	sink_u64(sink, blocks);
	sink_u64(sink, blocks);
	for (uint64_t word = 0; word * 64 < blocks; word++)
		sink_u64(sink, words[word]);
}

static void sink_memory_topology(struct sink *sink, const struct perf_header *header)
{
	uint64_t boundaries = UINT64_C(1) << 40;
	vector_for_each(range, &header->memory)
		boundaries |= range->start | range->end;
	uint64_t block_size = boundaries & -boundaries;
	sink_u64(sink, 1);
	sink_u64(sink, block_size);
	sink_u64(sink, header->nodes.count);
	vector_for_each(node, &header->nodes)
		sink_node_blocks(sink, header, node->id, block_size);
}

static void sink_pmus(struct sink *sink, const struct perf_header *header)
{
	sink_u32(sink, (uint32_t)header->pmus.count);
	vector_for_each(pmu, &header->pmus) {
		sink_u32(sink, pmu->type);
		sink_string(sink, pmu->name);
	}
}

/* One first-level cache, of which only the line size is known. */
static void sink_cache(struct sink *sink, uint32_t line_size)
{
	const uint32_t words[] = {1, 1, 1, line_size, 0, 0};
	for (size_t index = 0; index < ARRAY_COUNT(words); index++)
		sink_u32(sink, words[index]);
	sink_string(sink, "Data");
	sink_string(sink, "");
	sink_string(sink, "0");
}

static void sink_machine_feature(struct sink *sink, const struct perf_header *header,
                                 enum feature feature)
{
	if (feature == FEATURE_CPU_COUNT && header->cpus.count) {
		sink_u32(sink, (uint32_t)header->cpus.count);
		sink_u32(sink, (uint32_t)header->cpus.count);
	} else if (feature == FEATURE_CPU_TOPOLOGY && header->cpus.count) {
		sink_cpu_topology(sink, header);
	} else if (feature == FEATURE_NUMA_TOPOLOGY && header->nodes.count) {
		sink_numa_topology(sink, header);
	} else if (feature == FEATURE_MEMORY_TOPOLOGY && header->memory.count) {
		sink_memory_topology(sink, header);
	} else if (feature == FEATURE_PMU_MAPPINGS && header->pmus.count) {
		sink_pmus(sink, header);
	} else if (feature == FEATURE_CACHE && header->line_size) {
		sink_cache(sink, header->line_size);
	}
}

void sink_feature(struct sink *sink, const struct perf_header *header, enum feature feature)
{
	const char *const strings[FEATURE_KNOWN_LIMIT] = {
		[FEATURE_HOSTNAME] = header->hostname,
		[FEATURE_OS_RELEASE] = header->os_release,
		[FEATURE_VERSION] = header->perf_version,
		[FEATURE_ARCHITECTURE] = header->architecture,
		[FEATURE_CPU_DESCRIPTION] = header->cpu_description,
		[FEATURE_CPU_ID] = header->cpu_id,
	};
	if (strings[feature])
		sink_string(sink, strings[feature]);
	else if (feature == FEATURE_BUILD_ID)
		sink_build_ids(sink, header);
	else if (feature == FEATURE_COMMAND_LINE && header->command_line.count)
		sink_strings(sink, &header->command_line);
	else
		sink_machine_feature(sink, header, feature);
}
