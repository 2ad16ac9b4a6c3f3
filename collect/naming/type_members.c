/* Reads the members of a struct, class or union. */
#include <ctype.h>
#include <dwarf.h>

#include "c2cdb/text.h"
#include "collect/binary/units.h"
#include "collect/naming/type_names.h"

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
		unit = 8 * (unit ? unit : member->size);
		first += entry_is_little_endian(entry) ? unit - from_top - bits : from_top;
	}
	member->is_bitfield = true;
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

static void type_add_member(struct type *type, Dwarf_Die *entry)
{
	struct type_member member = {.type = types_of(type->owner, entry)};
	if (!member.type || !member_offset(entry, &member.offset))
		return;
	type_nest(type, member.type);
	type_align(type, entry);
	bool is_record = member.type->kind == TYPE_STRUCT || member.type->kind == TYPE_UNION;
	/* A class that this unit only declares reaches as far as the next member lets it. */
	bool is_declared = is_record && !member.type->size && dwarf_diename(entry) &&
	                   dwarf_hasattr((Dwarf_Die *)&member.type->entry, DW_AT_declaration);
	if (is_record && !member.type->members.count && !is_declared && !member.type->is_whole)
		return;
	member.size = is_declared ? type->size - member.offset : type_reach(member.type);
	uint64_t bits = entry_number(entry, DW_AT_bit_size);
	if (bits)
		member_narrow(&member, entry, bits);
	if (member.offset > type->size || !member.size)
		return;
	if (member.size < SIZE_UNBOUNDED)
		member.size = MINIMUM(member.size, type->size - member.offset);
	member.name = member_name(entry);
	vector_push(&type->members, member);
}

/* Stable, and quick for the usual order; only Rust reorders fields. */
static void members_sort(struct type_member *members, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct type_member moved = members[i];
		size_t place = i;
		for (; place && members[place - 1].offset > moved.offset; place--)
			members[place] = members[place - 1];
		members[place] = moved;
	}
}

/* Joins bitfields that share a byte, and cuts a member whose padding the next one uses. */
static void members_separate(struct type *type)
{
	size_t kept = 0;
	vector_for_each(member, &type->members) {
		struct type_member *last = kept ? &type->members.items[kept - 1] : NULL;
		if (last && member->offset - last->offset < last->size) {
			if (last->is_bitfield && member->is_bitfield && last->name &&
			    member->name) {
				string_append(&last->name, "|%s", member->name);
				last->size = MAXIMUM(last->size,
				                     member->offset + member->size - last->offset);
				free(member->name);
				continue;
			}
			last->size = member->offset - last->offset;
		}
		if (last && !last->size)
			free(type->members.items[--kept].name);
		type->members.items[kept++] = *member;
	}
	type->members.count = kept;
}

void type_read_members(struct type *type, bool is_library)
{
	entry_for_each_child(child, &type->entry) {
		if (dwarf_tag(&child) == DW_TAG_variant_part)
			type->is_whole = true;
		else if (entry_is_stored_member(&child))
			type_add_member(type, &child);
	}
	if (type->kind == TYPE_UNION && type->members.count == 1)
		type->kind = TYPE_STRUCT;
	if (type->kind == TYPE_STRUCT) {
		members_sort(type->members.items, type->members.count);
		members_separate(type);
	}
	/* The one member of std::array, UnsafeCell and the like is not written in source. */
	if (is_library && type->members.count == 1)
		free(TAKE(type->members.items[0].name));
	/* A packed struct shows in its size. */
	if (type->size % type->alignment)
		type->alignment = 1;
}
