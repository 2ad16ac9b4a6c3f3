/* Reads the members of a struct, class or union. */
#include <ctype.h>
#include <dwarf.h>

#include "c2cdb/text.h"
#include "collect/binary/units.h"
#include "collect/naming/dwarf/rust_types.h"
#include "collect/naming/dwarf/type_names.h"

static bool entry_is_stored_member(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);
	return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
	       !dwarf_hasattr(entry, DW_AT_declaration) && !dwarf_hasattr(entry, DW_AT_external);
}

/* False for a virtual base, whose place is only known at run time. */
static bool member_offset(Dwarf_Die *entry, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	if (!dwarf_attr(entry, DW_AT_data_member_location, &attribute))
		return true;
	if (dwarf_getlocation(&attribute, &operations, &count) || count != 1)
		return false;
	*offset = operations->number;
	return operations->atom == DW_OP_plus_uconst;
}

static bool entry_is_little_endian(Dwarf_Die *entry)
{
	const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(entry->cu)), NULL);
	return identity && identity[EI_DATA] == ELFDATA2LSB;
}

/* Narrows a bitfield to the bytes that hold its bits. */
static void member_narrow(struct type_member *member, Dwarf_Die *entry, uint64_t bits)
{
	uint64_t first = 8 * member->offset + entry_number(entry, DW_AT_data_bit_offset);
	if (dwarf_hasattr(entry, DW_AT_bit_offset)) {
		/* The older form counts from the most significant bit of the storage unit. */
		uint64_t unit = entry_number(entry, DW_AT_byte_size);
		uint64_t from_top = entry_number(entry, DW_AT_bit_offset);
		unit = 8 * (unit ? unit : member->type->size);
		first += entry_is_little_endian(entry) ? unit - from_top - bits : from_top;
	}
	member->bit_offset = (uint8_t)(first % 8);
	member->bit_size = (uint8_t)MINIMUM(bits, UINT8_MAX);
	member->offset = first / 8;
	member->size = (first % 8 + bits + 7) / 8;
}

/* Rust calls a tuple's fields __0, __1 and so on. */
static char *member_name(Dwarf_Die *entry)
{
	const char *name = dwarf_diename(entry);
	bool numbered = name && text_starts_with(name, "__") && isdigit((unsigned char)name[2]);
	return string_copy(numbered ? name + 2 : name);
}

static void member_read(struct dwarf_types *types, struct type *type, Dwarf_Die *record,
                        Dwarf_Die *entry)
{
	struct type_member member = {.type = dwarf_type_of(types->binary, entry)};
	if (!member.type || !member_offset(entry, &member.offset)) {
		type->is_partial = true;
		return;
	}
	/* A class that this unit only declares reaches as far as the next member lets it. */
	if (!member.type->size && member.type->is_partial) {
		type->is_partial = true;
		if (dwarf_diename(entry))
			member.size = type->size - member.offset;
	}
	uint64_t bits = entry_number(entry, DW_AT_bit_size);
	if (bits)
		member_narrow(&member, entry, bits);
	member.name = member_name(entry);
	member.alignment = (uint32_t)entry_number(entry, DW_AT_alignment);
	member.is_implicit =
		dwarf_tag(entry) == DW_TAG_inheritance || dwarf_hasattr(entry, DW_AT_artificial);
	member.declaration = dwarf_declaration(types->binary, entry);
	if (type->language == LANGUAGE_RUST && type->is_library)
		rust_member_retype(types, record, &member);
	type_add_member(type, member);
}

void dwarf_members_read(struct dwarf_types *types, struct type *type, Dwarf_Die *entry)
{
	type->is_partial = dwarf_hasattr(entry, DW_AT_declaration);
	entry_for_each_child(child, entry) {
		if (dwarf_tag(&child) == DW_TAG_variant_part)
			type->is_whole = type->is_partial = true;
		else if (entry_is_stored_member(&child))
			member_read(types, type, entry, &child);
	}
	/* The one member of std::array, UnsafeCell and the like is not written in source. */
	(entry_library(types, entry) ? type_finish_wrapper : type_finish)(type);
	if (type->language == LANGUAGE_RUST)
		rust_lock_open(type);
}
