/*
 * Which fields were sampled, and the verdict near a boundary, vary between runs. What is written
 * does not, so an id comes from the variable or type that holds that.
 */
#include "analyze/findings/finding_id.h"

#include <inttypes.h>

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

static char *owner_name(const struct recording *recording, const struct layout *layout,
                        const struct field_usage *usage)
{
	const struct layout_object *object = layout_object_at(layout, usage->offset);
	if (object && object->name)
		return string_format("variable %s", object->name);
	/* A bare number or lock is of the same type all over a program. */
	if (object && object->type && usage->member && strchr(usage->member->pattern, '.'))
		return type_label(object->type);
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
		AUTO_FREE char *owner =
			owner_name(recording, &finding->lines.items[0]->detail->layout, usage);
		name_set_add(&owners, owner);
	}
	struct finding_id id;
	uint64_t hash = lasting_hash(owners.count ? owners.items[0] : finding->identity);
	snprintf(id.text, sizeof(id.text), "%012" PRIx64, (hash ^ hash >> 48) & 0xffffffffffffU);
	return id;
}
