#include "collect/access/disassembly.h"

#include "collect/x86/function.h"

/* Instructions differ in length, so those before an address are found from the function's start. */
static void starts_find(struct disassembler *disassembler, const struct function_code *code)
{
	disassembler->function = code->bytes;
	disassembler->starts.count = 0;
	struct x86_instruction instruction;
	for (size_t at = 0; at < code->size; at += instruction.length) {
		vector_push(&disassembler->starts, (uint32_t)at);
		x86_instruction_decode(code->bytes + at, code->size - at, at, &instruction);
	}
	vector_push(&disassembler->starts, (uint32_t)code->size);
}

uint64_t disassembler_list(struct disassembler *disassembler, struct binaries *binaries,
                           const struct code_place *place, instruction_list *listing)
{
	struct function_code code;
	if (!place->mapping || !binaries_function_code(binaries, place, &code) ||
	    code.size > X86_FUNCTION_BYTES_LIMIT)
		return 0;
	if (disassembler->function != code.bytes || !disassembler->starts.count ||
	    disassembler->starts.items[disassembler->starts.count - 1] != code.size)
		starts_find(disassembler, &code);
	const uint32_t *starts = disassembler->starts.items;
	size_t count = disassembler->starts.count - 1;
	size_t own = vector_bisect(start, &disassembler->starts, *start < place->ip - code.start);
	/* Data among the code can put the decoding out of step. */
	if (own >= count || starts[own] != place->ip - code.start)
		return 0;
	size_t end = MINIMUM(own + EXCERPT_INSTRUCTIONS + 1, count);
	for (size_t i = own - MINIMUM(own, EXCERPT_INSTRUCTIONS); i < end; i++) {
		struct code_place near = {place->process, place->mapping, code.start + starts[i]};
		char text[96];
		if (!x86_instruction_format(code.bytes + starts[i], code.size - starts[i],
		                            near.ip - code.bias, text, sizeof(text)))
			continue;
		CLEANUP(code_name_free) struct code_name name = {0};
		binaries_name_code(binaries, &near, &name);
		vector_push(listing, {near.ip - code.bias, starts[i + 1] - starts[i],
		                      string_copy(text), TAKE(name.location)});
	}
	return place->ip - code.bias;
}
