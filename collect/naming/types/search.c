/* Questions about what lies at an offset in a type. */
#include "collect/naming/types/types.h"

const struct type_range *type_range_at(const struct type *type, uint64_t offset)
{
	vector_for_each(range, &type->ranges)
		if (offset - range->offset < range->size)
			return range;
	return NULL;
}

uint64_t type_reach(const struct type *type)
{
	if (type->kind == TYPE_ARRAY && !type->count)
		return SIZE_UNBOUNDED;
	bool flexible = type->kind == TYPE_STRUCT && type->ranges.count &&
	                type->ranges.items[type->ranges.count - 1].size >= SIZE_UNBOUNDED;
	return flexible ? SIZE_UNBOUNDED : type->size;
}

/* The element or struct member at *offset, which becomes relative to it; NULL if there is none. */
static const struct type *type_enter(const struct type *type, uint64_t *offset)
{
	if (type->kind == TYPE_ARRAY && *offset < type_reach(type)) {
		*offset %= type->element->size;
		return type->element;
	}
	const struct type_range *range =
		type->kind == TYPE_STRUCT ? type_range_at(type, *offset) : NULL;
	if (range)
		*offset -= range->offset;
	return range ? range->type : NULL;
}

const struct type *type_pointee_at(const struct type *type, uint64_t offset)
{
	while (type && type->kind != TYPE_POINTER)
		type = type_enter(type, &offset);
	if (!type || offset || !type->owner->pointee)
		return NULL;
	const struct type *pointee = type->owner->pointee(type->owner, type->pointee_key);
	return pointee && pointee->size > 1 ? pointee : NULL;
}

bool type_same(const struct type *a, const struct type *b)
{
	if (a->size != b->size || a->kind != b->kind || a->ranges.count != b->ranges.count)
		return false;
	for (size_t i = 0; a != b && i < a->ranges.count; i++) {
		const struct type_range *one = &a->ranges.items[i], *other = &b->ranges.items[i];
		if (one->offset != other->offset ||
		    strcmp(one->name ? one->name : "", other->name ? other->name : "") != 0)
			return false;
	}
	return a == b || !strcmp(a->name, b->name);
}

bool type_is_leaf(const struct type *type)
{
	return type->is_whole || type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
}

bool type_contains(const struct type *outer, uint64_t offset, const struct type *inner)
{
	for (; outer; outer = type_enter(outer, &offset)) {
		if (!offset && type_same(outer, inner))
			return true;
		/* A struct whose only member is an atomic fits in that, but is not in it. */
		if (outer->is_whole && !type_is_leaf(inner) && inner->depth > outer->depth)
			return false;
		if (outer->is_whole || outer->kind == TYPE_UNION ||
		    (type_is_leaf(outer) && type_is_leaf(inner)))
			return offset < outer->size && inner->size <= outer->size - offset;
	}
	return false;
}

bool type_has_leaf(const struct type *type, uint64_t offset, uint64_t size)
{
	while (type && !type_is_leaf(type) && type->kind != TYPE_UNION)
		type = type_enter(type, &offset);
	if (!type)
		return false;
	if (type->is_whole)
		return offset < type->size;
	if (type->kind != TYPE_UNION)
		return !offset && (!size || size == type->size);
	vector_for_each(range, &type->ranges)
		if (offset < range->size && type_has_leaf(range->type, offset, size))
			return true;
	return false;
}

const struct type *type_route_to_array(const struct type *outer, uint64_t offset,
                                       const struct type *element, type_route *route)
{
	for (; outer; outer = type_enter(outer, &offset)) {
		const struct type_range *range = type_range_at(outer, offset);
		if (outer->kind == TYPE_ARRAY && !offset && type_same(outer->element, element))
			return outer;
		if (outer->kind == TYPE_ARRAY)
			vector_push(route, {outer, offset / outer->element->size, true});
		else if (range)
			vector_push(route, {outer, range->member, false});
	}
	return NULL;
}

char *type_declared_at(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->element;
	const struct source_file *file = type->declaration.file;
	return file && !file->is_library ? declaration_text(type->declaration) : NULL;
}
