/* Words each kind of change, in the idiom of the program's language. */
#include <inttypes.h>

#include "analyze/advice/advice.h"
#include "analyze/findings/paths.h"
#include "analyze/findings/routes.h"

enum {
	NAME_LIMIT = 4,
	GROUP_NAME_LIMIT = 3,
	LONG_BYTES = 8,
};

struct wording {
	const struct remedy *remedy;
	const struct change *change;
	const struct idiom *idiom;
	uint32_t line_size;
	char *text;
};

#define say(wording, ...) string_append(&(wording)->text, __VA_ARGS__)

/* Says LEAD and then PHRASE, unless that is NULL. */
static void phrase_say(struct wording *wording, const char *lead, const char *phrase,
                       struct phrase_values values)
{
	if (!phrase)
		return;
	values.line = wording->line_size;
	values.stride = values.stride ? values.stride : wording->line_size / LONG_BYTES;
	AUTO_FREE char *filled = phrase_fill(phrase, values);
	say(wording, "%s%s", lead, filled);
}

const char *member_label(const struct type_member *member)
{
	return member->name ? member->name : member->type->name;
}

char *change_type_label(const struct change *change)
{
	if (!strstr(change->type->name, "{...}"))
		return string_copy(change->type->name);
	vector_for_each(field, &change->fields) {
		const struct layout_member *member = field->usage->member;
		for (size_t step = 0; member && step < member->route.count; step++) {
			if (member->route.items[step].type != change->type)
				continue;
			AUTO_FREE char *pattern = route_pattern(member, step);
			if (!strstr(pattern, "{...}"))
				return string_format("the struct of `%s`", pattern);
		}
	}
	return string_copy("the struct");
}

static void growth_say(struct wording *wording)
{
	const struct change *change = wording->change;
	if (!change->arrangement.is_exact || wording->idiom->hides_layout)
		return;
	AUTO_FREE char *label = change_type_label(change);
	uint64_t before = change->type->size, after = change->arrangement.shape.size;
	if (after > before)
		say(wording, "; %s grows by %" PRIu64 " bytes, to %" PRIu64, label, after - before,
		    after);
	else
		say(wording, "; %s then takes %" PRIu64 " bytes", label, after);
}

/* The thread, if it has a name of its own; else the function. Neither varies between runs. */
static const char *writer_name(const struct recording *recording, const struct member_usage *member)
{
	const char *name = member->writers.count == 1
	                           ? recording_thread(recording, member->writers.items[0])->comm
	                           : NULL;
	size_t namesakes = 0;
	vector_for_each(thread, &recording->threads)
		namesakes += name && thread->comm && !strcmp(thread->comm, name);
	return namesakes == 1 ? name : recording_code(recording, member->writer_code)->name;
}

static void group_say(struct wording *wording, uint32_t group)
{
	const struct struct_usage *usage = &wording->change->usage;
	CLEANUP(string_list_free) string_list names = {0};
	CLEANUP(string_list_free) string_list writers = {0};
	for (size_t i = 0; i < usage->type->members.count; i++) {
		if (usage->members[i].group != group)
			continue;
		vector_push(&names, string_copy(member_label(&usage->type->members.items[i])));
		if (usage->members[i].writer_code)
			name_set_add(&writers, writer_name(&wording->remedy->analysis->recording,
			                                   &usage->members[i]));
	}
	AUTO_FREE char *members = names_in_words(&names, GROUP_NAME_LIMIT, "`");
	AUTO_FREE char *functions = names_in_words(&writers, 1, "");
	if (group == GROUP_READ_MOSTLY || !writers.count)
		say(wording, "%s (read-mostly)", members);
	else
		say(wording, "%s (written by %s)", members, functions);
}

static void groups_say(struct wording *wording)
{
	const struct change *change = wording->change;
	say(wording, "Group the members by their users, and start each group on a line");
	phrase_say(wording, " ", wording->change->pads ? "with padding" : wording->idiom->means,
	           (struct phrase_values){0});
	AUTO_VECTOR id_set said = {0};
	vector_for_each(placed, &change->arrangement.members) {
		uint32_t group = change->usage.members[placed->index].group;
		if (group == GROUP_NONE || id_set_has(&said, group))
			continue;
		say(wording, "%s", said.count ? "; " : ": ");
		id_set_add(&said, group);
		group_say(wording, group);
	}
}

