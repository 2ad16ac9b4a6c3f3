/* Says what to change. Each place where neighbouring parts belong to different parties is a seam;
 * what lies on its two sides decides the remedy. */
#include <fnmatch.h>
#include <inttypes.h>

#include "analyze/session/findings.h"
#include "c2cdb/text.h"

enum seam_kind {
	SEAM_FIELDS,   /* two members of one struct */
	SEAM_ELEMENTS, /* two elements of one array */
	SEAM_GLOBALS,
	SEAM_BLOCKS, /* two heap blocks, or two instances of a type */
	SEAM_BYTES,  /* nothing more is known */
	SEAM_KIND_COUNT
};

struct seam {
	const struct part *before, *after;
};

typedef VECTOR(struct seam) seam_list;

enum language {
	LANGUAGE_C,
	LANGUAGE_CPP,
	LANGUAGE_RUST
};

struct adviser {
	const struct recording *recording;
	const struct finding *finding;
	const struct stored_line *line;
	const struct layout *layout;
	uint32_t line_size;
	enum language language;
	char *align; /* "alignas(64)", in the workload's language */
	seam_list seams[SEAM_KIND_COUNT];
	char *advice;
};

enum {
	NAME_LIMIT = 4,
	/* Past this, padding every element wastes more cache than the sharing costs. */
	LARGE_ARRAY_ELEMENTS = 1024,
};

#define say(adviser, ...) string_append(&(adviser)->advice, __VA_ARGS__)

static void sentence_start(struct adviser *adviser)
{
	say(adviser, "%s", adviser->advice ? " " : "");
}

static uint64_t whole_lines(const struct adviser *adviser, uint64_t size)
{
	return (size + adviser->line_size - 1) & -(uint64_t)adviser->line_size;
}

static const struct layout_object *part_object(const struct adviser *adviser,
                                               const struct part *part)
{
	return layout_object_at(adviser->layout, part->offset);
}

static const char *line_mapping(const struct adviser *adviser)
{
	const char *path = recording_mapping(adviser->recording, adviser->line->mapping)->path;
	return path ? path : "";
}

static bool line_may_be_heap(const struct adviser *adviser)
{
	const char *path = line_mapping(adviser);
	return !strcmp(path, "[heap]") || !strcmp(path, "//anon") ||
	       text_starts_with(path, "[anon");
}

static bool object_is_allocated(const struct adviser *adviser, const struct layout_object *object)
{
	return object->kind == OBJECT_HEAP ||
	       (object->kind == OBJECT_TYPED && line_may_be_heap(adviser));
}

static const id_set *use_parties(const struct adviser *adviser, const struct part_use *use)
{
	return adviser->line->kernel ? &use->cpus : &use->threads;
}

/* Sparse samples show different subsets of one crowd of writers, unless we are STRICT. */
static bool parts_belong_together(const struct adviser *adviser, const struct part *first,
                                  const struct part *second, bool strict)
{
	const id_set *writers = use_parties(adviser, &first->writes);
	const id_set *others = use_parties(adviser, &second->writes);
	if (!writers->count && !others->count)
		return true;
	if (strict)
		return id_set_equal(writers, others) &&
		       id_set_equal(use_parties(adviser, &first->reads),
		                    use_parties(adviser, &second->reads));
	return id_set_equal(writers, others) ||
	       (writers->count > 1 && others->count > 1 && id_set_common(writers, others));
}

/* The place of the '.' or '[' after which two paths part; 0 if they share no start. */
static size_t paths_fork(const char *first, const char *second)
{
	size_t fork = 0;
	for (size_t i = 0; first[i] && first[i] == second[i]; i++)
		if (first[i] == '.' || first[i] == '[')
			fork = i;
	return fork;
}

static size_t seam_fork(const struct seam *seam)
{
	const struct layout_member *before = seam->before->member, *after = seam->after->member;
	/* An array whose start is unknown has no subscripts to differ in. */
	const char *unnumbered = strstr(after->path, "[]");
	if (unnumbered && before->element_index != after->element_index)
		return (size_t)(unnumbered - after->path);
	return paths_fork(before->path, after->path);
}

static enum seam_kind seam_classify(const struct adviser *adviser, const struct seam *seam)
{
	const struct layout_object *first = part_object(adviser, seam->before);
	const struct layout_object *second = part_object(adviser, seam->after);
	if (!first || !second)
		return SEAM_BYTES;
	if (first != second)
		return first->kind == OBJECT_GLOBAL ? SEAM_GLOBALS : SEAM_BLOCKS;
	const struct layout_member *before = seam->before->member, *after = seam->after->member;
	if (!before || !after || before == after || !before->path || !after->path)
		return SEAM_BYTES;
	return after->path[seam_fork(seam)] == '[' ? SEAM_ELEMENTS : SEAM_FIELDS;
}

