#include "collect/naming/leaves.h"

#include <inttypes.h>

/* A part of the object on the way to its leaves. */
struct part {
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
};

static void part_list(const struct listing *listing, const struct part *part);

static void part_add_leaf(const struct listing *listing, const struct part *part)
{
	vector_push(
		&listing->layout->members,
		{(uint32_t)listing->layout->objects.count - 1, string_copy(part->path),
	         string_copy(part->pattern),
	         string_format("%s%s", part->is_bitfield ? BITFIELD_PREFIX : "", part->type->name),
	         part->offset, part->size, part->type->is_lock, part->element_size,
	         part->element_count, part->element_index});
}

static bool part_holds(const struct part *part, const struct line_touch *touch)
{
	return touch->offset >= part->offset &&
	       (uint64_t)(touch->offset - part->offset) < part->size;
}

/* The widest access that starts in the part: 0 if there is none, and 1 if no size is known. */
static uint64_t part_widest_touch(const struct listing *listing, const struct part *part)
{
	uint64_t widest = 0;
	for (size_t i = 0; i < listing->line->touch_count; i++) {
		const struct line_touch *touch = &listing->line->touches[i];
		if (part_holds(part, touch))
			widest = MAXIMUM(widest, MAXIMUM(touch->size, 1U));
	}
	return widest;
}

/* ARRAY's type is that of its elements. */
static void elements_list(const struct listing *listing, const struct part *array, uint64_t count,
                          bool subscripted)
{
	uint64_t size = array->type->size;
	AUTO_FREE char *pattern = string_format("%s[]", array->pattern);
	for (uint64_t index = array->offset < 0 ? (uint64_t)-array->offset / size : 0;
	     index < array->size / size; index++) {
		int64_t offset = array->offset + (int64_t)(index * size);
		if (offset >= listing->line->size)
			break;
		AUTO_FREE char *path =
			subscripted ? string_format("%s[%" PRIu64 "]", array->path, index)
				    : string_format("%s[]", array->path);
		struct part element = {array->type, path,  pattern, offset, size,
		                       size,        count, index,   false};
		if (subscripted && strstr(array->path, "[]") && array->element_size) {
			element.element_size = array->element_size;
			element.element_count = array->element_count;
			element.element_index = array->element_index;
		}
		part_list(listing, &element);
	}
}

/* An array of scalars is one leaf if it is untouched, or bytes that hold something else. */
static void array_list(const struct listing *listing, const struct part *part)
{
	const struct type *element = part->type->element;
	uint64_t widest = part_widest_touch(listing, part);
	if (!element->members.count && (!widest || (element->size == 1 && widest > 1))) {
		part_add_leaf(listing, part);
		return;
	}
	struct part elements = *part;
	elements.type = element;
	elements_list(listing, &elements, part->type->count, true);
}

static char *path_extend(const char *path, const char *name)
{
	return name ? string_format("%s.%s", path, name) : string_copy(path);
}

static void member_list(const struct listing *listing, const struct part *outer,
                        const struct type_member *member)
{
	struct part part = *outer;
	part.offset += (int64_t)member->offset;
	if (member->offset >= outer->size)
		return;
	part.size = MINIMUM(member->size, outer->size - member->offset);
	if (part.offset >= listing->line->size || part.offset + (int64_t)part.size <= 0)
		return;
	AUTO_FREE char *path = path_extend(outer->path, member->name);
	AUTO_FREE char *pattern = path_extend(outer->pattern, member->name);
	part.type = member->type;
	part.is_bitfield = member->is_bitfield;
	part.path = path;
	part.pattern = pattern;
	part_list(listing, &part);
}

static bool union_reads_as(const struct listing *listing, const struct part *part,
                           const struct type_member *member)
{
	for (size_t i = 0; i < listing->line->touch_count; i++) {
		const struct line_touch *touch = &listing->line->touches[i];
		if (part_holds(part, touch) &&
		    !type_has_leaf(member->type, (uint64_t)(touch->offset - part->offset),
		                   touch->size))
			return false;
	}
	return true;
}

/* If just one member has the leaves that were touched, it is that; else a leaf called "a|b". */
static void union_list(const struct listing *listing, const struct part *part)
{
	const struct type_member *fitting = NULL;
	size_t fitting_count = 0;
	AUTO_FREE char *names = NULL;
	bool all_named = true;
	vector_for_each(member, &part->type->members) {
		if (!union_reads_as(listing, part, member))
			continue;
		fitting = member;
		fitting_count++;
		all_named &= member->name != NULL;
		if (member->name)
			string_append(&names, "%s%s", names ? "|" : "", member->name);
	}
	if (fitting_count == 1) {
		member_list(listing, part, fitting);
		return;
	}
	struct type whole = {.name = part->type->name};
	member_list(listing, part,
	            &(struct type_member){all_named ? names : NULL, &whole, 0, part->size, false});
}

static void part_list(const struct listing *listing, const struct part *part)
{
	const struct type *type = part->type;
	if (type->kind == TYPE_ARRAY && !type->is_whole)
		array_list(listing, part);
	else if (type->is_whole || !type->members.count)
		part_add_leaf(listing, part);
	else if (type->kind == TYPE_UNION)
		union_list(listing, part);
	else
		vector_for_each(member, &type->members)
			member_list(listing, part, member);
}

void layout_add_leaves(struct layout *layout, const struct line_question *line,
                       const struct typed_span *span)
{
	struct listing listing = {layout, line};
	struct part whole = {.type = span->type,
	                     .path = span->label,
	                     .pattern = span->label,
	                     .offset = span->offset,
	                     .size = span->size};
	if (span->offset >= line->size || span->offset + (int64_t)span->size <= 0)
		return;
	if (span->is_array)
		elements_list(&listing, &whole, span->count, !span->is_part);
	else
		part_list(&listing, &whole);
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