static void members_say(struct wording *wording)
{
	const struct change *change = wording->change;
	CLEANUP(string_list_free) string_list names = {0};
	uint64_t padding = 0;
	bool has_bitfield = false;
	vector_for_each(placed, &change->arrangement.members) {
		const struct type_member *member = &change->type->members.items[placed->index];
		if (!placed->is_separated)
			continue;
		vector_push(&names, string_copy(member_label(member)));
		padding = MAXIMUM(padding, placed->padding);
		has_bitfield |= member->bit_size > 0;
	}
	AUTO_FREE char *list = names_in_words(&names, SIZE_MAX, "`");
	AUTO_FREE char *each = string_format("%s%s", names.count > 1 ? "each of " : "", list);
	if (wording->change->pads) {
		say(wording, "Put up to %" PRIu64 " bytes of padding before %s", padding, each);
	} else if (has_bitfield &&
	           change_separation(wording->remedy, change) == SEPARATE_BY_ALIGNING) {
		/* A bitfield takes no alignment. */
		say(wording, "Move %s into a struct", each);
		phrase_say(wording, " ", wording->idiom->means, (struct phrase_values){0});
		return;
	} else {
		phrase_say(wording, "", wording->idiom->members,
		           (struct phrase_values){each, .pad = padding});
	}
	growth_say(wording);
}

static char *array_label(const struct shared_array *array)
{
	AUTO_FREE char *whole = string_format("%s[]", array->pattern);
	AUTO_FREE char *shortened = path_shortened(whole);
	return string_format("`%s`", shortened);
}

static void scanning_say(struct wording *wording, uint64_t padded)
{
	const struct shared_array *array = &wording->change->array;
	if (!array->scanning_code || !array->element_size || padded <= array->element_size)
		return;
	uint64_t count = array->type->count, line = wording->line_size;
	say(wording, " %s reads other threads' elements too, and to read them all it will touch ",
	    recording_code(&wording->remedy->analysis->recording, array->scanning_code)->name);
	if (count)
		say(wording, "%" PRIu64 " lines in place of %" PRIu64,
		    round_up(count * padded, line) / line,
		    round_up(count * array->element_size, line) / line);
	else
		say(wording, "a line for each");
	say(wording, ": let it look seldom.");
}

/* PADDED is 0 if it is unknown. HOW gives an element whole lines. */
static void padding_say(struct wording *wording, uint64_t padded, const char *how, uint64_t pad)
{
	const struct shared_array *array = &wording->change->array;
	AUTO_FREE char *label = array_label(array);
	uint64_t size = array->element_size;
	if (!size || !padded)
		say(wording, "Pad each element of %s to a multiple of %u bytes", label,
		    wording->line_size);
	else if (size == padded)
		say(wording,
		    "The elements of %s are whole lines long but do not start on one: align each",
		    label);
	else
		say(wording, "Pad each element of %s from %" PRIu64 " to %" PRIu64 " bytes", label,
		    size, padded);
	phrase_say(wording, ", ", how, (struct phrase_values){.pad = pad});
	if (size && padded > size && array->type->count)
		say(wording, "; %s array grows by %" PRIu64 " bytes",
		    strchr(array->pattern + path_root_length(array->pattern), '[') ? "each such"
		                                                                   : "the",
		    (padded - size) * array->type->count);
	say(wording, ".");
	scanning_say(wording, padded);
}

static void allocation_say(struct wording *wording)
{
	CLEANUP(string_list_free) string_list sites = {0};
	bool is_allocated = false;
	vector_for_each(field, &wording->change->fields) {
		const struct layout_object *object = field_object(*field);
		if (!object || !field_is_allocated(wording->remedy, *field) ||
		    (object->kind == OBJECT_HEAP && object->alignment >= wording->line_size))
			continue;
		is_allocated = true;
		name_set_add(&sites, object->allocated_at);
	}
	AUTO_FREE char *places = names_in_words(&sites, NAME_LIMIT, "");
	AUTO_FREE char *at = string_format("%s%s", sites.count ? " at " : "", places);
	if (is_allocated && !wording->change->pads)
		phrase_say(wording, " ", wording->idiom->allocation,
		           (struct phrase_values){.names = at});
}

