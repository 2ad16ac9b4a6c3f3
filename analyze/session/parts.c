#include "analyze/session/parts.h"

enum {
	/* A larger member that is no lock is an object or buffer whose insides are unknown. */
	SCALAR_SIZE_LIMIT = 16,
	/* pthread_rwlock_t, the largest of the C library's locks. */
	LOCK_SIZE_LIMIT = 56,
};

static bool member_is_indivisible(const struct layout_member *member)
{
	return member && (member->is_lock || (member->type && member->size <= SCALAR_SIZE_LIMIT));
}

static bool part_takes(const struct part *part, const struct touch *touch,
                       const struct layout_member *member)
{
	if (member != part->member)
		return false;
	if (member_is_indivisible(member) || touch->offset < part->offset + MAXIMUM(part->size, 1))
		return true;
	return part->is_lock && touch->in_lock && touch->offset < part->offset + LOCK_SIZE_LIMIT;
}

static void part_use_add(struct part_use *use, const struct touch *touch)
{
	if (!use->busiest || tally_compare(&touch->tally, &use->busiest->tally) < 0)
		use->busiest = touch;
	id_set_merge(&use->threads, &touch->threads);
	id_set_merge(&use->cpus, &touch->cpus);
	use->op |= touch->op;
	use->samples += touch->tally.samples;
	use->accesses += touch->tally.samples + touch->tally.sightings + touch->tally.watch_hits;
	use->transfers += tally_transfers(&touch->tally);
	use->cost += touch->tally.cost;
}

static void part_add(struct part *part, const struct touch *touch)
{
	const struct layout_member *member = part->member;
	if (member_is_indivisible(member)) {
		part->offset = (uint32_t)MAXIMUM(member->offset, 0);
		part->size = (uint32_t)member->size;
	} else if (touch->size) {
		part->size = MAXIMUM(part->size, touch->offset + touch->size - part->offset);
	}
	part->is_lock |= touch->in_lock || (member && member->is_lock);
	part_use_add(touch->op & OP_STORE ? &part->writes : &part->reads, touch);
}

void parts_find(const touch_list *touches, const struct layout *layout,
                const struct line_summary *summary, part_list *parts)
{
	/* Hardware marks only the access that waited; overlap marks both sides. */
	bool only_contended =
		summary->evidence == EVIDENCE_OVERLAP || summary->evidence == EVIDENCE_WATCH;
	bool any_contended[2] = {false, false};
	vector_for_each(touch, touches)
		any_contended[touch->op >= OP_STORE] |= touch->tally.contended > 0;

	struct part *part = NULL;
	vector_for_each(touch, touches) {
		bool writes = touch->op >= OP_STORE;
		if (only_contended && !touch->tally.contended && any_contended[writes])
			continue;
		const struct layout_member *member = layout_member_at(layout, touch->offset);
		if (!part || !part_takes(part, touch, member)) {
			part = vector_add(parts);
			part->offset = touch->offset;
			part->member = member;
		}
		part_add(part, touch);
	}
}

void part_list_free(part_list *parts)
{
	vector_for_each(part, parts) {
		vector_free(&part->reads.threads);
		vector_free(&part->reads.cpus);
		vector_free(&part->writes.threads);
		vector_free(&part->writes.cpus);
	}
	vector_free(parts);
}

const struct layout_object *layout_object_at(const struct layout *layout, int64_t offset)
{
	const struct layout_member *member = layout_member_at(layout, offset);
	if (member && member->object < layout->objects.count)
		return &layout->objects.items[member->object];
	vector_for_each(object, &layout->objects)
		if (offset >= object->offset &&
		    (uint64_t)offset - (uint64_t)object->offset < object->size)
			return object;
	return NULL;
}

const char *layout_object_label(const struct layout_object *object)
{
	return object->name ? object->name : object->type ? object->type : "heap block";
}

char *parts_title(const part_list *parts, const struct layout *layout)
{
	CLEANUP(string_list_free) string_list labels = {0};
	CLEANUP(string_list_free) string_list sites = {0};
	const struct layout_object *last = NULL;
	vector_for_each(part, parts) {
		const struct layout_object *object = layout_object_at(layout, part->offset);
		if (!object)
			continue;
		name_set_add(&labels, layout_object_label(object));
		name_set_add(&sites, object->allocated_at ? basename(object->allocated_at) : NULL);
		last = object;
	}
	if (!last)
		return NULL;
	char *title = names_in_words(&labels, 3, "");
	AUTO_FREE char *places = names_in_words(&sites, 2, "");
	if (sites.count)
		string_append(&title, " (heap, %s)", places);
	else if (last->kind == OBJECT_GLOBAL && labels.count == 1 && last->type)
		string_append(&title, " (%s, global)", last->type);
	else if (last->kind == OBJECT_GLOBAL)
		string_append(&title, " (global%s)", labels.count > 1 ? "s" : "");
	return title;
}
