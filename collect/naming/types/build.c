/* Builds types from their members and elements. */
#include <inttypes.h>

#include "collect/naming/types/types.h"

enum {
	/* Unions in unions multiply the ways to read an access; past this the type is one leaf. */
	READINGS_LIMIT = 1024,
	SCALAR_ALIGNMENT_LIMIT = 16,
};

static void type_nest(struct type *outer, const struct type *inner)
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

struct type *types_add_scalar(struct types *types, enum type_kind kind, char *name, uint64_t size)
{
	struct type *type = types_add(types, kind, name);
	type->size = size;
	type->alignment = (uint32_t)MAXIMUM(1, MINIMUM(size & -size, SCALAR_ALIGNMENT_LIMIT));
	return type;
}

char *type_array_name(const char *element, uint64_t count)
{
	/* An outer dimension is written before the element's own. */
	size_t base = strlen(element);
	while (base && element[base - 1] == ']' && memrchr(element, '[', base))
		base = (size_t)((const char *)memrchr(element, '[', base) - element);
	AUTO_FREE char *bound = count ? string_format("%" PRIu64, count) : string_copy("");
	return string_format("%.*s[%s]%s", (int)base, element, bound, element + base);
}

const struct type *type_array_of(const struct type *element, uint64_t count)
{
	if (!element->size || count >= SIZE_UNBOUNDED / element->size)
		return NULL;
	struct map_entry *known = map_entry((struct map *)&element->arrays, count);
	if (known->pointer)
		return known->pointer;
	struct type *array =
		types_add(element->owner, TYPE_ARRAY, type_array_name(element->name, count));
	array->language = element->language;
	array->element = element;
	array->count = count;
	array->size = count * element->size;
	type_nest(array, element);
	return known->pointer = array;
}

struct type *type_alias_of(const struct type *target, char *name)
{
	struct type *alias = types_add(target->owner, target->kind, NULL);
	*alias = *target;
	alias->name = name;
	memset(&alias->members, 0, sizeof(alias->members));
	memset(&alias->ranges, 0, sizeof(alias->ranges));
	alias->arrays = (struct map){0};
	vector_for_each(member, &target->members) {
		vector_push(&alias->members, *member);
		alias->members.items[alias->members.count - 1].name = string_copy(member->name);
	}
	vector_for_each(range, &target->ranges) {
		vector_push(&alias->ranges, *range);
		alias->ranges.items[alias->ranges.count - 1].name = string_copy(range->name);
	}
	return alias;
}

void type_add_member(struct type *type, struct type_member member)
{
	type_nest(type, member.type);
	type->alignment = MAXIMUM(type->alignment, member.alignment);
	if (member.offset > type->size) {
		type->is_partial = true;
		free(member.name);
		return;
	}
	member.size = member.size ? member.size : type_reach(member.type);
	if (member.size < SIZE_UNBOUNDED)
		member.size = MINIMUM(member.size, type->size - member.offset);
	vector_push(&type->members, member);
}

static bool member_is_empty(const struct type_member *member)
{
	const struct type *type = member->type;
	bool is_record = type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
	return !member->size || (is_record && type->size && !type->ranges.count && !type->is_whole);
}

/* Stable, and quick for the usual order; only Rust and Java reorder fields. */
static void ranges_sort(struct type_range *ranges, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct type_range moved = ranges[i];
		size_t place = i;
		for (; place && ranges[place - 1].offset > moved.offset; place--)
			ranges[place] = ranges[place - 1];
		ranges[place] = moved;
	}
}

/* Joins bitfields that share a byte, and cuts a member whose padding the next one uses. */
static void ranges_separate(struct type *type)
{
	size_t kept = 0;
	vector_for_each(range, &type->ranges) {
		struct type_range *last = kept ? &type->ranges.items[kept - 1] : NULL;
		if (last && range->offset - last->offset < last->size) {
			if (last->is_bitfield && range->is_bitfield && last->name && range->name) {
				string_append(&last->name, "|%s", range->name);
				last->size = MAXIMUM(last->size,
				                     range->offset + range->size - last->offset);
				free(range->name);
				continue;
			}
			last->size = range->offset - last->offset;
		}
		if (last && !last->size)
			free(type->ranges.items[--kept].name);
		type->ranges.items[kept++] = *range;
	}
	type->ranges.count = kept;
}

void type_finish(struct type *type)
{
	vector_for_each(member, &type->members)
		if (!member_is_empty(member))
			vector_push(&type->ranges,
			            {string_copy(member->name), member->type, member->offset,
			             member->size, member->bit_size > 0,
			             (uint32_t)(member - type->members.items)});
	if (type->kind == TYPE_UNION && type->ranges.count == 1)
		type->kind = TYPE_STRUCT;
	if (type->kind == TYPE_STRUCT) {
		ranges_sort(type->ranges.items, type->ranges.count);
		ranges_separate(type);
	}
	/* A packed struct shows in its size. */
	if (type->size % type->alignment)
		type->alignment = 1;
}

void type_finish_wrapper(struct type *type)
{
	type_finish(type);
	if (type->ranges.count == 1)
		free(TAKE(type->ranges.items[0].name));
}
