/* Builds a type from its DWARF entry, once. */
#include "collect/naming/types.h"

#include <dwarf.h>

#include "collect/binary/library_names.h"
#include "collect/binary/units.h"
#include "collect/naming/type_names.h"

enum {
	READINGS_LIMIT = 1024,
	/* In by_entry, in place of a type. */
	ENTRY_BEING_READ = 1,
	ENTRY_UNUSABLE = 2
};

void types_free(struct types *types)
{
	vector_for_each(type, &types->all) {
		vector_for_each(member, &(*type)->members)
			free(member->name);
		vector_free(&(*type)->members);
		free((*type)->name);
		free(*type);
	}
	vector_free(&types->all);
	map_free(&types->by_entry);
	type_namespaces_free(&types->namespaces);
}

struct type *types_add(struct types *types, enum type_kind kind, char *name)
{
	struct type *type = memory_zeroed(1, sizeof(*type));
	*type = (struct type){.kind = kind, .alignment = 1, .readings = 1, .owner = types};
	type->name = name;
	vector_push(&types->all, type);
	return type;
}

void type_nest(struct type *outer, const struct type *inner)
{
	outer->alignment = MAXIMUM(outer->alignment, inner->alignment);
	outer->depth = MAXIMUM(outer->depth, inner->depth + 1);
	outer->readings = outer->kind == TYPE_UNION ? outer->readings + inner->readings
	                                            : MAXIMUM(outer->readings, inner->readings);
	if (outer->readings > READINGS_LIMIT) {
		outer->is_whole = true;
		outer->readings = 1;
	}
}

void type_align(struct type *type, Dwarf_Die *entry)
{
	type->alignment = MAXIMUM(type->alignment, (uint32_t)entry_number(entry, DW_AT_alignment));
}

static struct type *type_begin(struct types *types, Dwarf_Die *entry, enum type_kind kind)
{
	struct type *type = types_add(types, kind, type_entry_name(types, entry));
	type->entry = *entry;
	type->size = entry_number(entry, DW_AT_byte_size);
	type->is_lock = is_lock_type(type->name);
	type->is_whole = type->is_lock || is_atomic_type(type->name);
	return type;
}

static struct type *scalar_read(struct types *types, Dwarf_Die *entry, enum type_kind kind)
{
	struct type *type = type_begin(types, entry, kind);
	Dwarf_Word size = 0;
	if (!type->size && !dwarf_aggregate_size(entry, &size))
		type->size = size;
	type->alignment = (uint32_t)MAXIMUM(1, MINIMUM(type->size & -type->size, 16));
	return type;
}

static struct type *record_read(struct types *types, Dwarf_Die *entry, enum type_kind kind)
{
	struct type *type = type_begin(types, entry, kind);
	type_read_members(type, entry_library(types, entry));
	type_align(type, entry);
	return type;
}

/* A typedef or _Atomic is a type of its own only where it tells more than its target does. */
static const struct type *alias_read(struct types *types, Dwarf_Die *entry)
{
	const struct type *target = types_of(types, entry);
	if (!target)
		return NULL;
	bool is_atomic = dwarf_tag(entry) == DW_TAG_atomic_type;
	bool has_tag = target->members.count && !strstr(target->name, "{...}");
	const char *name = dwarf_diename(entry);
	if ((has_tag || entry_library(types, entry)) && !is_atomic && !is_lock_type(name) &&
	    !is_atomic_type(name) && entry_number(entry, DW_AT_alignment) <= target->alignment)
		return target;

	struct type *type = type_begin(types, entry, TYPE_SCALAR);
	struct type alias = *target;
	alias.name = type->name;
	alias.is_lock |= type->is_lock;
	alias.is_whole |= type->is_whole || is_atomic;
	alias.members = type->members;
	vector_for_each(member, &target->members)
		vector_push(&alias.members, {string_copy(member->name), member->type,
		                             member->offset, member->size, member->is_bitfield});
	*type = alias;
	type_align(type, entry);
	return type;
}

static const struct type *array_read(struct types *types, Dwarf_Die *entry)
{
	AUTO_VECTOR VECTOR(uint64_t) counts = {0};
	entry_for_each_child(dimension, entry)
		vector_push(&counts, dimension_count(&dimension));
	const struct type *element = types_of(types, entry);
	if (!counts.count || counts.count > DWARF_DEPTH_LIMIT)
		return NULL;
	while (element && counts.count) {
		uint64_t count = counts.items[--counts.count];
		if (!element->size || count >= SIZE_UNBOUNDED / element->size)
			return NULL;
		struct type *array =
			types_add(types, TYPE_ARRAY, type_array_name(element->name, count));
		array->element = element;
		array->count = count;
		array->size = count * element->size;
		type_nest(array, element);
		element = array;
	}
	return element;
}

static const struct type *type_read(struct types *types, Dwarf_Die *entry)
{
	switch (dwarf_tag(entry)) {
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
		return types_of(types, entry);
	case DW_TAG_typedef:
	case DW_TAG_atomic_type:
		return alias_read(types, entry);
	case DW_TAG_array_type:
		return array_read(types, entry);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return record_read(types, entry, TYPE_STRUCT);
	case DW_TAG_union_type:
		return record_read(types, entry, TYPE_UNION);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return scalar_read(types, entry, TYPE_POINTER);
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_ptr_to_member_type:
		return scalar_read(types, entry, TYPE_SCALAR);
	default:
		return NULL;
	}
}

static const struct type *type_read_within_limits(struct types *types, Dwarf_Die *entry)
{
	bool too_deep = ++types->nesting > DWARF_DEPTH_LIMIT;
	const struct type *type = too_deep ? NULL : type_read(types, entry);
	types->nesting--;
	too_deep |= type && type->depth > DWARF_DEPTH_LIMIT;
	types->refused |= too_deep;
	return type && !too_deep && type->size < SIZE_UNBOUNDED ? type : NULL;
}

const struct type *types_of(struct types *types, Dwarf_Die *entry)
{
	Dwarf_Die target;
	if (!entry_type(entry, &target))
		return NULL;
	uintptr_t key = (uintptr_t)target.addr;
	if (!map_get(&types->by_entry, key)) {
		map_entry(&types->by_entry, key)->value = ENTRY_BEING_READ;
		const struct type *type = type_read_within_limits(types, &target);
		map_entry(&types->by_entry, key)->value = type ? (uintptr_t)type : ENTRY_UNUSABLE;
	}
	uint64_t state = map_get(&types->by_entry, key);
	types->refused |= state == ENTRY_BEING_READ;
	return state > ENTRY_UNUSABLE ? map_get_pointer(&types->by_entry, key) : NULL;
}
