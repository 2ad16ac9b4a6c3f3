/* How to keep array elements, globals, heap blocks and other bytes apart. */
#include <inttypes.h>

#include "analyze/advice/adviser.h"
#include "analyze/findings/paths.h"
#include "c2cdb/text.h"

enum {
	/* Past this, padding every element wastes more cache than the sharing costs. */
	LARGE_ARRAY_ELEMENTS = 1024,
};

const struct layout_member *split_point_element(const struct split_point *split_point,
                                                size_t subscript)
{
	const struct layout_member *sides[] = {split_point->after->member,
	                                       split_point->before->member};
	for (size_t i = 0; i < ARRAY_COUNT(sides); i++)
		if (sides[i]->element_size && path_element_subscript(sides[i]->path) == subscript)
			return sides[i];
	return NULL;
}

/* Says how to align what the first LENGTH bytes of a member's PATH lead to. PATH may be NULL. */
static void alignment_say(struct adviser *adviser, const char *path, size_t length)
{
	bool is_struct = path && strchr(path + length, '.');
	/* Only the types of the language's library have a namespace in their names. */
	bool is_library =
		is_struct &&
		(memmem(path, strcspn(path, "<.["), "::", 2) || text_starts_with(path, "Arc<")) &&
		length == path_root_length(path);
	if (!is_struct || is_library)
		say(adviser, "by wrapping %s in a struct with %s",
		    is_library ? "its contents" : "it", adviser->align);
	else
		say(adviser, "with %s on its %s", adviser->align,
		    adviser->language == LANGUAGE_C ? "first member" : "type");
}

void elements_advise(struct adviser *adviser, const split_point_list *split_points)
{
	const struct split_point *split_point = split_points->items;
	const struct layout_member *element = split_point_element(split_point, split_point->fork);
	const char *path = split_point->after->member->path;
	uint64_t size = element ? element->element_size : 0, padded = whole_lines(adviser, size);
	AUTO_FREE char *pattern = path_pattern(path, split_point->fork);
	AUTO_FREE char *whole = string_format("%s[]", pattern);
	AUTO_FREE char *array = path_shortened(whole);
	if (!size)
		say(adviser, "Pad each element of `%s` to a multiple of %u bytes, ", array,
		    adviser->line_size);
	else if (size == padded)
		say(adviser,
		    "The elements of `%s` are whole lines long but do not start on one: align "
		    "each, ",
		    array);
	else
		say(adviser, "Pad each element of `%s` from %" PRIu64 " to %" PRIu64 " bytes, ",
		    array, size, padded);
	alignment_say(adviser, path, split_point->fork);
	if (size && size == padded)
		say(adviser, "; that costs under %u bytes", adviser->line_size);
	else if (element && element->element_count)
		say(adviser, "; %s array grows by %" PRIu64 " bytes",
		    pattern[path_array_length(pattern, strlen(pattern))] == '[' ? "each such"
		                                                                : "the",
		    (padded - size) * element->element_count);
	say(adviser, ".");
	if (element && element->element_count > LARGE_ARRAY_ELEMENTS)
		say(adviser,
		    " Or, at no cost, give each thread whole lines of consecutive elements.");
	adviser->aligned = part_object(adviser, split_point->after);
}

/* The objects beside some seams. */
struct neighbours {
	string_list written, only_read, sites;
	uint64_t padding; /* that rounds the written ones up to whole lines */
	const struct field_usage *last_written;
};

static void neighbours_free(struct neighbours *neighbours)
{
	string_list_free(&neighbours->written);
	string_list_free(&neighbours->only_read);
	string_list_free(&neighbours->sites);
}

static bool object_is_written(const struct adviser *adviser, const struct layout_object *object)
{
	vector_for_each(part, adviser->parts)
		if (part->writes.busiest && part_object(adviser, part) == object)
			return true;
	return false;
}

