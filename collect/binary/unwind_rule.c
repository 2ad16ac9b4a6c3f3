#include "collect/binary/unwind_rule.h"

#include <dwarf.h>

#include "collect/binary/binary.h"

struct register_numbers unwind_register(const struct architecture *machine, enum unwind_value value)
{
	if (value == UNWIND_STACK_POINTER)
		return machine->stack_pointer;
	return value == UNWIND_FRAME_POINTER ? machine->frame_pointer : machine->link_register;
}

static bool term_start(const struct architecture *machine, uint64_t number, uint64_t offset,
                       struct unwind_term *term)
{
	*term = (struct unwind_term){.offset = (int32_t)offset};
	for (; term->base < UNWIND_FRAME_ADDRESS; term->base++)
		if (unwind_register(machine, term->base).dwarf == number)
			return true;
	return false;
}

/* False unless the expression is a register or the frame address, an offset, and at most a load. */
static bool term_parse(const struct architecture *machine, const Dwarf_Op *operations, size_t count,
                       struct unwind_term *term)
{
	bool known = false;
	for (const Dwarf_Op *step = operations; step < operations + count; step++) {
		if (step->atom == DW_OP_call_frame_cfa) {
			*term = (struct unwind_term){.base = UNWIND_FRAME_ADDRESS};
			known = true;
		} else if (step->atom == DW_OP_bregx) {
			known = term_start(machine, step->number, step->number2, term);
		} else if (step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31) {
			known = term_start(machine, step->atom - DW_OP_breg0, step->number, term);
		} else if (step->atom == DW_OP_plus_uconst && known && !term->in_memory) {
			term->offset = (int32_t)((uint64_t)term->offset + step->number);
		} else if (step->atom == DW_OP_deref && known && !term->in_memory) {
			term->in_memory = true;
		} else {
			return false;
		}
	}
	return known;
}

/* Where the caller's value of a register is. One that was not saved is still in the register. */
static enum unwind_rule_kind register_parse(const struct architecture *machine, Dwarf_Frame *frame,
                                            int number, struct unwind_term *term)
{
	Dwarf_Op storage[3], *operations = NULL;
	size_t count = 0;
	if (dwarf_frame_register(frame, number, storage, &operations, &count))
		return RULE_UNKNOWN;
	if (!count) {
		bool followed = term_start(machine, (uint64_t)number, 0, term);
		return followed && !operations ? RULE_CALL : RULE_OUTERMOST;
	}
	if (!term_parse(machine, operations, count, term) || term->in_memory)
		return RULE_UNKNOWN;
	term->in_memory = true;
	return RULE_CALL;
}

static struct unwind_rule rule_parse(const struct architecture *machine, Dwarf_Frame *frame)
{
	struct unwind_rule rule = {.kind = RULE_UNKNOWN};
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	bool is_signal = false;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	if (dwarf_frame_cfa(frame, &operations, &count) ||
	    !term_parse(machine, operations, count, &rule.frame_address) ||
	    register_parse(machine, frame, machine->frame_pointer.dwarf, &rule.frame_pointer) ==
	            RULE_UNKNOWN)
		return rule;
	rule.kind = register_parse(machine, frame, return_register, &rule.return_address);
	if (rule.kind == RULE_CALL && is_signal)
		rule.kind = RULE_SIGNAL;
	return rule;
}

struct unwind_rule unwind_rule_at(struct binaries *binaries, const struct code_place *place)
{
	uint64_t bias = 0;
	struct binary *binary = binaries_at(binaries, place, &bias);
	const struct architecture *machine = binary_architecture(binary);
	AUTO_FREE Dwarf_Frame *frame = NULL;
	if (!machine ||
	    (dwarf_cfi_addrframe(binary_cfi(binary), place->ip - bias, &frame) &&
	     dwarf_cfi_addrframe(dwarf_getcfi(binary_dwarf(binary)), place->ip - bias, &frame)))
		return (struct unwind_rule){.kind = RULE_UNKNOWN};
	return rule_parse(machine, frame);
}