static void instances_say(struct wording *wording)
{
	const struct change *change = wording->change;
	const struct arrangement *arrangement = &change->arrangement;
	const char *how =
		wording->change->pads ? "with padding at its end" : wording->idiom->struct_lines;
	if (change->array.type && !wording->idiom->hides_layout) {
		uint64_t padded = round_up(change->array.element_size, wording->line_size);
		padding_say(wording, arrangement->is_exact ? arrangement->shape.size : padded, how,
		            arrangement->end_padding);
		return;
	}
	AUTO_FREE char *label = change_type_label(change);
	say(wording, "Two objects share the line. Give each %s whole lines", label);
	phrase_say(wording, ", ", how, (struct phrase_values){.pad = arrangement->end_padding});
	growth_say(wording);
	say(wording, ".");
}

static void struct_say(struct wording *wording)
{
	const struct arrangement *arrangement = &wording->change->arrangement;
	if (arrangement->is_reordered) {
		groups_say(wording);
		growth_say(wording);
	} else if (arrangement_separated_count(arrangement)) {
		members_say(wording);
	}
	if (wording->text)
		say(wording, ".%s", arrangement->end_padding ? " " : "");
	if (!wording->text || arrangement->end_padding)
		instances_say(wording);
	allocation_say(wording);
}

static void stride_say(struct wording *wording, const char *label, uint64_t size)
{
	phrase_say(
		wording, "", wording->idiom->array,
		(struct phrase_values){label, .stride = round_up(wording->line_size, size) / size});
	say(wording, ".");
}

static void elements_say(struct wording *wording)
{
	const struct shared_array *array = &wording->change->array;
	AUTO_FREE char *label = array_label(array);
	uint64_t padded = round_up(array->element_size, wording->line_size);
	if (wording->idiom->array && array->element_size) {
		stride_say(wording, label, array->element_size);
		return;
	}
	padding_say(wording, padded, wording->idiom->value_lines, padded - array->element_size);
	allocation_say(wording);
}

static void partition_say(struct wording *wording)
{
	const struct shared_array *array = &wording->change->array;
	const struct layout_object *object = field_object(wording->change->fields.items[0]);
	AUTO_FREE char *label = array->type ? array_label(array)
	                        : object && object->allocated_at
	                                ? string_format("the block from %s", object->allocated_at)
	                                : string_copy("this memory");
	uint64_t size = array->element_size, line = wording->line_size;
	say(wording,
	    "The threads use neighbouring elements of %s, many each. Give each thread a block of "
	    "consecutive elements that starts on a line and takes whole lines",
	    label);
	if (size)
		say(wording,
		    " (a multiple of %" PRIu64 " elements), or a copy of its own to combine "
		    "later. Padding each element would take %" PRIu64 " times the memory",
		    line / MINIMUM(size & -size, line), round_up(size, line) / size);
	say(wording, ".");
}

/* The objects of a change's fields. */
struct neighbours {
	string_list written, only_read, sites;
	const struct layout_object *last_written;
};

static void neighbours_free(struct neighbours *neighbours)
{
	string_list_free(&neighbours->written);
	string_list_free(&neighbours->only_read);
	string_list_free(&neighbours->sites);
}

static struct neighbours neighbours_find(const struct change *change)
{
	struct neighbours found = {0};
	vector_for_each(field, &change->fields) {
		const struct layout_object *object = field_object(*field);
		bool written = false;
		vector_for_each(other, &change->fields)
			written |= field_object(*other) == object &&
			           !field_is_read_mostly(other->usage);
		name_set_add(written ? &found.written : &found.only_read,
		             layout_object_label(object));
		name_set_add(&found.sites, written ? object->allocated_at : NULL);
		found.last_written = written || !found.last_written ? object : found.last_written;
	}
	return found;
}

static void globals_say(struct wording *wording)
{
	CLEANUP(neighbours_free) struct neighbours globals = neighbours_find(wording->change);
	AUTO_FREE char *written = names_in_words(&globals.written, SIZE_MAX, "`");
	AUTO_FREE char *only_read = names_in_words(&globals.only_read, NAME_LIMIT, "`");
	if (globals.only_read.count)
		say(wording, "Move %s away from the read-mostly %s", written, only_read);
	else
		say(wording, "Move %s apart", written);
	phrase_say(wording, ": ", wording->idiom->globals, (struct phrase_values){0});
	say(wording, ".");
}

