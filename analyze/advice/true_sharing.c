/* Advice for sharing that no layout ends, by what is shared. */
#include <fnmatch.h>

#include "analyze/advice/advice.h"
#include "analyze/findings/paths.h"

/* The costliest part that one party writes and another uses; a lock comes before its data. */
static const struct field_usage *common_part(const struct finding *finding, bool kernel)
{
	const struct field_usage *best = NULL;
	vector_for_each(part, &finding->parts) {
		const id_set *writers = use_parties(&part->writes, kernel);
		const id_set *readers = use_parties(&part->reads, kernel);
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

static bool part_is_one_of_many(const struct field_usage *part)
{
	return part->member && part->member->element_size && part->member->element_count != 1;
}

static bool part_counts_references(const struct field_usage *part)
{
	return part->member && part->member->path &&
	       !fnmatch("@(Arc<*>.strong|*._M_use_count|*.__shared_owners_)", part->member->path,
	                FNM_EXTMATCH);
}

char *true_sharing_in_words(const struct idiom *idiom, const struct finding *finding)
{
	bool kernel = idiom->is_kernel;
	const struct field_usage *part = common_part(finding, kernel);
	AUTO_FREE char *name = part_in_words(part);
	const char *parties = kernel ? "CPUs" : "threads";
	char *text =
		string_format("Padding will not help%s: ",
	                      finding->summary.verdict == VERDICT_MIXED ? " with the rest" : "");
	if (part && part->is_lock && part_is_one_of_many(part))
		string_append(&text,
		              "the %s meet at %s, which is one of an array of locks. Use more of "
		              "them, spread the busy keys over them, or hold them for less time.",
		              parties, name);
	else if (part && part->is_lock)
		string_append(
			&text,
			"the %s all take %s. Take it less often, or shard the data under several "
			"locks.",
			parties, name);
	else if (part && part_counts_references(part))
		string_append(
			&text,
			"the %s all change the reference count %s. Pass references, and copy the "
			"pointer only to keep it.",
			parties, name);
	else if (part && use_parties(&part->writes, kernel)->count == 1)
		string_append(
			&text,
			"other %s read %s as it is written. Write it in batches, or let readers "
			"keep a copy and look less often.",
			parties, name);
	else
		string_append(&text,
		              "the %s all write %s. Give each a copy of its own to combine "
		              "later%s%s, or update in batches.",
		              parties, name, idiom->sharded_counter ? ", as " : "",
		              idiom->sharded_counter ? idiom->sharded_counter : "");
	return text;
}
