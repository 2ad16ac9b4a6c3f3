#include "collect/naming/dwarf/rust_types.h"

#include <dwarf.h>

#include "c2cdb/text.h"
#include "collect/binary/units.h"
#include "collect/naming/dwarf/type_names.h"

/* The first pointer among TYPE's leaves, whose offset is added to *OFFSET; NULL if it has none. */
static const struct type *first_pointer(const struct type *type, uint64_t *offset)
{
	if (type->kind == TYPE_POINTER)
		return type;
	vector_for_each(range, &type->ranges) {
		const struct type *pointer = first_pointer(range->type, offset);
		if (pointer) {
			*offset += range->offset;
			return pointer;
		}
	}
	return NULL;
}

/* RawVec<T> keeps its buffer in INNER as a pointer to bytes. Only its PARAMETER tells of T. */
static const struct type *buffer_typed(struct dwarf_types *types, const struct type *inner,
                                       Dwarf_Die *parameter)
{
	uint64_t offset = 0;
	const struct type *bytes = first_pointer(inner, &offset);
	if (!bytes)
		return inner;
	struct type *pointer = type_alias_of(bytes, string_copy("*mut T"));
	pointer->pointee_key = types->pointers.count;
	vector_push(&types->pointers, *parameter);

	struct type *buffer = types_add(&types->types, TYPE_STRUCT, string_copy(inner->name));
	buffer->language = LANGUAGE_RUST;
	buffer->size = inner->size;
	buffer->is_whole = buffer->is_library = buffer->is_partial = true;
	type_add_member(buffer,
	                (struct type_member){string_copy("ptr"), pointer, .offset = offset});
	type_finish(buffer);
	return buffer;
}

static bool entry_holds_slice(const char *name)
{
	const char *argument = strchr(name, '<');
	return (text_starts_with(name, "ArcInner<") || text_starts_with(name, "RcInner<")) &&
	       argument[1] == '[' && !strchr(argument, ';');
}

void rust_member_retype(struct dwarf_types *types, Dwarf_Die *entry, struct type_member *member)
{
	const char *name = dwarf_diename(entry);
	Dwarf_Die parameter;
	if (!name || !member->name)
		return;
	if (text_starts_with(name, "RawVec<") && !strcmp(member->name, "inner") &&
	    !dwarf_child(entry, &parameter) &&
	    dwarf_tag(&parameter) == DW_TAG_template_type_parameter)
		member->type = buffer_typed(types, member->type, &parameter);
	/* A slice is described as its first element. */
	if (entry_holds_slice(name) && member->offset >= 2 * sizeof(uint64_t))
		member->type = type_array_of(member->type, 0) ?: member->type;
}

static struct type_range *range_named(const struct type *type, const char *name)
{
	vector_for_each(range, &type->ranges)
		if (range->name && !strcmp(range->name, name))
			return range;
	return NULL;
}

/* Whether paths into it go on to a name of their own. */
static bool type_has_fields(const struct type *type)
{
	while (!type->is_whole && type->ranges.count == 1 && !type->ranges.items[0].name)
		type = type->ranges.items[0].type;
	return !type->is_whole && type->ranges.count;
}

/* As in source, `account` is then the lock itself, and `account.balance` what it guards. */
void rust_lock_open(struct type *type)
{
	struct type_range *data = range_named(type, "data"), *poison = range_named(type, "poison");
	struct type_range *word = range_named(type, "inner") ?: range_named(type, "raw");
	if (!type->is_lock || !data || !word)
		return;
	type->is_whole = false;
	if (type_has_fields(data->type))
		free(TAKE(data->name));
	struct type *lock = type_alias_of(word->type, string_copy(type->name));
	lock->is_lock = lock->is_whole = true;
	word->type = lock;
	free(TAKE(word->name));
	/* Each locking reads the flag, so it is part of the lock. */
	if (poison == word + 1) {
		lock->size = word->size = poison->offset + poison->size - word->offset;
		free(poison->name);
		size_t after = --type->ranges.count - (size_t)(poison - type->ranges.items);
		memmove(poison, poison + 1, after * sizeof(*poison));
	}
}