static void allocations_say(struct wording *wording)
{
	CLEANUP(neighbours_free) struct neighbours blocks = neighbours_find(wording->change);
	const struct layout_object *block = blocks.last_written;
	if (!block)
		return;
	uint64_t padded = round_up(block->size, wording->line_size);
	enum language language = wording->idiom->language;
	say(wording, "Two %s share the line. ", blocks.sites.count ? "heap blocks" : "objects");
	if (!wording->idiom->is_kernel &&
	    (language == LANGUAGE_C || (language == LANGUAGE_CXX && !block->type)) &&
	    field_is_allocated(wording->remedy, wording->change->fields.items[0])) {
		AUTO_FREE char *sites = names_in_words(&blocks.sites, NAME_LIMIT, "");
		say(wording, "Allocate whole lines %s %s, as with aligned_alloc(%u, %" PRIu64 ")",
		    blocks.sites.count ? "at" : "for each",
		    blocks.sites.count ? sites : layout_object_label(block), wording->line_size,
		    padded);
	} else {
		say(wording, "Give each %s whole lines", layout_object_label(block));
		phrase_say(wording, ", ", wording->idiom->value_lines,
		           (struct phrase_values){.pad = padded - block->size});
	}
	if (!wording->idiom->hides_layout)
		say(wording, "; it grows by %" PRIu64 " bytes", padded - block->size);
	say(wording, ".");
}

static void library_say(struct wording *wording)
{
	if (!wording->change->type) {
		say(wording,
		    "These are the Go runtime's own variables, which no change to your types "
		    "moves. Allocate less, or hand work between goroutines in larger batches.");
		return;
	}
	const struct layout_member *member = wording->change->fields.items[0].usage->member;
	size_t step = 0;
	while (step < member->route.count &&
	       member->route.items[step].type != wording->change->type)
		step++;
	AUTO_FREE char *pattern = route_pattern(member, step);
	say(wording,
	    "The threads use different members inside `%s`, whose layout is the library's. Give "
	    "each "
	    "thread one of its own, or pass work over in batches.",
	    pattern);
}

static void offsets_say(struct wording *wording)
{
	CLEANUP(string_list_free) string_list places = {0};
	CLEANUP(string_list_free) string_list users = {0};
	const struct located_field *first = wording->change->fields.items, *before = first;
	if (wording->idiom->language == LANGUAGE_JAVASCRIPT) {
		stride_say(wording, NULL,
		           first->usage->size ? first->usage->size : sizeof(int32_t));
		return;
	}
	bool all_written = true;
	vector_for_each(field, &wording->change->fields) {
		const struct field_usage *usage = field->usage;
		bool starts =
			field->line == first->line &&
			fields_conflict(before->usage, usage, field->line->line->stored.kernel);
		before = field;
		const struct access_group *user =
			usage->writes.busiest ? usage->writes.busiest : usage->reads.busiest;
		if (!starts || !user)
			continue;
		all_written &= usage->writes.busiest != NULL;
		vector_push(&places, string_format("%u", usage->offset));
		name_set_add(
			&users,
			recording_code(&wording->remedy->analysis->recording, user->code)->name);
	}
	AUTO_FREE char *offsets = names_in_words(&places, SIZE_MAX, "");
	AUTO_FREE char *functions = names_in_words(&users, 2, "");
	say(wording, "Start the data at %s %s (%s by %s) on a line of its own",
	    places.count > 1 ? "each of offsets" : "offset", offsets,
	    all_written ? "written" : "used", functions);
	phrase_say(wording, " ", wording->idiom->means, (struct phrase_values){0});
	say(wording, "; that adds up to %zu bytes.", (places.count + 1) * wording->line_size);
}

char *change_in_words(const struct remedy *remedy, const struct change *change)
{
	static void (*const sayers[CHANGE_KIND_COUNT])(struct wording *) = {
		struct_say,      elements_say, partition_say, globals_say,
		allocations_say, library_say,  offsets_say};
	struct wording wording = {remedy, change, remedy->idiom, remedy->analysis->line_size, NULL};
	sayers[change->kind](&wording);
	return wording.text ? wording.text : string_copy("");
}
