/* Builds a type from its DWARF entry, once. */
#include "collect/naming/dwarf/type_reader.h"

#include <dwarf.h>

#include "collect/binary/go_names.h"
#include "collect/binary/kernel_locks.h"
#include "collect/binary/library_names.h"
#include "collect/binary/units.h"
#include "collect/naming/dwarf/type_names.h"

enum {
	/* In by_entry, in place of a type. */
	ENTRY_BEING_READ = 1,
	ENTRY_UNUSABLE = 2
};

static void dwarf_types_free(void *memory)
{
	struct dwarf_types *types = memory;
	types_free(&types->types);
	map_free(&types->by_entry);
	vector_free(&types->pointers);
	type_namespaces_free(&types->namespaces);
	map_free(&types->files);
	dictionary_free(&types->paths);
	free(types);
}

static const struct type *pointee_read(struct types *set, uint64_t key)
{
	struct dwarf_types *types = (struct dwarf_types *)set;
	Dwarf_Die pointer = types->pointers.items[key];
	return dwarf_type_of(types->binary, &pointer);
}

struct dwarf_types *dwarf_types_of(struct binary *binary)
{
	if (!binary->types) {
		struct dwarf_types *types = binary->types = memory_zeroed(1, sizeof(*types));
		types->types.pointee = pointee_read;
		types->binary = binary;
		binary->types_free = dwarf_types_free;
	}
	return binary->types;
}

static void type_align(struct type *type, Dwarf_Die *entry)
{
	type->alignment = MAXIMUM(type->alignment, (uint32_t)entry_number(entry, DW_AT_alignment));
}

/* Adds what its name and place tell. */
static void type_classify(struct dwarf_types *types, struct type *type, Dwarf_Die *entry)
{
	type->language = entry_language(entry);
	type->declaration = dwarf_declaration(types->binary, entry);
	if (types->binary->kernel_files) {
		type->is_lock |= is_kernel_lock_type(type->name);
		type->is_whole |= is_kernel_counter_type(type->name);
	}
	type->is_lock |= is_lock_type(type->name);
	type->is_whole |= type->is_lock || is_atomic_type(type->name);
	type->is_library |= entry_library(types, entry) ||
	                    (type->declaration.file && type->declaration.file->is_library);
	const char *go_name = type->language == LANGUAGE_GO ? dwarf_diename(entry) : NULL;
	type->is_lock |= is_go_lock_type(go_name);
	type->is_whole |= is_go_opaque_type(go_name);
	type->is_library |= is_go_library_name(go_name) || is_go_opaque_type(go_name);
}

static struct type *scalar_read(struct dwarf_types *types, Dwarf_Die *entry, enum type_kind kind)
{
	Dwarf_Word size = entry_number(entry, DW_AT_byte_size);
	if (!size && dwarf_aggregate_size(entry, &size))
		size = 0;
	struct type *type =
		types_add_scalar(&types->types, kind, type_entry_name(types, entry), size);
	type_classify(types, type, entry);
	if (kind == TYPE_POINTER) {
		type->pointee_key = types->pointers.count;
		vector_push(&types->pointers, *entry);
	}
	return type;
}

static struct type *record_read(struct dwarf_types *types, Dwarf_Die *entry, enum type_kind kind)
{
	struct type *type = types_add(&types->types, kind, type_entry_name(types, entry));
	type->size = entry_number(entry, DW_AT_byte_size);
	type_classify(types, type, entry);
	dwarf_members_read(types, type, entry);
	type_align(type, entry);
	return type;
}

/* A typedef or _Atomic is a type of its own only where it tells more than its target does. */
static const struct type *alias_read(struct dwarf_types *types, Dwarf_Die *entry)
{
	const struct type *target = dwarf_type_of(types->binary, entry);
	if (!target)
		return NULL;
	bool is_atomic = dwarf_tag(entry) == DW_TAG_atomic_type;
	bool has_tag = target->ranges.count && !strstr(target->name, "{...}");
	const char *name = dwarf_diename(entry);
	if (types->binary->kernel_files &&
	    (is_kernel_lock_type(name) || is_kernel_counter_type(name)))
		has_tag = false;
	if ((has_tag || entry_library(types, entry)) && !is_atomic && !is_lock_type(name) &&
	    !is_atomic_type(name) && entry_number(entry, DW_AT_alignment) <= target->alignment)
		return target;

	struct type *type = type_alias_of(target, type_entry_name(types, entry));
	type->is_whole |= is_atomic;
	type_classify(types, type, entry);
	type_align(type, entry);
	return type;
}

static const struct type *array_read(struct dwarf_types *types, Dwarf_Die *entry)
{
	AUTO_VECTOR VECTOR(uint64_t) counts = {0};
	entry_for_each_child(dimension, entry)
		vector_push(&counts, dimension_count(&dimension));
	const struct type *element = dwarf_type_of(types->binary, entry);
	if (!counts.count || counts.count > DWARF_DEPTH_LIMIT)
		return NULL;
	/* Only in C and C++ does a count of 0 leave the bound open. */
	enum language language = entry_language(entry);
	if (element && !counts.items[0] && (language == LANGUAGE_GO || language == LANGUAGE_RUST))
		return types_add(&types->types, TYPE_STRUCT, type_entry_name(types, entry));
	while (element && counts.count)
		element = type_array_of(element, counts.items[--counts.count]);
	return element;
}

static const struct type *type_read(struct dwarf_types *types, Dwarf_Die *entry)
{
	switch (dwarf_tag(entry)) {
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
		return dwarf_type_of(types->binary, entry);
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
	case DW_TAG_subroutine_type: /* in Go, a value */
		return entry_is_go(entry) ? scalar_read(types, entry, TYPE_SCALAR) : NULL;
	default:
		return NULL;
	}
}

static const struct type *type_read_within_limits(struct dwarf_types *types, Dwarf_Die *entry)
{
	bool too_deep = ++types->nesting > DWARF_DEPTH_LIMIT;
	const struct type *type = too_deep ? NULL : type_read(types, entry);
	types->nesting--;
	too_deep |= type && type->depth > TYPE_DEPTH_LIMIT;
	types->binary->has_cyclic_type |= too_deep;
	return type && !too_deep && type->size < SIZE_UNBOUNDED ? type : NULL;
}

const struct type *dwarf_type_of(struct binary *binary, Dwarf_Die *entry)
{
	struct dwarf_types *types = dwarf_types_of(binary);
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
	types->binary->has_cyclic_type |= state == ENTRY_BEING_READ;
	return state > ENTRY_UNUSABLE ? map_get_pointer(&types->by_entry, key) : NULL;
}
