#include "collect/naming/variables.h"

#include <dwarf.h>

#include "collect/binary/units.h"

struct reading {
	uint64_t entry;
	uint8_t frame_base; /* X86_NO_REGISTER if it is not a plain one */
	variable_places *places;
};

static uint8_t register_from_dwarf(uint64_t number)
{
	static const uint8_t first[] = {X86_RAX, X86_RDX, X86_RCX, X86_RBX,
	                                X86_RSI, X86_RDI, X86_RBP, X86_RSP};
	if (number < ARRAY_COUNT(first))
		return first[number];
	return number <= X86_R15 ? (uint8_t)number : X86_NO_REGISTER;
}

struct storage storage_in_memory(struct binary *binary, uint64_t address, uint8_t reg,
                                 int64_t offset)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule = NULL;
	size_t count = 0;
	if ((reg == X86_RSP || reg == X86_RBP) &&
	    !dwarf_cfi_addrframe(binary_cfi(binary), address, &frame) &&
	    !dwarf_frame_cfa(frame, &rule, &count) && count == 1 && rule->atom == DW_OP_bregx &&
	    register_from_dwarf(rule->number) == reg)
		return (struct storage){true, BASE_FRAME,
		                        (int64_t)((uint64_t)offset - rule->number2)};
	return (struct storage){true, reg, offset};
}

static uint8_t frame_base_read(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *base = NULL;
	size_t count = 0;
	if (dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &base, &count) ||
	    count != 1)
		return X86_NO_REGISTER;
	if (base->atom == DW_OP_call_frame_cfa)
		return BASE_FRAME;
	return register_from_dwarf((uint64_t)base->atom - DW_OP_reg0);
}

/* The register that an argument came in, for a variable that is described as still equal to it. */
static uint8_t entry_register(Dwarf_Attribute *attribute, const Dwarf_Op *operation)
{
	Dwarf_Attribute inner;
	Dwarf_Op *reg = NULL;
	size_t count = 0;
	if (dwarf_getlocation_attr(attribute, operation, &inner) ||
	    dwarf_getlocation(&inner, &reg, &count) || count != 1)
		return X86_NO_REGISTER;
	return register_from_dwarf((uint64_t)reg->atom - DW_OP_reg0);
}

/* Understands a register, memory at a register, and a register plus a constant. */
static void piece_add(const struct reading *reading, Dwarf_Attribute *attribute,
                      const Dwarf_Op *operations, size_t count, struct variable_place place)
{
	bool is_value = count == 2 && operations[1].atom == DW_OP_stack_value;
	if (count != 1 && !is_value)
		return;
	uint8_t atom = operations->atom;
	place.storage = (struct storage){!is_value, X86_NO_REGISTER, (int64_t)operations->number};
	if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) {
		place.storage = (struct storage){.base = register_from_dwarf(atom - DW_OP_reg0)};
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		place.storage.base = register_from_dwarf(atom - DW_OP_breg0);
	} else if (atom == DW_OP_fbreg && !is_value) {
		place.storage.base = reading->frame_base;
	} else if ((atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value) && is_value) {
		place.storage = (struct storage){.base = entry_register(attribute, operations)};
		place.start = reading->entry;
		place.end = reading->entry + 1;
	}
	if (place.storage.base != X86_NO_REGISTER)
		vector_push(reading->places, place);
}

static void location_add(const struct reading *reading, Dwarf_Attribute *attribute,
                         const Dwarf_Op *operations, size_t count, struct variable_place place)
{
	size_t first = 0;
	for (size_t i = 0; i < count; i++) {
		if (operations[i].atom == DW_OP_bit_piece)
			return;
		if (operations[i].atom != DW_OP_piece)
			continue;
		place.size = operations[i].number;
		piece_add(reading, attribute, operations + first, i - first, place);
		place.piece += place.size;
		first = i + 1;
	}
	place.size = SIZE_UNBOUNDED;
	if (!first)
		piece_add(reading, attribute, operations, count, place);
}

static void variable_read(const struct reading *reading, Dwarf_Die *scope, Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(variable, DW_AT_location, &attribute))
		return;
	struct variable_place place = {.variable = *variable};
	Dwarf_Addr base = 0;
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(&attribute, next, &base, &place.start, &place.end,
	                                &operations, &count)) > 0;) {
		/* What LLVM says of an empty range can be of another variable. */
		if (place.start >= place.end)
			continue;
		if (place.end != (Dwarf_Addr)-1) {
			location_add(reading, &attribute, operations, count, place);
			continue;
		}
		/* A single location holds throughout the scope. */
		for (ptrdiff_t range = 0;
		     (range = dwarf_ranges(scope, range, &base, &place.start, &place.end)) > 0;)
			location_add(reading, &attribute, operations, count, place);
	}
}

static void scope_read(const struct reading *reading, Dwarf_Die *scope, int depth)
{
	entry_for_each_child(child, scope) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			variable_read(reading, scope, &child);
		else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		         depth < DWARF_DEPTH_LIMIT)
			scope_read(reading, &child, depth + 1);
	}
}

void variable_places_read(Dwarf_Die *function, uint64_t entry, variable_places *places)
{
	scope_read(&(struct reading){entry, frame_base_read(function), places}, function, 0);
}
