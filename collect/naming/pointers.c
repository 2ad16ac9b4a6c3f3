#include "collect/naming/pointers.h"

#include <inttypes.h>

static int64_t common_divisor(int64_t a, int64_t b)
{
	return b ? common_divisor(b, a % b) : imaxabs(a);
}

/* Keeps numbers small enough that no sum of them overflows. */
static struct pointer pointer_bounded(struct pointer pointer)
{
	const int64_t limit = (int64_t)SIZE_UNBOUNDED;
	return pointer.offset > -limit && pointer.offset < limit && pointer.stride > -limit &&
	                       pointer.stride < limit && pointer.spread < SIZE_UNBOUNDED
	               ? pointer
	               : POINTER_UNKNOWN;
}

struct pointer pointer_add(struct pointer a, struct pointer b)
{
	if (a.type && b.type)
		return POINTER_UNKNOWN;
	a = pointer_bounded(a);
	b = pointer_bounded(b);
	struct pointer sum = {.type = a.type ? a.type : b.type,
	                      .offset = a.offset + b.offset,
	                      .spread = a.spread + b.spread,
	                      .variable = a.type ? a.variable : b.variable,
	                      .holder = a.type ? a.holder : b.holder};
	/* Compilers multiply by adding: 2i + i is a multiple of 3, but 2i + j of nothing. */
	if (!a.stride || !b.stride || (a.unknown && a.unknown == b.unknown)) {
		sum.stride = a.stride + b.stride;
		sum.unknown = a.stride ? a.unknown : b.unknown;
	} else {
		sum.stride = common_divisor(a.stride, b.stride);
	}
	return sum;
}

struct pointer pointer_scale(struct pointer number, int64_t factor)
{
	if (factor == 1)
		return number;
	uint64_t size = factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
	struct pointer product = {.unknown = number.unknown};
	if (number.type || __builtin_mul_overflow(number.offset, factor, &product.offset) ||
	    __builtin_mul_overflow(number.stride, factor, &product.stride) ||
	    __builtin_mul_overflow(number.spread, size, &product.spread))
		return POINTER_UNKNOWN;
	if (factor < 0)
		product.offset = (int64_t)((uint64_t)product.offset - product.spread);
	return pointer_bounded(product);
}

struct pointer pointer_either(struct pointer a, struct pointer b)
{
	a = pointer_bounded(a);
	b = pointer_bounded(b);
	bool alike = a.type && b.type ? type_same(a.type, b.type)
	                              : !a.type && !b.type && a.stride != 1 && b.stride != 1;
	if (!alike)
		return POINTER_UNKNOWN;
	int64_t low = MINIMUM(a.offset, b.offset);
	int64_t high = MAXIMUM(a.offset + (int64_t)a.spread, b.offset + (int64_t)b.spread);
	return (struct pointer){
		.type = a.type,
		.offset = low,
		.stride = common_divisor(common_divisor(a.stride, b.stride), a.offset - b.offset),
		.spread = (uint64_t)(high - low),
		.variable = a.variable == b.variable ? a.variable : NULL,
		.holder = a.holder};
}

static bool pointer_contains(struct pointer outer, struct pointer inner)
{
	struct target target = pointer_target(pointer_add(outer, pointer_constant(-inner.offset)));
	free(target.path);
	return target.type && (type_contains(target.type, target.offset, inner.type) ||
	                       (target.outer && type_same(target.outer, inner.type)));
}

/* Whether they are whole elements of one type apart, as p and p + 1 are. */
static bool pointers_share_array(struct pointer a, struct pointer b)
{
	return a.type && b.type && type_same(a.type, b.type) && a.offset != b.offset &&
	       (a.offset - b.offset) % (int64_t)a.type->size == 0;
}

bool pointer_widest(struct pointer a, struct pointer b, struct pointer *widest)
{
	if (pointers_share_array(a, b))
		*widest = (struct pointer){.type = b.type,
		                           .offset = b.offset,
		                           .stride = (int64_t)b.type->size,
		                           .variable = a.variable,
		                           .holder = a.holder};
	else if (a.type && (!b.type || pointer_contains(a, b)))
		*widest = a;
	else if (!a.type || pointer_contains(b, a))
		*widest = b;
	else
		return false;
	return true;
}

struct pointer pointer_load(struct pointer address)
{
	struct target target = pointer_target(address);
	free(target.path);
	struct pointer loaded =
		pointer_to(target.type ? type_pointee_at(target.type, target.offset) : NULL, 0);
	if (!loaded.type)
		return loaded;
	if (target.type->kind == TYPE_POINTER && !address.holder && !target.is_element)
		loaded.variable = address.variable;
	uint64_t offset = target.offset;
	for (const struct type *type = target.type;
	     type->kind == TYPE_STRUCT && !type->is_library;) {
		const struct type_range *member = type_range_at(type, offset);
		if (!member)
			break;
		if (member->name) {
			loaded.variable = member->name;
			loaded.holder = type;
		}
		offset -= member->offset;
		type = member->type;
	}
	return loaded;
}

/*
 * Whether the pointer, OFFSET into ARRAY, moves over its elements. A compiler folds the 1 of
 * b[i - 1] into the offset, which is then at the end of the array before b.
 */
static bool array_explains(const struct type *array, uint64_t offset, struct pointer pointer)
{
	uint64_t index = offset / array->element->size;
	return pointer.stride % (int64_t)array->element->size == 0 &&
	       offset + pointer.spread < type_reach(array) &&
	       (!array->count || (array->count > 1 && 2 * index < array->count));
}

/* Finds the outermost array in the pointer's type that explains its stride. */
static struct target target_in_array(struct pointer pointer)
{
	const struct type *named = pointer.type;
	while (named->kind == TYPE_ARRAY && !named->is_whole)
		named = named->element;
	AUTO_FREE char *path = string_copy(named->name);
	uint64_t offset = (uint64_t)pointer.offset;
	for (const struct type *type = pointer.type; !type->is_whole;) {
		const struct type_range *member =
			type->kind == TYPE_STRUCT ? type_range_at(type, offset) : NULL;
		if (member) {
			if (member->name)
				string_append(&path, ".%s", member->name);
			offset -= member->offset;
			type = member->type;
		} else if (type->kind != TYPE_ARRAY || offset >= type_reach(type)) {
			break;
		} else if (array_explains(type, offset, pointer)) {
			return (struct target){type->element, offset % type->element->size,
			                       true,          pointer.type,
			                       TAKE(path),    (uint64_t)pointer.offset - offset,
			                       type->count};
		} else {
			string_append(&path, "[]");
			offset %= type->element->size;
			type = type->element;
		}
	}
	return (struct target){0};
}

struct target pointer_target(struct pointer pointer)
{
	const struct type *type = pointer.type;
	if (!type)
		return (struct target){0};
	bool flexible = type_reach(type) > type->size;
	bool inside = (uint64_t)pointer.offset < type_reach(type);
	/* Beyond a struct may be its next element, or just as well what it is the header of. */
	if (!pointer.stride && (inside || !type_is_leaf(type)))
		return (struct target){.type = inside ? type : NULL,
		                       .offset = (uint64_t)pointer.offset};
	int64_t size = (int64_t)type->size;
	if (flexible || type->kind == TYPE_ARRAY || pointer.stride % size)
		return inside ? target_in_array(pointer) : (struct target){0};
	return (struct target){.type = type,
	                       .offset = (uint64_t)((pointer.offset % size + size) % size),
	                       .is_element = true};
}