static size_t seams_find(struct adviser *adviser, bool strict)
{
	const part_list *parts = &adviser->finding->parts;
	size_t found = 0;
	for (size_t i = 1; i < parts->count; i++) {
		struct seam seam = {&parts->items[i - 1], &parts->items[i]};
		if (parts_belong_together(adviser, seam.before, seam.after, strict))
			continue;
		seam_list *seams = &adviser->seams[seam_classify(adviser, &seam)];
		vector_push(seams, seam);
		found++;
	}
	return found;
}

static void allocation_advise(struct adviser *adviser, const struct layout_object *object)
{
	if (!object_is_allocated(adviser, object) || object->alignment >= adviser->line_size ||
	    adviser->language == LANGUAGE_RUST)
		return;
	if (adviser->language == LANGUAGE_CPP) {
		say(adviser, " From C++17 on, new and the containers honour the alignment; malloc "
		             "does not.");
		return;
	}
	say(adviser, " Allocate it with aligned_alloc(%u, ...)", adviser->line_size);
	if (object->allocated_at)
		say(adviser, " at %s", object->allocated_at);
	say(adviser, ", as malloc ignores the alignment.");
}

/* The size of a struct once each seam's member starts a line. START is its offset in the line. */
static uint64_t size_after_split(const struct adviser *adviser, const seam_list *seams,
                                 int64_t start, uint64_t size)
{
	uint64_t shift = 0;
	vector_for_each(seam, seams) {
		uint64_t offset = (uint64_t)seam->after->member->offset - (uint64_t)start;
		if (offset < size)
			shift = whole_lines(adviser, offset + shift) - offset;
	}
	return whole_lines(adviser, size + shift);
}

static void growth_state(struct adviser *adviser, const seam_list *seams)
{
	const struct layout_member *member = seams->items[0].after->member;
	const struct layout_object *object = part_object(adviser, seams->items[0].after);
	size_t fork = seam_fork(seams->items);
	const char *subscript = strrchr(member->path, '[');
	if (member->element_size && subscript == member->path + strcspn(member->path, ".[")) {
		uint64_t size = member->element_size;
		int64_t start = (int64_t)((uint64_t)object->offset + member->element_index * size);
		say(adviser, "; each element grows by %" PRIu64 " bytes.",
		    size_after_split(adviser, seams, start, size) - size);
		return;
	}
	/* An inner struct also moves within the outer one, by an amount that is not known here. */
	bool nested = memchr(member->path, '.', fork);
	say(adviser, "; %s grows by %s%" PRIu64 " bytes.",
	    object->type ? object->type : layout_object_label(object), nested ? "about " : "",
	    size_after_split(adviser, seams, object->offset, object->size) - object->size);
}

static void fields_advise(struct adviser *adviser, const seam_list *seams)
{
	CLEANUP(string_list_free) string_list names = {0};
	vector_for_each(seam, seams) {
		size_t fork = seam_fork(seam);
		const char *rest = seam->after->member->path + (fork ? fork + 1 : 0);
		AUTO_FREE char *name = string_format("%.*s", (int)strcspn(rest, ".["), rest);
		name_set_add(&names, name);
	}
	AUTO_FREE char *fields = names_in_words(&names, SIZE_MAX, "`");
	say(adviser, "Start %s%s on a line of its own %s %s", names.count > 1 ? "each of " : "",
	    fields, adviser->language == LANGUAGE_RUST ? "by wrapping it in a struct with" : "with",
	    adviser->align);
	growth_state(adviser, seams);
	const struct layout_member *member = seams->items[0].after->member;
	const struct layout_object *object = part_object(adviser, seams->items[0].after);
	if (!member->element_size && (uint64_t)object->offset + object->size > adviser->line_size)
		say(adviser,
		    " Members from the next line will move up beside it: align the first of "
		    "them too if other threads use them.");
	allocation_advise(adviser, object);
}

/* A member tells of its innermost array only, which may not be the one that the seam is in. */
static const struct layout_member *seam_element(const struct seam *seam)
{
	size_t fork = seam_fork(seam);
	const struct layout_member *sides[] = {seam->after->member, seam->before->member};
	for (size_t i = 0; i < ARRAY_COUNT(sides); i++)
		if (sides[i]->element_size && sides[i]->path[fork] &&
		    !strchr(sides[i]->path + fork + 1, '['))
			return sides[i];
	return NULL;
}

