#include "collect/access/disassembly.h"

#include "collect/binary/architectures.h"

static struct machine_code code_from(const struct function_code *function, uint64_t address)
{
	size_t skipped = address - (function->start - function->bias);
	return (struct machine_code){function->bytes + skipped, function->size - skipped, address,
	                             binary_constant_memory(function->binary)};
}

uint64_t disassembler_list(struct disassembler *disassembler, struct binaries *binaries,
                           const struct code_place *place, instruction_list *listing)
{
	struct function_code function;
	if (!place->mapping || !binaries_function_code(binaries, place, &function))
		return 0;
	const struct decoder *decoder = binary_decoder(function.binary);
	struct flow_graph *graph = &disassembler->graph;
	/* Instructions differ in length, so those before an address are found from the start. */
	if (disassembler->function != function.bytes) {
		disassembler_free(disassembler);
		*disassembler = (struct disassembler){.function = function.bytes};
		struct machine_code whole = code_from(&function, function.start - function.bias);
		decoder->read_flow(&whole, graph);
	}
	uint64_t address = place->ip - function.bias;
	size_t own = 0;
	/* Data among the code can put the decoding out of step. */
	if (!flow_graph_find(graph, address, &own) ||
	    graph->instructions.items[own].address != address)
		return 0;
	size_t end = MINIMUM(own + EXCERPT_INSTRUCTIONS + 1, graph->instructions.count);
	for (size_t i = own - MINIMUM(own, EXCERPT_INSTRUCTIONS); i < end; i++) {
		const struct flow_instruction *each = &graph->instructions.items[i];
		struct machine_code code = code_from(&function, each->address);
		struct instruction_facts facts = {0};
		if (!decoder->describe(&code, &facts))
			continue;
		struct code_place near = {place->process, place->mapping,
		                          each->address + function.bias};
		CLEANUP(code_name_free) struct code_name name = {0};
		binaries_name_code(binaries, &near, &name);
		vector_push(listing, {each->address, each->length, string_copy(facts.text),
		                      TAKE(name.location)});
	}
	return address;
}
