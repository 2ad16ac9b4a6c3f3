#include "analyze/findings/field_usage.h"

enum {
	/* A larger member that is no lock is an object or buffer whose insides are unknown. */
	SCALAR_SIZE_LIMIT = 16,
	/* pthread_rwlock_t, the largest of the C library's locks. */
	LOCK_SIZE_LIMIT = 56,
	/* So many samples tell the fields' roles, in stretches that keep neighbours in time
	 * together. */
	ROLE_SAMPLES = 1 << 18,
	STRETCH_ACCESSES = 4096,
};

static bool member_is_indivisible(const struct layout_member *member)
{
	return member && (member->is_lock || (member->type && member->size <= SCALAR_SIZE_LIMIT));
}

/* A wide access belongs to the part where it starts, and draws no others into that. */
static bool part_takes(const struct field_usage *part, const struct access_group *group,
                       const struct layout_member *member)
{
	if (member != part->member)
		return false;
	if (member_is_indivisible(member) || group->offset == part->offset)
		return true;
	return part->is_lock && group->in_lock && group->offset < part->offset + LOCK_SIZE_LIMIT;
}

static void field_use_add(struct field_use *use, const struct access_group *group)
{
	if (!use->busiest || tally_compare(&group->tally, &use->busiest->tally) < 0)
		use->busiest = group;
	id_set_merge(&use->threads, &group->threads);
	id_set_merge(&use->cpus, &group->cpus);
	use->op |= group->op;
	use->size = MAXIMUM(use->size, group->size);
	use->samples += group->tally.samples;
	use->accesses += group->tally.samples + group->tally.sightings + group->tally.watch_hits;
	use->transfers += tally_transfers(&group->tally);
	use->cost += group->tally.cost;
}

static void part_add(struct field_usage *part, const struct access_group *group)
{
	const struct layout_member *member = part->member;
	if (member_is_indivisible(member)) {
		part->offset = (uint32_t)MAXIMUM(member->offset, 0);
		part->size = (uint32_t)member->size;
	} else if (group->size) {
		part->size = MAXIMUM(part->size, group->offset + group->size - part->offset);
	}
	vector_push(&part->groups, group);
	part->is_lock |= group->in_lock || (member && member->is_lock);
	field_use_add(group->op & OP_STORE ? &part->writes : &part->reads, group);
}

void field_usages_find(const access_group_list *groups, const struct layout *layout,
                       const struct line_summary *summary, field_usage_list *parts)
{
	/* Hardware marks only the access that waited; overlap marks both sides. */
	bool only_contended =
		summary->evidence == EVIDENCE_OVERLAP || summary->evidence == EVIDENCE_WATCH;
	bool any_contended[2] = {false, false};
	vector_for_each(group, groups)
		any_contended[group->op >= OP_STORE] |= group->tally.contended > 0;

	struct field_usage *part = NULL;
	vector_for_each(group, groups) {
		bool writes = group->op >= OP_STORE;
		if (only_contended && !group->tally.contended && any_contended[writes])
			continue;
		const struct layout_member *member = layout_member_at(layout, group->offset);
		if (!part || !part_takes(part, group, member)) {
			if (part && !member_is_indivisible(part->member))
				part->size = MINIMUM(part->size, group->offset - part->offset);
			part = vector_add(parts);
			part->offset = group->offset;
			part->member = member;
		}
		part_add(part, group);
	}
}

typedef VECTOR(struct access) access_vector;

/* One stretch in every STRIDE of a line's accesses, and all of its watchpoints' few hits. */
struct access_selection {
	access_vector *kept;
	uint64_t seen, stride;
};

static void access_select(void *context, const struct access *access)
{
	struct access_selection *selection = context;
	if (selection->seen++ / STRETCH_ACCESSES % selection->stride == 0 ||
	    access->kind == KIND_WATCH)
		vector_push(selection->kept, *access);
}

/* A field that has several ranges, as a lock has, goes by the costliest. */
static const struct byte_range *part_range(const struct field_usage *part,
                                           const byte_ranges *ranges)
{
	const struct byte_range *found = NULL;
	vector_for_each(range, ranges)
		if (range->offset < part->offset + MAXIMUM(part->size, 1) &&
		    range->offset + range->size > part->offset &&
		    (!found || range->cost > found->cost))
			found = range;
	return found;
}

struct error *field_usages_judge(struct scanner *scanner, const struct stored_line *line,
                                 field_usage_list *parts)
{
	AUTO_VECTOR access_vector accesses = {0};
	struct access_selection selection = {&accesses,
	                                     .stride = line->summary.samples / ROLE_SAMPLES + 1};
	TRY(scanner_line_visit(scanner, line, true, access_select, &selection));
	AUTO_VECTOR byte_ranges ranges = {0};
	struct page page = {accesses.items, accesses.count, .kernel = line->kernel};
	judge_ranges(scanner->judge, &page, scanner->line_size, &ranges);
	vector_for_each(part, parts) {
		const struct byte_range *range = part_range(part, &ranges);
		part->role = part->writes.busiest ? RANGE_POLLED : RANGE_READ_ONLY;
		part->role = range ? range->role : part->role;
		part->group = range ? range->group : 0;
	}
	return NULL;
}

static void field_use_free(struct field_use *use)
{
	vector_free(&use->threads);
	vector_free(&use->cpus);
}

void field_usage_list_free(field_usage_list *parts)
{
	vector_for_each(part, parts) {
		field_use_free(&part->reads);
		field_use_free(&part->writes);
		vector_free(&part->groups);
	}
	vector_free(parts);
}

static int function_use_compare(const void *left, const void *right)
{
	const struct function_use *one = left, *other = right;
	return COMPARE(other->reads.cost + other->writes.cost, one->reads.cost + one->writes.cost)
	               ?: COMPARE(one->name_number, other->name_number);
}

void field_usage_by_function(const struct field_usage *part, const struct recording *recording,
                             function_use_list *uses)
{
	AUTO_MAP struct map numbers = {0}; /* name_number -> index plus 1 */
	vector_for_each(group, &part->groups) {
		uint32_t name_number = recording_code(recording, (*group)->code)->name_number;
		struct map_entry *number = map_entry(&numbers, name_number);
		if (!number->value) {
			vector_add(uses)->name_number = name_number;
			number->value = uses->count;
		}
		struct function_use *use = &uses->items[number->value - 1];
		field_use_add((*group)->op & OP_STORE ? &use->writes : &use->reads, *group);
	}
	vector_sort(uses, function_use_compare);
}

void function_use_list_free(function_use_list *uses)
{
	vector_for_each(use, uses) {
		field_use_free(&use->reads);
		field_use_free(&use->writes);
	}
	vector_free(uses);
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

char *field_usages_title(const field_usage_list *parts, const struct layout *layout)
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
