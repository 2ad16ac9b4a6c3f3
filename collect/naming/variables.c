/* What DWARF declares: where a function keeps its variables, and their types. */
#include <dwarf.h>

#include "collect/binary/units.h"
#include "collect/naming/declarations.h"
#include "collect/naming/dwarf/type_reader.h"
#include "collect/naming/globals.h"

struct reading {
	const struct architecture *architecture;
	uint64_t entry;
	uint8_t frame_base; /* NO_REGISTER if it is not a plain one */
	variable_places *places;
};

static uint8_t integer_register(const struct reading *reading, uint64_t number)
{
	return number < reading->architecture->register_count ? (uint8_t)number : NO_REGISTER;
}

static uint8_t frame_base_read(const struct reading *reading, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *base = NULL;
	size_t count = 0;
	if (dwarf_getlocation(entry_expression(function, DW_AT_frame_base, &attribute), &base,
	                      &count) ||
	    count != 1)
		return NO_REGISTER;
	if (base->atom == DW_OP_call_frame_cfa)
		return BASE_FRAME;
	return integer_register(reading, (uint64_t)base->atom - DW_OP_reg0);
}

/* The register that an argument came in, for a variable that is described as still equal to it. */
static uint8_t entry_register(const struct reading *reading, Dwarf_Attribute *attribute,
                              const Dwarf_Op *operation)
{
	Dwarf_Attribute inner;
	Dwarf_Op *reg = NULL;
	size_t count = 0;
	if (dwarf_getlocation_attr(attribute, operation, &inner) ||
	    dwarf_getlocation(&inner, &reg, &count) || count != 1)
		return NO_REGISTER;
	return integer_register(reading, (uint64_t)reg->atom - DW_OP_reg0);
}

/* Whether an earlier entry of its list says where that piece is as the function starts. */
static bool piece_has_entry_place(const struct reading *reading, const struct variable_place *piece)
{
	for (size_t i = reading->places->count; i-- > 0;) {
		const struct variable_place *known = &reading->places->items[i];
		if (known->variable != piece->variable)
			break;
		if (known->piece == piece->piece && known->start == reading->entry)
			return true;
	}
	return false;
}

/* Understands a register, memory at a register, and a register plus a constant. */
static void piece_add(const struct reading *reading, Dwarf_Attribute *attribute,
                      const Dwarf_Op *operations, size_t count, struct variable_place place)
{
	bool is_value = count == 2 && operations[1].atom == DW_OP_stack_value;
	if (count != 1 && !is_value)
		return;
	uint8_t atom = operations->atom;
	place.storage = (struct storage){!is_value, NO_REGISTER, (int64_t)operations->number};
	if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) {
		place.storage =
			(struct storage){.base = integer_register(reading, atom - DW_OP_reg0)};
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		place.storage.base = integer_register(reading, atom - DW_OP_breg0);
	} else if (atom == DW_OP_fbreg && !is_value) {
		place.storage.base = reading->frame_base;
	} else if (atom == DW_OP_call_frame_cfa && !is_value) {
		place.storage = (struct storage){true, BASE_FRAME, 0};
	} else if ((atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value) && is_value) {
		/* LLVM 14 names the wrong register once the arguments have changed places. */
		if (piece_has_entry_place(reading, &place))
			return;
		place.storage =
			(struct storage){.base = entry_register(reading, attribute, operations)};
		place.start = reading->entry;
		place.end = reading->entry + 1;
	}
	if (place.storage.base != NO_REGISTER)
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
	if (!entry_expression(variable, DW_AT_location, &attribute))
		return;
	struct variable_place place = {.variable = variable->addr};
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

static void places_read(struct binary *binary, uint64_t address, variable_places *places)
{
	struct scopes scopes;
	units_scopes(binary_units(binary), address, &scopes);
	if (!scopes.count)
		return;
	struct reading reading = {.architecture = binary_architecture(binary), .places = places};
	/* A part that the compiler split off as cold is not entered with the arguments. */
	Dwarf_Addr base = 0, end = 0;
	dwarf_ranges(scopes.entries, 0, &base, &reading.entry, &end);
	reading.frame_base = frame_base_read(&reading, scopes.entries);
	scope_read(&reading, scopes.entries, 0);
}

static const struct type *variable_type_read(struct binary *binary, void *variable)
{
	Dwarf_Die entry;
	return dwarf_die_addr_die(binary_dwarf(binary), variable, &entry)
	               ? dwarf_type_of(binary, &entry)
	               : NULL;
}

static const struct type *global_type_read(struct binary *binary, const struct symbol *symbol)
{
	Dwarf_Die variable;
	return global_type(binary, symbol, &variable);
}

static const struct type *result_type_read(struct binary *binary, uint64_t address)
{
	struct scopes scopes;
	units_scopes(binary_units(binary), address, &scopes);
	return scopes.count ? dwarf_type_of(binary, scopes.entries) : NULL;
}

const struct declarations dwarf_declarations = {places_read, variable_type_read, global_type_read,
                                                result_type_read};
