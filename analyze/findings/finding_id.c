/*
 * Which fields were sampled, and the verdict near a boundary, vary between runs. What is written
 * does not, so an id comes from the variable or type that holds that.
 */
#include "analyze/findings/finding_id.h"

#include <inttypes.h>

#include "analyze/findings/routes.h"
#include "c2cdb/text.h"

enum {
	/* Bytes with fewer writes than this share of the busiest's may go unseen in another run. */
	RELIABLE_PERCENT = 20
};

/* FNV-1a. */
uint64_t lasting_hash(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325U;
	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3U;
	return hash;
}

/* Without what compilers and builds differ in: the keyword, and the length of an array. */
static char *type_label(const char *type)
{
	const char *space = strchr(type, ' ');
	if (space && (text_starts_with(type, "struct ") || text_starts_with(type, "class ")))
		type = space + 1;
	return string_format("type %.*s", (int)strcspn(type, "["), type);
}

/*
 * The innermost of the user's structs around the field. One with a single member may only wrap a
 * number, unless its instances are what shares a line.
 */
static const struct type *field_struct(const struct layout_member *field, bool is_false)
{
	const struct type *found = NULL;
	vector_for_each(step, &field->route)
		if (type_is_users_struct(step->type) && step->type->size &&
		    !strstr(step->type->name, "{...}") &&
		    (step->type->members.count > 1 ||
		     (is_false &&
		      (step == field->route.items || step[-1].type->kind == TYPE_ARRAY))))
			found = step->type;
	return found;
}

static char *owner_name(const struct recording *recording, const struct finding *finding,
                        const struct field_usage *usage)
{
	const struct type *type =
		usage->member
			? field_struct(usage->member, finding->summary.verdict != VERDICT_TRUE)
			: NULL;
	if (type)
		return type_label(type->name);
	const struct layout_object *object =
		layout_object_at(&finding->lines.items[0]->detail->layout, usage->offset);
	/* A bare number or lock is of the same type all over a program. */
	bool is_struct =
		object && object->type && usage->member && strchr(usage->member->pattern, '.');
	/* Format 1 has no definitions, and must still give its struct the same id. */
	if (is_struct && (!object->name || !object->definition))
		return type_label(object->type);
	if (object && object->name)
		return string_format("variable %s", object->name);
	return string_format("function %s",
	                     recording_code(recording, usage->writes.busiest->code)->name);
}

struct finding_id finding_identify(const struct recording *recording, const struct finding *finding)
{
	uint64_t most = 0;
	vector_for_each(usage, &finding->parts)
		most = MAXIMUM(most, usage->writes.accesses);
	CLEANUP(string_list_free) string_list owners = {0};
	vector_for_each(usage, &finding->parts) {
		if (!usage->writes.busiest ||
		    100 * usage->writes.accesses < RELIABLE_PERCENT * most)
			continue;
		AUTO_FREE char *owner = owner_name(recording, finding, usage);
		name_set_add(&owners, owner);
	}
	struct finding_id id;
	uint64_t hash = lasting_hash(owners.count ? owners.items[0] : finding->identity);
	snprintf(id.text, sizeof(id.text), "%012" PRIx64, (hash ^ hash >> 48) & 0xffffffffffffU);
	return id;
}
