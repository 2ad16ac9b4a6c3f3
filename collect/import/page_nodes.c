#include "collect/import/page_nodes.h"

static int home_compare(const void *first, const void *second)
{
	const struct page_home *a = first, *b = second;
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->address, b->address);
}

static int range_compare(const void *key, const void *item)
{
	const struct perf_memory_range *range = item;
	uint64_t address = *(const uint64_t *)key;
	return address < range->start ? -1 : address >= range->end;
}

static uint16_t node_checked(uint32_t node)
{
	return node < NODE_LIMIT ? (uint16_t)node : NODE_UNKNOWN;
}

struct page_nodes page_nodes_prepare(const struct perf_header *header, struct side_file *side)
{
	vector_sort(&side->page_nodes, home_compare);
	return (struct page_nodes){
		header, side,
		header->nodes.count == 1 ? node_checked(header->nodes.items[0].id) : NODE_UNKNOWN};
}

uint16_t page_nodes_find(const struct page_nodes *page_nodes, int32_t pid,
                         const struct spooled_sample *sample)
{
	if (!sample->address)
		return NODE_UNKNOWN;
	if (page_nodes->only_node != NODE_UNKNOWN)
		return page_nodes->only_node;
	if (sample->physical_address && page_nodes->header->memory.count) {
		const struct perf_memory_range *range =
			bsearch(&sample->physical_address, page_nodes->header->memory.items,
		                page_nodes->header->memory.count, sizeof(*range), range_compare);
		if (range)
			return node_checked(range->node);
	}
	if (!page_nodes->side->page_nodes.count)
		return NODE_UNKNOWN;
	struct page_home key = {.pid = pid,
	                        .address = sample->address & ~(uint64_t)(PAGE_BYTES - 1)};
	const struct page_home *home =
		bsearch(&key, page_nodes->side->page_nodes.items,
	                page_nodes->side->page_nodes.count, sizeof(key), home_compare);
	return home ? node_checked(home->node) : NODE_UNKNOWN;
}
