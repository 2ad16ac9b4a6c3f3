#include "collect/isa/flow_graph.h"

void flow_graph_free(struct flow_graph *graph)
{
	vector_free(&graph->instructions);
	free(graph->entries);
	free(graph->predecessors);
}

static int address_compare(const void *wanted, const void *item)
{
	const struct flow_instruction *instruction = item;
	uint64_t address = *(const uint64_t *)wanted;
	if (address < instruction->address)
		return -1;
	return address - instruction->address >= instruction->length;
}

bool flow_graph_find(const struct flow_graph *graph, uint64_t address, size_t *index)
{
	const struct flow_instruction *found =
		bsearch(&address, graph->instructions.items, graph->instructions.count,
	                sizeof(*found), address_compare);
	if (found)
		*index = (size_t)(found - graph->instructions.items);
	return found;
}
