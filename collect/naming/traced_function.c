#include "collect/naming/traced_function.h"

#include <dwarf.h>

#include "collect/binary/units.h"
#include "collect/naming/kernel_function.h"

/* Go goes on saying that a variable is in a register after that has been put to another use. */
static void go_place_shorten(const struct flow_graph *code, struct variable_place *place)
{
	size_t index = 0;
	if (place->storage.in_memory || !flow_graph_find(code, place->start, &index))
		return;
	const struct flow_instruction *last = &code->instructions.items[index];
	while (++index < code->instructions.count && last->address < place->end &&
	       !instruction_changes(last, place->storage.base) && code->entries[index].count == 1 &&
	       code->predecessors[code->entries[index].first] == index - 1)
		last++;
	place->end = MINIMUM(place->end, last->address + 1);
}

static void go_function_correct(struct traced_function *function, uint64_t start)
{
	struct scopes scopes;
	units_scopes(binary_units(function->binary), start, &scopes);
	if (!scopes.count || !entry_is_go(scopes.entries))
		return;
	/* A callee keeps no register for it, and returns results in some that C's would keep. */
	uint64_t kept = UINT64_C(1) << function->architecture->stack_pointer.dwarf |
	                UINT64_C(1) << function->architecture->frame_pointer.dwarf;
	vector_for_each(instruction, &function->code.instructions)
		if (instruction->flow == FLOW_CALL)
			instruction->written |= ~kept;
	vector_for_each(place, &function->places)
		go_place_shorten(&function->code, place);
}

static struct traced_function *function_read(struct map *known, struct binary *binary,
                                             const struct machine_code *code)
{
	struct traced_function *function = memory_zeroed(1, sizeof(*function));
	function->binary = binary;
	function->architecture = binary_architecture(binary);
	function->declarations = binary_declarations(binary);
	function->known = known;
	if (function->architecture->decoder->read_flow(code, &function->code))
		function->declarations->read_places(binary, code->address, &function->places);
	go_function_correct(function, code->address);
	if (function->declarations != &dwarf_declarations)
		kernel_function_complete(function);
	return function;
}

const struct traced_function *traced_function_at(struct map *known, struct binary *binary,
                                                 uint64_t address)
{
	uint64_t start = 0, size = 0;
	if (!binary_decoder(binary) || !binary_function_range(binary, address, &start, &size))
		return NULL;
	struct machine_code code = {binary_constant_bytes(binary, start, size), size, start,
	                            binary_constant_memory(binary)};
	if (!code.bytes)
		return NULL;
	struct map_entry *entry = map_entry(known, (uintptr_t)code.bytes);
	if (!entry->pointer)
		entry->pointer = function_read(known, binary, &code);
	const struct traced_function *function = entry->pointer;
	return function->code.instructions.count ? function : NULL;
}

void traced_functions_free(struct map *known)
{
	map_for_each(entry, known) {
		struct traced_function *function = entry->pointer;
		flow_graph_free(&function->code);
		vector_free(&function->places);
		free(function);
	}
	map_free(known);
}

struct storage storage_in_memory(const struct traced_function *function, uint64_t address,
                                 uint8_t reg, int64_t offset)
{
	const struct architecture *architecture = function->architecture;
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule = NULL;
	size_t count = 0;
	if ((reg == architecture->stack_pointer.dwarf ||
	     reg == architecture->frame_pointer.dwarf) &&
	    (!dwarf_cfi_addrframe(binary_cfi(function->binary), address, &frame) ||
	     !dwarf_cfi_addrframe(dwarf_getcfi(binary_dwarf(function->binary)), address, &frame)) &&
	    !dwarf_frame_cfa(frame, &rule, &count) && count == 1 && rule->atom == DW_OP_bregx &&
	    rule->number == reg)
		return (struct storage){true, BASE_FRAME,
		                        (int64_t)((uint64_t)offset - rule->number2)};
	return (struct storage){true, reg, offset};
}

struct storage storage_at_stack_top(const struct traced_function *function, uint64_t address)
{
	return storage_in_memory(function, address, function->architecture->stack_pointer.dwarf, 0);
}