static struct neighbours neighbours_find(const struct adviser *adviser)
{
	struct neighbours found = {0};
	vector_for_each(part, adviser->parts) {
		const struct layout_object *object = part_object(adviser, part);
		if (!object ||
		    (found.last_written && object == part_object(adviser, found.last_written)))
			continue;
		bool written = object_is_written(adviser, object);
		name_set_add(written ? &found.written : &found.only_read,
		             layout_object_label(object));
		if (!written)
			continue;
		name_set_add(&found.sites, object->allocated_at);
		found.padding += whole_lines(adviser, object->size) - object->size;
		found.last_written = part;
	}
	return found;
}

void globals_advise(struct adviser *adviser, const split_point_list *split_points)
{
	(void)split_points;
	CLEANUP(neighbours_free) struct neighbours globals = neighbours_find(adviser);
	AUTO_FREE char *written = names_in_words(&globals.written, SIZE_MAX, "`");
	AUTO_FREE char *only_read = names_in_words(&globals.only_read, NAME_LIMIT, "`");
	const char *each = globals.written.count > 1 ? "each" : "it";
	if (globals.only_read.count)
		say(adviser, "Move %s away from the read-mostly %s", written, only_read);
	else
		say(adviser, "Move %s apart", written);
	say(adviser,
	    ": wrap %s in a struct with %s, so that nothing else fits in its line. That adds "
	    "%" PRIu64 " bytes.",
	    each, adviser->align, globals.padding);
}

void blocks_advise(struct adviser *adviser, const split_point_list *split_points)
{
	CLEANUP(neighbours_free) struct neighbours blocks = neighbours_find(adviser);
	const struct field_usage *part =
		blocks.last_written ? blocks.last_written : split_points->items[0].after;
	const struct layout_object *block = part_object(adviser, part);
	uint64_t padded = whole_lines(adviser, block->size);
	say(adviser, "Two %s share the line. ", blocks.sites.count ? "heap blocks" : "objects");
	if (object_is_allocated(adviser, block) &&
	    (adviser->language == LANGUAGE_C ||
	     (adviser->language == LANGUAGE_CXX && !block->type))) {
		AUTO_FREE char *sites = names_in_words(&blocks.sites, NAME_LIMIT, "");
		say(adviser, "Allocate whole lines %s %s, as with aligned_alloc(%u, %" PRIu64 ")",
		    blocks.sites.count ? "at" : "for each",
		    blocks.sites.count ? sites : layout_object_label(block), adviser->line_size,
		    padded);
	} else {
		const char *path = part->member ? part->member->path : NULL;
		say(adviser, "Give each %s whole lines, ", layout_object_label(block));
		alignment_say(adviser, path, path ? path_root_length(path) : 0);
		adviser->aligned = block;
	}
	say(adviser, "; it grows by %" PRIu64 " bytes.", padded - block->size);
}

void library_advise(struct adviser *adviser, const split_point_list *split_points)
{
	const char *path = split_points->items[0].after->member->path;
	size_t length = path_root_length(path);
	while (length < split_points->items[0].fork && !path_names_library_member(path + length))
		length++;
	say(adviser,
	    "The threads use different members inside `%.*s`, whose layout is the library's. Give "
	    "each thread one of its own, or pass work over in batches.",
	    (int)length, path);
}

void bytes_advise(struct adviser *adviser, const split_point_list *split_points)
{
	CLEANUP(string_list_free) string_list places = {0};
	CLEANUP(string_list_free) string_list users = {0};
	bool all_written = true;
	vector_for_each(split_point, split_points) {
		const struct field_usage *part = split_point->after;
		const struct access_group *user =
			part->writes.busiest ? part->writes.busiest : part->reads.busiest;
		all_written &= part->writes.busiest != NULL;
		vector_push(&places, string_format("%u", part->offset % adviser->line_size));
		name_set_add(&users, recording_code(adviser->recording, user->code)->name);
	}
	AUTO_FREE char *offsets = names_in_words(&places, SIZE_MAX, "");
	AUTO_FREE char *functions = names_in_words(&users, 2, "");
	say(adviser,
	    "Start the data at %s %s (%s by %s) on a line of its own with %s; that adds up to "
	    "%zu bytes.",
	    places.count > 1 ? "each of offsets" : "offset", offsets,
	    all_written ? "written" : "used", functions, adviser->align,
	    (places.count + 1) * adviser->line_size);
}
