/* How to split a struct, and what that adds to its size. */
#include <inttypes.h>

#include "analyze/advice/adviser.h"
#include "analyze/findings/paths.h"
#include "c2cdb/text.h"

enum {
	SCALAR_ALIGNMENT_LIMIT = 16
};

/* The struct that is split: a whole object, or one element of an array. */
struct split {
	const struct adviser *adviser;
	int64_t start;
	uint32_t size;
	uint32_t alignment; /* at most */
	size_t path_length; /* of its own path */
	id_set cuts;        /* the offsets in it that come to start a line */
	bool is_rough;      /* some of them were guessed */
};

/* The length of the path to the member that PATH goes into after FORK. */
static size_t member_path_length(const char *path, size_t fork)
{
	return fork + 1 + strcspn(path + fork + 1, ".[");
}

/* Whether the layout has all the members in those bytes; it lacks lines that were hardly used. */
static bool range_is_listed(const struct adviser *adviser, int64_t from, int64_t to)
{
	int64_t size = adviser->recording->rules.recorded_line_size;
	for (int64_t line = from & -size; from < to && line < to; line += size) {
		bool listed = false;
		vector_for_each(member, &adviser->layout->members)
			listed |= (uint64_t)member->offset - (uint64_t)line < (uint64_t)size ||
			          (uint64_t)line - (uint64_t)member->offset < member->size;
		if (!listed)
			return false;
	}
	return true;
}

/* The first and last of the leaves around LEAF that are within LENGTH bytes of its path. */
static void leaves_around(const struct layout *layout, const struct layout_member *leaf,
                          size_t length, const struct layout_member *ends[2])
{
	const struct layout_member *first = leaf, *last = leaf, *all = layout->members.items;
	while (first > all && first[-1].object == leaf->object &&
	       path_is_within(first[-1].path, leaf->path, length))
		first--;
	while (last + 1 < all + layout->members.count && last[1].object == leaf->object &&
	       path_is_within(last[1].path, leaf->path, length))
		last++;
	ends[0] = first;
	ends[1] = last;
}

/* Another element of the array has the same members. */
static void split_cut(struct split *split, int64_t offset)
{
	int64_t size = split->size;
	id_set_add(&split->cuts,
	           (uint32_t)(((offset % size - split->start % size) % size + size) % size));
}

/* The aligned member starts a line, and each struct around it takes whole lines. */
static void split_add_split_point(struct split *split, const struct split_point *split_point)
{
	const struct layout *layout = split->adviser->layout;
	const struct layout_member *leaf = split_point->after->member, *ends[2];
	leaves_around(layout, leaf, member_path_length(leaf->path, split_point->fork), ends);
	split_cut(split, ends[0]->offset);
	for (size_t length = split->path_length + 1; length <= split_point->fork; length++) {
		if (leaf->path[length] != '.')
			continue;
		leaves_around(layout, leaf, length, ends);
		split_cut(split, ends[0]->offset);
		const struct layout_member *next = ends[1] + 1;
		if (next < layout->members.items + layout->members.count &&
		    next->object == leaf->object)
			split_cut(split, next->offset);
		split->is_rough |=
			!range_is_listed(split->adviser, split->start, split->start + split->size);
	}
}

/* Adds the least and the most that the members from one cut to the next can take. */
static void piece_measure(const struct split *split, uint32_t from, uint32_t to, uint64_t sizes[2])
{
	int64_t start = split->start + from, limit = split->start + to, end = start + 1;
	vector_for_each(member, &split->adviser->layout->members)
		if (member->offset >= start && member->offset < limit)
			end = member->offset +
			      (int64_t)MINIMUM(member->size, (uint64_t)(limit - member->offset));
	int64_t least = end - start, most = least;
	if (!range_is_listed(split->adviser, end, limit)) {
		least = MAXIMUM(least, limit - start - split->alignment + 1);
		most = limit - start;
	}
	/* Members that move by less than their alignment are padded anew. */
	uint32_t grain = MINIMUM(split->alignment, SCALAR_ALIGNMENT_LIMIT);
	int64_t slack = from % grain;
	if (from && !(from % sizeof(uint64_t)))
		slack = 0;
	sizes[0] += whole_lines(split->adviser,
	                        (uint64_t)MAXIMUM(least - (slack ? grain - slack : 0), 1));
	sizes[1] += whole_lines(split->adviser, (uint64_t)(most + slack));
}

static void growth_say(struct adviser *adviser, struct split *split,
                       const split_point_list *split_points, const char *subject)
{
	id_set_add(&split->cuts, 0);
	vector_for_each(split_point, split_points)
		split_add_split_point(split, split_point);
	uint64_t sizes[2] = {0, 0};
	for (size_t i = 0; i < split->cuts.count; i++)
		piece_measure(split, split->cuts.items[i],
		              i + 1 < split->cuts.count ? split->cuts.items[i + 1] : split->size,
		              sizes);
	vector_free(&split->cuts);
	say(adviser, "; %s grows by %s%" PRIu64 " bytes.", subject,
	    split->is_rough       ? "about "
	    : sizes[0] < sizes[1] ? "up to "
	                          : "",
	    MAXIMUM(sizes[1], split->size) - split->size);
}