static void elements_advise(struct adviser *adviser, const seam_list *seams)
{
	const struct seam *seam = seams->items;
	const struct layout_object *object = part_object(adviser, seam->after);
	const struct layout_member *element = seam_element(seam);
	const char *path = seam->after->member->path;
	size_t fork = seam_fork(seam);
	AUTO_FREE char *array = string_format("`%.*s[]`", (int)fork, path);
	if (!element) {
		say(adviser,
		    "Pad each element of %s to a multiple of %u bytes, with %s on its type.", array,
		    adviser->line_size, adviser->align);
	} else if (element->element_size % adviser->line_size == 0) {
		say(adviser,
		    "The elements of %s are whole lines long but do not start on one: put %s "
		    "on their type, which costs under %u bytes.",
		    array, adviser->align, adviser->line_size);
	} else {
		uint64_t size = element->element_size, padded = whole_lines(adviser, size);
		say(adviser,
		    "Pad each element of %s from %" PRIu64 " to %" PRIu64
		    " bytes, as a struct with %s",
		    array, size, padded, adviser->align);
		if (element->element_count)
			say(adviser, "; the array grows by %" PRIu64 " bytes",
			    (padded - size) * element->element_count);
		say(adviser, ".");
	}
	allocation_advise(adviser, object);
	if (element && element->element_count > LARGE_ARRAY_ELEMENTS)
		say(adviser,
		    " Or, at no cost, give each thread whole lines of consecutive elements.");
}

/* The objects beside some seams. */
struct neighbours {
	string_list written, only_read, sites;
	uint64_t padding; /* that rounds the written ones up to whole lines */
	const struct layout_object *last_written;
};

static void neighbours_free(struct neighbours *neighbours)
{
	string_list_free(&neighbours->written);
	string_list_free(&neighbours->only_read);
	string_list_free(&neighbours->sites);
}

static bool object_is_written(const struct adviser *adviser, const struct layout_object *object)
{
	vector_for_each(part, &adviser->finding->parts)
		if (part->writes.busiest && part_object(adviser, part) == object)
			return true;
	return false;
}

static struct neighbours neighbours_find(const struct adviser *adviser)
{
	struct neighbours found = {0};
	vector_for_each(part, &adviser->finding->parts) {
		const struct layout_object *object = part_object(adviser, part);
		if (!object || object == found.last_written)
			continue;
		bool written = object_is_written(adviser, object);
		name_set_add(written ? &found.written : &found.only_read,
		             layout_object_label(object));
		if (!written)
			continue;
		name_set_add(&found.sites, object->allocated_at);
		found.padding += whole_lines(adviser, object->size) - object->size;
		found.last_written = object;
	}
	return found;
}

