/* Which NUMA node a sample's memory is on. */
#pragma once

#include "collect/import/spool.h"
#include "collect/perfdata/reader.h"
#include "collect/perfdata/side_file.h"

struct page_nodes {
	const struct perf_header *header;
	const struct side_file *side;
	uint16_t only_node; /* NODE_UNKNOWN unless the machine has just one */
};

/* Sorts the side file's homes. */
struct page_nodes page_nodes_prepare(const struct perf_header *header, struct side_file *side);

/* By physical address, else by what the recorder asked the kernel; NODE_UNKNOWN if neither tells.
 */
uint16_t page_nodes_find(const struct page_nodes *page_nodes, int32_t pid,
                         const struct spooled_sample *sample);