/* A Rust field has no alignment of its own, and nor has a bitfield. */
static bool split_points_need_groups(const struct adviser *adviser,
                                     const split_point_list *split_points)
{
	vector_for_each(split_point, split_points) {
		const struct layout_member *leaf = split_point->after->member;
		if (leaf->type && text_starts_with(leaf->type, BITFIELD_PREFIX) &&
		    !leaf->path[member_path_length(leaf->path, split_point->fork)])
			return true;
	}
	return adviser->language == LANGUAGE_RUST;
}

/* Members that nobody was seen to use could go in any group. */
static bool object_has_idle_members(const struct adviser *adviser, const struct layout_member *leaf)
{
	size_t idle = 0;
	vector_for_each(member, &adviser->layout->members) {
		bool used = member->object != leaf->object;
		vector_for_each(part, adviser->parts)
			used |= part->member == member;
		idle += !used;
	}
	return idle;
}

static void growth_state(struct adviser *adviser, const split_point_list *split_points)
{
	const struct split_point *split_point = split_points->items;
	const char *path = split_point->after->member->path;
	const struct layout_object *object = part_object(adviser, split_point->after);
	size_t root = path_root_length(path);
	size_t subscript = path_array_length(path, split_point->fork);
	bool in_array = path[subscript] == '[';
	const struct layout_member *element =
		in_array ? split_point_element(split_point, subscript) : NULL;
	uint64_t size = element ? element->element_size : object->size;
	if ((in_array && !element) || size > UINT32_MAX || !size ||
	    object->offset < -(int64_t)UINT32_MAX || object->offset > PAGE_BYTES) {
		say(adviser, "; the struct grows by under %zu bytes.",
		    (split_points->count + 1) * adviser->line_size);
		return;
	}
	struct split split = {adviser, object->offset, (uint32_t)size, SCALAR_ALIGNMENT_LIMIT,
	                      .path_length = root};
	/* A heap block's alignment is that of its allocation, and may be less than its type's. */
	if (object->alignment > (object->kind == OBJECT_HEAP ? SCALAR_ALIGNMENT_LIMIT : 0))
		split.alignment = object->alignment;
	split.is_rough = split_points_need_groups(adviser, split_points) &&
	                 object_has_idle_members(adviser, split_point->after->member);
	if (element) {
		const struct layout_member *ends[2];
		split.path_length = (size_t)(strchrnul(path + subscript, '.') - path);
		leaves_around(adviser->layout, element, split.path_length, ends);
		if (subscript == root) {
			split.start += (int64_t)(uint32_t)(element->element_index * size);
		} else {
			split.start = ends[0]->offset;
			split.is_rough |= !range_is_listed(adviser, split.start - 1, split.start);
		}
	}
	growth_say(adviser, &split, split_points,
	           element        ? "each element"
	           : object->type ? object->type
	                          : layout_object_label(object));
}

/* Adds the member that PART is in, of the struct that SEAM divides. */
static void names_add_member(string_list *names, const struct split_point *split_point,
                             const struct field_usage *part)
{
	const char *outer = split_point->after->member->path,
		   *path = part->member ? part->member->path : NULL;
	if (!path || !path_is_within(path, outer, split_point->fork) || !path[split_point->fork])
		return;
	size_t root = path_root_length(path), end = member_path_length(path, split_point->fork);
	size_t start = 1 + (strchr(path + root, '[') ? split_point->fork
	                                             : MINIMUM(root, split_point->fork));
	AUTO_FREE char *name = string_format("%.*s", (int)(end - start), path + start);
	vector_for_each(known, names)
		if (!strcmp(*known, name))
			return;
	vector_push(names, TAKE(name));
}

static void groups_say(struct adviser *adviser, const split_point_list *split_points)
{
	vector_for_each(split_point, split_points) {
		CLEANUP(string_list_free) string_list names = {0};
		for (const struct field_usage *part = split_point->after; part <= split_point->last;
		     part++)
			names_add_member(&names, split_point, part);
		AUTO_FREE char *fields = names_in_words(&names, SIZE_MAX, "`");
		if (split_point == split_points->items)
			say(adviser, "Move %s into a struct with %s", fields, adviser->align);
		else
			say(adviser, ", and %s into another", fields);
	}
}

static bool writers_alternate(const struct adviser *adviser, const split_point_list *split_points)
{
	vector_for_each(split_point, split_points)
		for (const struct split_point *earlier = split_points->items; earlier < split_point;
		     earlier++)
			if (split_point->after->writes.busiest &&
			    !split_point->after->member->element_size &&
			    id_set_equal(use_parties(&split_point->after->writes, adviser->kernel),
			                 use_parties(&earlier->before->writes, adviser->kernel)))
				return true;
	return false;
}

void fields_advise(struct adviser *adviser, const split_point_list *split_points)
{
	CLEANUP(string_list_free) string_list names = {0};
	vector_for_each(split_point, split_points)
		names_add_member(&names, split_point, split_point->after);
	AUTO_FREE char *fields = names_in_words(&names, SIZE_MAX, "`");
	if (split_points_need_groups(adviser, split_points))
		groups_say(adviser, split_points);
	else
		say(adviser, "Start %s%s on a line of its own with %s",
		    names.count > 1 ? "each of " : "", fields, adviser->align);
	growth_state(adviser, split_points);
	if (writers_alternate(adviser, split_points))
		say(adviser,
		    " Fewer lines will do if each thread's members are declared together.");
	adviser->aligned = part_object(adviser, split_points->items[0].after);
}
