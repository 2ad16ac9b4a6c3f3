/* Says what to change: for false sharing by its seams, for true sharing by what is shared. */
#include "analyze/advice/advice.h"

#include <fnmatch.h>

#include "analyze/advice/adviser.h"
#include "analyze/findings/paths.h"
#include "c2cdb/text.h"

static void sentence_start(struct adviser *adviser)
{
	say(adviser, "%s", adviser->advice ? " " : "");
}

/* The array whose elements its remedy changes, or else the variable or type. Allocated. */
static char *split_point_subject(const struct split_point *split_point)
{
	const char *path = split_point->after->member->path;
	size_t length = path_array_length(path, split_point->fork + 1);
	return path_pattern(path, length + (path[length] == '['));
}

/* Whether one change removes both: they are in one type of struct, or in one array. */
static bool split_points_share_remedy(const struct split_point *first,
                                      const struct split_point *second)
{
	if (first->kind != second->kind || !first->fork)
		return first->kind == second->kind;
	AUTO_FREE char *one = split_point_subject(first);
	AUTO_FREE char *other = split_point_subject(second);
	return !strcmp(one, other);
}

static void allocation_advise(struct adviser *adviser, const struct layout_object *object)
{
	if (!object || !object_is_allocated(adviser, object) ||
	    (object->kind == OBJECT_HEAP && object->alignment >= adviser->line_size))
		return;
	if (adviser->language == LANGUAGE_CXX)
		say(adviser, " C++17's new honours the alignment; malloc does not.");
	if (adviser->language != LANGUAGE_C)
		return;
	say(adviser, " Allocate it with aligned_alloc(%u, ...)", adviser->line_size);
	if (object->allocated_at)
		say(adviser, " at %s", object->allocated_at);
	say(adviser, ", as malloc ignores the alignment.");
}

static void false_sharing_advise(struct adviser *adviser,
                                 const struct struct_context *struct_context)
{
	static void (*const advise[SPLIT_KIND_COUNT])(
		struct adviser *, const split_point_list *) = {fields_advise,  elements_advise,
	                                                       globals_advise, blocks_advise,
	                                                       library_advise, bytes_advise};
	AUTO_VECTOR split_point_list split_points = {0};
	split_points_find(struct_context, adviser->kernel, &split_points);
	if (!split_points.count)
		say(adviser, "Put what different threads write on different lines, with %s.",
		    adviser->align);
	while (split_points.count) {
		AUTO_VECTOR split_point_list alike = {0};
		struct split_point first = split_points.items[0];
		size_t left = 0;
		vector_for_each(split_point, &split_points)
			*(split_points_share_remedy(&first, split_point)
			          ? vector_add(&alike)
			          : &split_points.items[left++]) = *split_point;
		split_points.count = left;
		sentence_start(adviser);
		advise[first.kind](adviser, &alike);
	}
	allocation_advise(adviser, adviser->aligned);
}

/* The costliest part that one party writes and another uses; a lock comes before its data. */
static const struct field_usage *common_part(const struct adviser *adviser)
{
	const struct field_usage *best = NULL;
	vector_for_each(part, &adviser->finding->parts) {
		const id_set *writers = use_parties(&part->writes, adviser->kernel);
		const id_set *readers = use_parties(&part->reads, adviser->kernel);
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

static char *part_in_words(const struct field_usage *part)
{
	if (!part)
		return string_copy("the same bytes");
	if (!part->member || !part->member->path)
		return string_format("the %s at offset %u", part->is_lock ? "lock" : "data",
		                     part->offset);
	AUTO_FREE char *path = path_shortened(part->member->path);
	return string_format("`%s`", path);
}

static bool part_counts_references(const struct field_usage *part)
{
	return part->member && part->member->path &&
	       !fnmatch("@(Arc<*>.strong|*._M_use_count|*.__shared_owners_)", part->member->path,
	                FNM_EXTMATCH);
}

static void true_sharing_advise(struct adviser *adviser)
{
	const struct field_usage *part = common_part(adviser);
	AUTO_FREE char *name = part_in_words(part);
	const char *parties = adviser->kernel ? "CPUs" : "threads";
	sentence_start(adviser);
	say(adviser, "Padding will not help%s: ",
	    adviser->finding->summary.verdict == VERDICT_MIXED ? " with the rest" : "");
	if (part && part->is_lock)
		say(adviser,
		    "the %s all take %s. Take it less often, or shard the data under several "
		    "locks.",
		    parties, name);
	else if (part && part_counts_references(part))
		say(adviser,
		    "the %s all change the reference count %s. Pass references, and copy the "
		    "pointer only to keep it.",
		    parties, name);
	else if (part && use_parties(&part->writes, adviser->kernel)->count == 1)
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
	if (!has[OBJECT_HEAP] && !has[OBJECT_GLOBAL] && adviser->may_be_heap)
		say(adviser, " Record with --heap to see where this memory was allocated.");
	else if (!has_fields && has[OBJECT_GLOBAL] && !adviser->kernel)
		say(adviser, " Field names need debug information (-g).");
}

static enum language location_language(const char *location)
{
	if (location && strstr(location, ".rs:"))
		return LANGUAGE_RUST;
	return location && !fnmatch("*.@(cpp|cc|cxx|hpp|hh):*", location, FNM_EXTMATCH)
	               ? LANGUAGE_CXX
	               : LANGUAGE_C;
}

/* Each language calls into C, so one sign of another outweighs any number of C's. */
static enum language finding_language(const struct recording *recording,
                                      const struct finding *finding)
{
	const struct line_detail *detail = finding->lines.items[0]->detail;
	enum language language = LANGUAGE_C;
	vector_for_each(object, &detail->layout.objects)
		language = MAXIMUM(language, location_language(object->declared_at));
	vector_for_each(group, &detail->groups) {
		const struct recorded_code *code = recording_code(recording, group->code);
		language = MAXIMUM(language, location_language(code->location));
		if (language == LANGUAGE_C && strstr(code->name, "::"))
			language = LANGUAGE_CXX;
	}
	return language;
}

static bool mapping_may_be_heap(const char *path)
{
	return path && (!strcmp(path, "[heap]") || !strcmp(path, "//anon") ||
	                text_starts_with(path, "[anon"));
}

struct error *advice_make(struct analysis *analysis, const struct finding *finding, char **advice)
{
	CLEANUP(struct_context_free) struct struct_context struct_context = {0};
	TRY(struct_context_load(analysis, finding, &struct_context));
	const struct recording *recording = &analysis->recording;
	const struct stored_line *line = &finding->lines.items[0]->stored;
	struct adviser adviser = {
		.recording = recording,
		.finding = finding,
		.layout = &struct_context.layout,
		.parts = &struct_context.parts,
		.line_size = analysis->line_size,
		.kernel = line->kernel,
		.may_be_heap =
			mapping_may_be_heap(recording_mapping(recording, line->mapping)->path),
		.language = finding_language(recording, finding),
	};
	AUTO_FREE char *align =
		adviser.language == LANGUAGE_RUST
			? string_format("#[repr(align(%u))]", analysis->line_size)
			: string_format(line->kernel ? "__aligned(%u)" : "alignas(%u)",
	                                analysis->line_size);
	adviser.align = align;
	if (finding->summary.verdict != VERDICT_TRUE)
		false_sharing_advise(&adviser, &struct_context);
	if (finding->summary.verdict != VERDICT_FALSE)
		true_sharing_advise(&adviser);
	naming_hint(&adviser);
	*advice = adviser.advice;
	return NULL;
}
