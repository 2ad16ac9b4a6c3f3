#include "collect/naming/dwarf/type_names.h"

#include <dwarf.h>

#include "c2cdb/text.h"
#include "collect/binary/go_names.h"
#include "collect/binary/library_names.h"
#include "collect/binary/units.h"

/* Newer than the dwarf.h of Debian 12. */
enum {
	DW_LANG_CXX_17 = 0x2a,
	DW_LANG_CXX_20 = 0x2b,
	DW_LANG_C_17 = 0x2c,
};

/* The entries of one of a unit's outermost namespaces. */
struct namespace_span {
	const char *name;
	const void *first, *end; /* end is NULL for the unit's last */
};

typedef VECTOR(struct namespace_span) span_list;

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type))
		return false;
	return !dwarf_attr(type, DW_AT_signature, &attribute) ||
	       dwarf_formref_die(&attribute, type);
}

uint64_t entry_number(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;
	return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number) ? 0 : number;
}

/* An entry does not know its parent, and searching the unit for each would be quadratic. */
static span_list *library_spans_read(Dwarf_Die *root)
{
	span_list *spans = memory_zeroed(1, sizeof(*spans));
	entry_for_each_child(child, root) {
		if (spans->count && !spans->items[spans->count - 1].end)
			spans->items[spans->count - 1].end = child.addr;
		if (dwarf_tag(&child) == DW_TAG_namespace &&
		    is_library_namespace(dwarf_diename(&child)))
			vector_push(spans, {dwarf_diename(&child), child.addr, NULL});
	}
	return spans;
}

const char *entry_library(struct dwarf_types *types, Dwarf_Die *entry)
{
	Dwarf_Die root, declaration;
	Dwarf_Attribute attribute;
	/* A type unit defines its type outside the namespace that declares it. */
	if (dwarf_formref_die(dwarf_attr(entry, DW_AT_specification, &attribute), &declaration))
		entry = &declaration;
	if (!dwarf_diecu(entry, &root, NULL, NULL))
		return NULL;
	struct map_entry *known = map_entry(&types->namespaces, (uintptr_t)entry->cu);
	if (!known->pointer)
		known->pointer = library_spans_read(&root);
	const span_list *spans = known->pointer;
	vector_for_each(span, spans)
		if (entry->addr > span->first && (!span->end || entry->addr < span->end))
			return span->name;
	return NULL;
}

void type_namespaces_free(struct map *namespaces)
{
	map_for_each(entry, namespaces) {
		span_list *spans = entry->pointer;
		vector_free(spans);
		free(spans);
	}
	map_free(namespaces);
}

uint64_t dimension_count(Dwarf_Die *dimension)
{
	Dwarf_Attribute attribute;
	Dwarf_Word last = 0;
	if (dwarf_formudata(dwarf_attr(dimension, DW_AT_upper_bound, &attribute), &last))
		return entry_number(dimension, DW_AT_count);
	return last + 1 - entry_number(dimension, DW_AT_lower_bound);
}

/* Rust spells out the module of each type argument, and its default allocator. */
static char *rust_name_shortened(const char *name)
{
	static const char allocator[] = ", alloc::alloc::Global";
	char *shortened = memory_zeroed(strlen(name) + 1, 1), *end = shortened;
	while (*name) {
		if (text_starts_with(name, allocator)) {
			name += strlen(allocator);
		} else if (text_starts_with(name, "::")) {
			name += 2;
			while (end > shortened && !strchr("<([&, ", end[-1]))
				end--;
		} else {
			*end++ = *name++;
		}
	}
	*end = '\0';
	return shortened;
}

static char *record_name(struct dwarf_types *types, Dwarf_Die *entry, const char *keyword)
{
	const char *name = dwarf_diename(entry), *library = entry_library(types, entry);
	bool is_rust = entry_language(entry) == LANGUAGE_RUST;
	AUTO_FREE char *own = name && is_rust ? rust_name_shortened(name) : string_copy(name);
	/* Users know an Arc's block by the pointer to it. */
	if (own && library && text_starts_with(own, "ArcInner<"))
		return string_format("Arc%s", strchr(own, '<'));
	if (own && library)
		return string_format("%s::%s", library, own);
	if (own && is_rust)
		return TAKE(own);
	return string_format("%s %s", keyword, name ? name : "{...}");
}

static char *entry_name(struct dwarf_types *types, Dwarf_Die *entry, int depth);

static char *target_name(struct dwarf_types *types, Dwarf_Die *entry, int depth)
{
	Dwarf_Die target;
	if (depth > DWARF_DEPTH_LIMIT || !entry_type(entry, &target))
		return string_copy("void");
	return entry_name(types, &target, depth + 1);
}

static char *derived_name(struct dwarf_types *types, Dwarf_Die *entry, int depth)
{
	AUTO_FREE char *target = target_name(types, entry, depth);
	switch (dwarf_tag(entry)) {
	case DW_TAG_pointer_type:
		return string_format("%s *", target);
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return string_format("%s &", target);
	case DW_TAG_atomic_type:
		return string_format("_Atomic %s", target);
	case DW_TAG_subroutine_type:
		return string_format("%s (...)", target);
	case DW_TAG_array_type:
		return type_array_name(target, 0);
	default:
		return TAKE(target);
	}
}

static char *entry_name(struct dwarf_types *types, Dwarf_Die *entry, int depth)
{
	switch (dwarf_tag(entry)) {
	case DW_TAG_structure_type:
		return record_name(types, entry, "struct");
	case DW_TAG_class_type:
		return record_name(types, entry, "class");
	case DW_TAG_union_type:
		return record_name(types, entry, "union");
	case DW_TAG_enumeration_type:
		return record_name(types, entry, "enum");
	case DW_TAG_typedef:
		/* A library's own, such as value_type, says nothing out of its class. */
		if (entry_library(types, entry))
			return target_name(types, entry, depth);
		break;
	default:
		break;
	}
	const char *name = dwarf_diename(entry);
	return name ? string_copy(name) : derived_name(types, entry, depth);
}

char *type_entry_name(struct dwarf_types *types, Dwarf_Die *entry)
{
	const char *name = dwarf_diename(entry);
	return name && entry_is_go(entry) ? go_type_shortened(name) : entry_name(types, entry, 0);
}

enum language entry_language(Dwarf_Die *entry)
{
	Dwarf_Die root;
	switch (dwarf_srclang(dwarf_diecu(entry, &root, NULL, NULL))) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case DW_LANG_C_17:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case DW_LANG_CXX_17:
	case DW_LANG_CXX_20:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	default:
		return LANGUAGE_UNKNOWN;
	}
}