static void globals_advise(struct adviser *adviser, const seam_list *seams)
{
	(void)seams;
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

static void blocks_advise(struct adviser *adviser, const seam_list *seams)
{
	CLEANUP(neighbours_free) struct neighbours blocks = neighbours_find(adviser);
	const struct layout_object *block = blocks.last_written;
	block = block ? block : part_object(adviser, seams->items[0].after);
	uint64_t padded = whole_lines(adviser, block->size);
	if (blocks.sites.count && (adviser->language == LANGUAGE_C || !block->type)) {
		AUTO_FREE char *sites = names_in_words(&blocks.sites, NAME_LIMIT, "");
		say(adviser,
		    "Two heap blocks share the line. Allocate whole lines at %s, as with "
		    "aligned_alloc(%u, %" PRIu64 "); such a block grows by %" PRIu64 " bytes.",
		    sites, adviser->line_size, padded, padded - block->size);
		return;
	}
	say(adviser, "Two objects share the line. Put %s on %s, which grows by %" PRIu64 " bytes.",
	    adviser->align, layout_object_label(block), padded - block->size);
	allocation_advise(adviser, block);
}

static void bytes_advise(struct adviser *adviser, const seam_list *seams)
{
	CLEANUP(string_list_free) string_list places = {0};
	vector_for_each(seam, seams) {
		const struct part *part = seam->after;
		const struct touch *user =
			part->writes.busiest ? part->writes.busiest : part->reads.busiest;
		const struct recorded_code *code = recording_code(adviser->recording, user->code);
		vector_push(&places, string_format("%u (%s %s)", part->offset,
		                                   part->writes.busiest ? "written by" : "read by",
		                                   code->name));
	}
	AUTO_FREE char *offsets = names_in_words(&places, NAME_LIMIT, "");
	say(adviser,
	    "Start the data at offset%s %s on a line of its own with %s; that adds up to %zu "
	    "bytes.",
	    text_plural(places.count), offsets, adviser->align,
	    (places.count + 1) * adviser->line_size);
}

static void false_sharing_advise(struct adviser *adviser)
{
	static void (*const advise[SEAM_KIND_COUNT])(struct adviser *, const seam_list *) = {
		fields_advise, elements_advise, globals_advise, blocks_advise, bytes_advise};
	if (!seams_find(adviser, false) && !seams_find(adviser, true))
		say(adviser, "Put what different threads write on different lines, with %s.",
		    adviser->align);
	for (size_t kind = 0; kind < SEAM_KIND_COUNT; kind++) {
		if (!adviser->seams[kind].count)
			continue;
		sentence_start(adviser);
		advise[kind](adviser, &adviser->seams[kind]);
		vector_free(&adviser->seams[kind]);
	}
}

/* The costliest part that one party writes and another uses; a lock comes before its data. */
static const struct part *common_part(const struct adviser *adviser)
{
	const struct part *best = NULL;
	vector_for_each(part, &adviser->finding->parts) {
		const id_set *writers = use_parties(adviser, &part->writes);
		const id_set *readers = use_parties(adviser, &part->reads);
		if (part->is_lock && writers->count)
			return part;
		if (!writers->count ||
		    writers->count + readers->count - id_set_common(writers, readers) < 2)
			continue;
		if (!best ||
		    part->reads.cost + part->writes.cost > best->reads.cost + best->writes.cost)
			best = part;
	}
	return best;
}

static void true_sharing_advise(struct adviser *adviser)
{
	const struct part *part = common_part(adviser);
	AUTO_FREE char *name =
		!part ? string_copy("the same bytes")
		: part->member && part->member->path
			? string_format("`%s`", part->member->path)
			: string_format("the %s at offset %u", part->is_lock ? "lock" : "data",
	                                part->offset);
	const char *parties = adviser->line->kernel ? "CPUs" : "threads";
	sentence_start(adviser);
	say(adviser, "Padding will not help%s: ",
	    adviser->finding->summary.verdict == VERDICT_MIXED ? " with the rest" : "");
	if (part && part->is_lock)
		say(adviser,
		    "the %s all take %s. Take it less often, or shard the data under several "
		    "locks.",
		    parties, name);
	else if (part && use_parties(adviser, &part->writes)->count == 1)
		say(adviser,
		    "other %s read %s as it is written. Write it in batches, or let readers "
		    "keep a copy and look less often.",
		    parties, name);
	else
		say(adviser,
		    "the %s all write %s. Give each a copy of its own to combine later, or update "
		    "in batches.",
		    parties, name);
}

static void naming_hint(struct adviser *adviser)
{
	bool has[OBJECT_KIND_COUNT] = {false};
	vector_for_each(object, &adviser->layout->objects)
		has[object->kind] = true;
	bool has_fields = false;
	vector_for_each(part, &adviser->finding->parts)
		has_fields |= part->member && part->member->type;
	if (!has[OBJECT_HEAP] && !has[OBJECT_GLOBAL] && line_may_be_heap(adviser))
		say(adviser, " Record with --heap to see where this memory was allocated.");
	else if (!has_fields && has[OBJECT_GLOBAL] && !adviser->line->kernel)
		say(adviser, " Field names need debug information (-g).");
}

static enum language finding_language(const struct recording *recording,
                                      const struct finding *finding)
{
	vector_for_each(part, &finding->parts) {
		const struct touch *writer = part->writes.busiest;
		const char *location =
			writer ? recording_code(recording, writer->code)->location : NULL;
		if (location && strstr(location, ".rs:"))
			return LANGUAGE_RUST;
		if (location && !fnmatch("*.@(cpp|cc|cxx|hpp|hh):*", location, FNM_EXTMATCH))
			return LANGUAGE_CPP;
	}
	return LANGUAGE_C;
}

char *advice_make(const struct analysis *analysis, const struct finding *finding)
{
	const struct line *line = finding->lines.items[0];
	struct adviser adviser = {&analysis->recording,
	                          finding,
	                          &line->stored,
	                          &line->detail->layout,
	                          .line_size = analysis->line_size,
	                          .language = finding_language(&analysis->recording, finding)};
	AUTO_FREE char *align = adviser.language == LANGUAGE_RUST
	                                ? string_format("#[repr(align(%u))]", analysis->line_size)
	                                : string_format("alignas(%u)", analysis->line_size);
	adviser.align = align;
	if (finding->summary.verdict != VERDICT_TRUE)
		false_sharing_advise(&adviser);
	if (finding->summary.verdict != VERDICT_FALSE)
		true_sharing_advise(&adviser);
	naming_hint(&adviser);
	return adviser.advice;
}
