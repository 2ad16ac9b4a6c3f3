/* The feature sections that describe CPUs, nodes, memory and caches. */
#include "collect/perfdata/preamble.h"

enum {
	SMALLEST_LINE_BYTES = 16
};

static struct error *cpus_extend(struct perf_header *header, uint64_t count)
{
	TRY(limit_check(count, CPU_LIMIT, "CPUs"));
	while (header->cpus.count < count)
		vector_push(&header->cpus, {-1, -1, -1});
	return NULL;
}

struct error *cpu_count_read(struct preamble *preamble, struct cursor *section)
{
	uint32_t count = cursor_u32(section);
	TRY(cpus_extend(&preamble->header, count));
	preamble->cpu_count = count;
	return NULL;
}

/* Reads a list such as "0-3,8", and sets the member at FIELD of each of those CPUs to VALUE. */
static struct error *cpu_list_assign(struct perf_header *header, struct cursor *section,
                                     size_t field, uint32_t value)
{
	const char *list = feature_string(section);
	for (uint64_t cpu = 0; *list >= '0' && *list <= '9';) {
		char *end = NULL;
		uint64_t first = strtoull(list, &end, 10);
		uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
		TRY(cpus_extend(header, MINIMUM(last, UINT32_MAX) + 1));
		for (cpu = MAXIMUM(cpu, first); cpu <= last; cpu++)
			*(int32_t *)((char *)&header->cpus.items[cpu] + field) = (int32_t)value;
		list = end + (*end == ',');
	}
	return NULL;
}

static struct error *cpu_groups_read(struct perf_header *header, struct cursor *section,
                                     size_t field)
{
	uint32_t count = cursor_u32(section);
	TRY(limit_check(count, CPU_LIMIT, "groups of CPUs"));
	for (uint32_t index = 0; index < count && !section->overrun; index++)
		TRY(cpu_list_assign(header, section, field, index));
	return NULL;
}

struct error *cpu_topology_read(struct preamble *preamble, struct cursor *section)
{
	struct perf_header *header = &preamble->header;
	TRY(cpu_groups_read(header, section, offsetof(struct perf_cpu, socket)));
	TRY(cpu_groups_read(header, section, offsetof(struct perf_cpu, core)));
	/* Old files end here, and the lists' positions stand in for the ids. */
	if (section->left < 2 * sizeof(uint32_t) * preamble->cpu_count)
		return NULL;
	for (uint32_t cpu = 0; cpu < preamble->cpu_count; cpu++) {
		header->cpus.items[cpu].core = cursor_i32(section);
		header->cpus.items[cpu].socket = cursor_i32(section);
	}
	return NULL;
}

static struct error *node_id_check(uint64_t id)
{
	return limit_check(id, NODE_LIMIT - 1, "as the id of a NUMA node");
}

static bool header_has_node(const struct perf_header *header, uint32_t id)
{
	vector_for_each(node, &header->nodes)
		if (node->id == id)
			return true;
	return false;
}

struct error *numa_topology_read(struct preamble *preamble, struct cursor *section)
{
	struct perf_header *header = &preamble->header;
	uint32_t count = cursor_u32(section);
	TRY(limit_check(count, NODE_LIMIT, "NUMA nodes"));
	for (; count && !section->overrun; count--) {
		struct perf_node node = {.id = cursor_u32(section)};
		node.memory_kib = cursor_u64(section);
		cursor_u64(section);
		TRY(node_id_check(node.id));
		TRY(cpu_list_assign(header, section, offsetof(struct perf_cpu, node), node.id));
		if (!section->overrun && !header_has_node(header, node.id))
			vector_push(&header->nodes, node);
	}
	return NULL;
}

static void memory_add_block(struct perf_header *header, uint64_t start, uint64_t size,
                             uint32_t node)
{
	struct perf_memory_range *last =
		header->memory.count ? &header->memory.items[header->memory.count - 1] : NULL;
	if (last && last->node == node && last->end == start)
		last->end += size;
	else
		vector_push(&header->memory, {start, start + size, node});
}

static struct error *node_blocks_read(struct perf_header *header, struct cursor *section,
                                      uint64_t block_size)
{
	uint64_t node = cursor_u64(section);
	cursor_u64(section);
	uint64_t blocks = cursor_u64(section);
	TRY(node_id_check(node));
	if (blocks >= UINT64_MAX / block_size)
		cursor_fail(section);
	for (uint64_t first = 0; first < blocks && !section->overrun; first += 64) {
		for (uint64_t word = cursor_u64(section); word; word &= word - 1) {
			uint64_t block = first + (uint64_t)__builtin_ctzll(word);
			if (block < blocks)
				memory_add_block(header, block * block_size, block_size,
				                 (uint32_t)node);
		}
		TRY(limit_check(header->memory.count, MEMORY_RANGE_LIMIT, "ranges of memory"));
	}
	return NULL;
}

static int range_compare(const void *first, const void *second)
{
	const struct perf_memory_range *left = first, *right = second;
	return left->start != right->start ? COMPARE(left->start, right->start)
	                                   : COMPARE(left->node, right->node);
}

struct error *memory_topology_read(struct preamble *preamble, struct cursor *section)
{
	uint64_t version = cursor_u64(section), block_size = cursor_u64(section);
	if (version != 1 || !block_size)
		return NULL;
	uint64_t count = cursor_u64(section);
	TRY(limit_check(count, NODE_LIMIT, "NUMA nodes"));
	for (; count && !section->overrun; count--)
		TRY(node_blocks_read(&preamble->header, section, block_size));
	vector_sort(&preamble->header.memory, range_compare);
	return NULL;
}

/* Virtual machines report sizes such as 0; those are left unknown. */
static void line_size_set(struct perf_header *header, uint32_t size)
{
	if (size >= SMALLEST_LINE_BYTES && size <= PAGE_BYTES && !(size & (size - 1)))
		header->line_size = size;
}

struct error *caches_read(struct preamble *preamble, struct cursor *section)
{
	if (cursor_u32(section) != 1)
		return NULL;
	for (uint32_t count = cursor_u32(section);
	     count && !section->overrun && !preamble->header.line_size; count--) {
		uint32_t level = cursor_u32(section), line_size = cursor_u32(section);
		cursor_take(section, 2 * sizeof(uint32_t));
		const char *type = feature_string(section);
		feature_string(section);
		feature_string(section);
		if (level == 1 && strcmp(type, "Instruction") != 0)
			line_size_set(&preamble->header, line_size);
	}
	return NULL;
}

struct error *line_size_read(struct preamble *preamble, struct cursor *section)
{
	line_size_set(&preamble->header, cursor_u32(section));
	return NULL;
}
