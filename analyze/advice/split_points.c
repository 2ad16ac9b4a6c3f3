#include "analyze/advice/split_points.h"

#include "analyze/findings/paths.h"
#include "c2cdb/text.h"

enum {
	/* Parts further apart than this do not come to share a line, wherever their struct starts.
	 */
	DISTANT_BYTES = 128,
	/* Unnamed bytes are worth advice beside named ones from this share of the accesses on. */
	UNNAMED_DIVISOR = 5,
};

/* Consecutive parts that may share a line. */
struct group {
	id_set writers, readers;
};

static void group_free(struct group *group)
{
	vector_free(&group->writers);
	vector_free(&group->readers);
}

static bool set_is_within(const id_set *set, const id_set *other)
{
	return id_set_common(set, other) == set->count;
}

/* Sparse samples show different subsets of one crowd of writers, unless we are STRICT. */
static bool group_takes(const struct group *group, const id_set *writers, const id_set *readers,
                        bool strict)
{
	if (!group->writers.count && !writers->count)
		return true;
	if (strict)
		return id_set_equal(&group->writers, writers) &&
		       id_set_equal(&group->readers, readers);
	/* What only one thread reads loses nothing beside what only that thread writes. */
	if (!writers->count)
		return group->writers.count == 1 && set_is_within(readers, &group->writers);
	if (!group->writers.count)
		return writers->count == 1 && set_is_within(&group->readers, writers);
	return id_set_equal(&group->writers, writers) ||
	       (writers->count > 1 && group->writers.count > 1 &&
	        id_set_common(&group->writers, writers));
}

static struct split_point split_point_between(const struct layout *layout,
                                              const struct field_usage *before,
                                              const struct field_usage *after)
{
	struct split_point split_point = {SPLIT_BYTES, before, after, after, 0};
	const struct layout_object *first = layout_object_at(layout, before->offset);
	const struct layout_object *second = layout_object_at(layout, after->offset);
	if (first && second && first != second)
		split_point.kind = first->kind == OBJECT_GLOBAL ? SPLIT_GLOBALS : SPLIT_BLOCKS;
	const struct layout_member *one = before->member, *other = after->member;
	if (first != second || !one || !other || one == other || !one->path || !other->path)
		return split_point;
	/* An array whose start is unknown has no subscripts to differ in. */
	size_t subscript = path_element_subscript(other->path);
	bool unnumbered = subscript && other->path[subscript + 1] == ']';
	split_point.fork = unnumbered && one->element_index != other->element_index
	                           ? subscript
	                           : paths_fork(one->path, other->path);
	if (split_point.fork)
		split_point.kind = other->path[split_point.fork] == '[' ? SPLIT_ELEMENTS
		                   : path_names_library_member(other->path + split_point.fork)
		                           ? SPLIT_LIBRARY
		                           : SPLIT_FIELDS;
	return split_point;
}

static void split_points_list(const struct struct_context *struct_context, bool kernel, bool strict,
                              split_point_list *split_points)
{
	CLEANUP(group_free) struct group group = {0};
	const struct field_usage *before = NULL;
	vector_for_each(part, &struct_context->parts) {
		const id_set *writers = use_parties(&part->writes, kernel);
		const id_set *readers = use_parties(&part->reads, kernel);
		bool one_lock =
			before && part->is_lock && part->member && part->member == before->member;
		if (before && !one_lock && !group_takes(&group, writers, readers, strict)) {
			if (part->offset < before->offset + before->size + DISTANT_BYTES)
				vector_push(
					split_points,
					split_point_between(&struct_context->layout, before, part));
			group_free(&group);
		} else if (split_points->count &&
		           split_points->items[split_points->count - 1].last == before) {
			split_points->items[split_points->count - 1].last = part;
		}
		id_set_merge(&group.writers, writers);
		id_set_merge(&group.readers, readers);
		before = part;
	}
}

/* How many sides of SEAM are in the array that ELEMENTS is a seam of. */
static int sides_in_array(const struct split_point *split_point, const struct split_point *elements)
{
	const char *array = elements->after->member->path;
	const struct layout_member *one = split_point->before->member,
				   *other = split_point->after->member;
	return (one && path_is_within(one->path, array, elements->fork)) +
	       (other && path_is_within(other->path, array, elements->fork));
}

/* Whether the array of INNER lies in the elements of that of OUTER. */
static bool arrays_nest(const struct split_point *outer, const struct split_point *inner)
{
	AUTO_FREE char *whole = path_pattern(outer->after->member->path, outer->fork + 1);
	AUTO_FREE char *part = path_pattern(inner->after->member->path, inner->fork);
	return text_starts_with(part, whole);
}

/* Padding an array's elements parts it from its neighbours; aligning what is in them pads them. */
static bool split_point_is_moot(const struct split_point *split_point,
                                const split_point_list *split_points)
{
	vector_for_each(other, split_points) {
		if (other->kind == SPLIT_ELEMENTS && split_point->kind != SPLIT_ELEMENTS &&
		    sides_in_array(split_point, other) == 1)
			return true;
		if (other->kind == SPLIT_ELEMENTS && split_point->kind == SPLIT_ELEMENTS &&
		    arrays_nest(split_point, other))
			return true;
		if (other->kind == SPLIT_FIELDS && split_point->kind == SPLIT_ELEMENTS &&
		    sides_in_array(other, split_point) == 2)
			return true;
	}
	return false;
}

static bool unnamed_parts_are_minor(const field_usage_list *parts)
{
	uint64_t all = 0, unnamed = 0;
	vector_for_each(part, parts) {
		uint64_t accesses = part->reads.accesses + part->writes.accesses;
		all += accesses;
		unnamed += part->member && part->member->type ? 0 : accesses;
	}
	return unnamed * UNNAMED_DIVISOR < all;
}

void split_points_find(const struct struct_context *struct_context, bool kernel,
                       split_point_list *split_points)
{
	AUTO_VECTOR split_point_list all = {0};
	split_points_list(struct_context, kernel, false, &all);
	if (!all.count)
		split_points_list(struct_context, kernel, true, &all);
	bool any_named = false;
	vector_for_each(split_point, &all)
		any_named |= split_point->kind != SPLIT_BYTES;
	bool only_named = any_named && unnamed_parts_are_minor(&struct_context->parts);
	vector_for_each(split_point, &all)
		if (!split_point_is_moot(split_point, &all) &&
		    !(only_named && split_point->kind == SPLIT_BYTES))
			vector_push(split_points, *split_point);
}
