#include "collect/naming/leaves.h"

#include <inttypes.h>

/* In place of a member's index: a union that is read as a whole. */
#define ALL_MEMBERS UINT32_MAX

/* A value in the object, on the way to its leaves. */
struct value {
	const struct type *type;
	const char *path, *pattern;
	int64_t offset;
	uint64_t size;
	uint64_t element_size, element_count, element_index;
	bool is_bitfield;
};

struct listing {
	struct layout *layout;
	const struct line_question *line;
	type_route *route; /* to the value in hand */
};

static void value_list(const struct listing *listing, const struct value *value);

static void value_add_leaf(const struct listing *listing, const struct value *value)
{
	vector_push(&listing->layout->members,
	            {(uint32_t)listing->layout->objects.count - 1, string_copy(value->path),
	             string_copy(value->pattern),
	             string_format("%s%s", value->is_bitfield ? BITFIELD_PREFIX : "",
	                           value->type->name),
	             value->offset, value->size, value->type->is_lock, value->element_size,
	             value->element_count, value->element_index, .route = {0}});
	type_route *route =
		&listing->layout->members.items[listing->layout->members.count - 1].route;
	vector_for_each(step, listing->route)
		vector_push(route, *step);
}

static bool value_holds(const struct value *value, const struct line_touch *touch)
{
	return touch->offset >= value->offset &&
	       (uint64_t)(touch->offset - value->offset) < value->size;
}

/* The widest access that starts in the value: 0 if there is none, and 1 if no size is known. */
static uint64_t value_widest_touch(const struct listing *listing, const struct value *value)
{
	uint64_t widest = 0;
	for (size_t i = 0; i < listing->line->touch_count; i++) {
		const struct line_touch *touch = &listing->line->touches[i];
		if (value_holds(value, touch))
			widest = MAXIMUM(widest, MAXIMUM(touch->size, 1U));
	}
	return widest;
}

static void elements_list(const struct listing *listing, const struct value *array,
                          bool subscripted)
{
	uint64_t size = array->type->element->size, count = array->type->count;
	AUTO_FREE char *pattern = string_format("%s[]", array->pattern);
	for (uint64_t index = array->offset < 0 ? (uint64_t)-array->offset / size : 0;
	     index < array->size / size; index++) {
		int64_t offset = array->offset + (int64_t)(index * size);
		if (offset >= listing->line->size)
			break;
		AUTO_FREE char *path =
			subscripted ? string_format("%s[%" PRIu64 "]", array->path, index)
				    : string_format("%s[]", array->path);
		struct value element = {array->type->element,
		                        path,
		                        pattern,
		                        offset,
		                        size,
		                        size,
		                        count,
		                        index,
		                        false};
		if (subscripted && strstr(array->path, "[]") && array->element_size) {
			element.element_size = array->element_size;
			element.element_count = array->element_count;
			element.element_index = array->element_index;
		}
		vector_push(listing->route, {array->type, index, !subscripted});
		value_list(listing, &element);
		listing->route->count--;
	}
}

/* An array of scalars is one leaf if it is untouched, or bytes that hold something else. */
static void array_list(const struct listing *listing, const struct value *value)
{
	const struct type *element = value->type->element;
	uint64_t widest = value_widest_touch(listing, value);
	if (!element->ranges.count && (!widest || (element->size == 1 && widest > 1))) {
		value_add_leaf(listing, value);
		return;
	}
	elements_list(listing, value, true);
}

static char *path_extend(const char *path, const char *name)
{
	return name ? string_format("%s.%s", path, name) : string_copy(path);
}

static void member_list(const struct listing *listing, const struct value *outer,
                        const struct type_range *member)
{
	struct value value = *outer;
	value.offset += (int64_t)member->offset;
	if (member->offset >= outer->size)
		return;
	value.size = MINIMUM(member->size, outer->size - member->offset);
	if (value.offset >= listing->line->size || value.offset + (int64_t)value.size <= 0)
		return;
	AUTO_FREE char *path = path_extend(outer->path, member->name);
	AUTO_FREE char *pattern = path_extend(outer->pattern, member->name);
	value.type = member->type;
	value.is_bitfield = member->is_bitfield;
	value.path = path;
	value.pattern = pattern;
	size_t depth = listing->route->count;
	if (member->member != ALL_MEMBERS)
		vector_push(listing->route, {outer->type, member->member, false});
	value_list(listing, &value);
	listing->route->count = depth;
}

static bool union_reads_as(const struct listing *listing, const struct value *value,
                           const struct type_range *member)
{
	for (size_t i = 0; i < listing->line->touch_count; i++) {
		const struct line_touch *touch = &listing->line->touches[i];
		if (value_holds(value, touch) &&
		    !type_has_leaf(member->type, (uint64_t)(touch->offset - value->offset),
		                   touch->size))
			return false;
	}
	return true;
}

/* If just one member has the leaves that were touched, it is that; else a leaf called "a|b". */
static void union_list(const struct listing *listing, const struct value *value)
{
	const struct type_range *fitting = NULL;
	size_t fitting_count = 0;
	AUTO_FREE char *names = NULL;
	bool all_named = true;
	vector_for_each(member, &value->type->ranges) {
		if (!union_reads_as(listing, value, member))
			continue;
		fitting = member;
		fitting_count++;
		all_named &= member->name != NULL;
		if (member->name)
			string_append(&names, "%s%s", names ? "|" : "", member->name);
	}
	if (fitting_count == 1) {
		member_list(listing, value, fitting);
		return;
	}
	struct type whole = {.name = value->type->name};
	member_list(listing, value,
	            &(struct type_range){all_named ? names : NULL, &whole, 0, value->size, false,
	                                 ALL_MEMBERS});
}

static void value_list(const struct listing *listing, const struct value *value)
{
	const struct type *type = value->type;
	if (type->kind == TYPE_ARRAY && !type->is_whole)
		array_list(listing, value);
	else if (type->is_whole || !type->ranges.count)
		value_add_leaf(listing, value);
	else if (type->kind == TYPE_UNION)
		union_list(listing, value);
	else
		vector_for_each(member, &type->ranges)
			member_list(listing, value, member);
}

/* Adds to ROUTE the way there, if the span lies in another type. */
static const struct type *span_type(const struct typed_span *span, type_route *route)
{
	if (!span->is_array)
		return span->type;
	const struct type *array =
		type_route_to_array(span->outer, span->array_offset, span->type, route);
	if (array)
		return array;
	route->count = 0;
	return type_array_of(span->type, span->count);
}

void layout_add_leaves(struct layout *layout, const struct line_question *line,
                       const struct typed_span *span)
{
	AUTO_VECTOR type_route route = {0};
	struct listing listing = {layout, line, &route};
	struct value whole = {.type = span_type(span, &route),
	                      .path = span->label,
	                      .pattern = span->label,
	                      .offset = span->offset,
	                      .size = span->size};
	struct layout_object *object = &layout->objects.items[layout->objects.count - 1];
	if (object->type)
		object->definition = whole.type;
	if (!whole.type || span->offset >= line->size || span->offset + (int64_t)span->size <= 0)
		return;
	if (span->is_array)
		elements_list(&listing, &whole, !span->is_part);
	else
		value_list(&listing, &whole);
}

void layout_add_whole(struct layout *layout, const char *name)
{
	const struct layout_object *object = &layout->objects.items[layout->objects.count - 1];
	vector_push(&layout->members, {.object = (uint32_t)layout->objects.count - 1,
	                               .path = string_copy(name),
	                               .pattern = string_copy(name),
	                               .offset = object->offset,
	                               .size = object->size});
}
