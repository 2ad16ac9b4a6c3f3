#include "collect/naming/jvm_objects.h"

#include "collect/naming/jvm_types.h"

enum {
	/* An instruction that accesses an inherited field may be given any subclass. */
	READS_TO_TRUST_SUBCLASS = 4
};

/* An object at one address, and the collections that may have brought it and taken it away. */
struct placement {
	int32_t pid;
	uint64_t start, size;
	const struct jvm_class *class;
	uint64_t from_ns, to_ns; /* both 0 if only an instruction tells of it */
	uint64_t reach;          /* the highest end of this and the process's earlier ones */
	uint64_t weight;         /* its accesses in the line at hand */
};

typedef VECTOR(struct placement) placement_list;

/* What one compiled instruction accessed whenever the recorder looked. */
struct field_site {
	const struct jvm_class *class; /* NULL if that varied */
	uint64_t offset, reads;
};

struct jvm_objects {
	const struct kept_file *kept;
	placement_list placements;                  /* by pid and start */
	VECTOR(struct kept_access) accesses;        /* by instruction */
	VECTOR(struct kept_collection) collections; /* by pid and time */
	VECTOR(struct field_site) sites;
	struct map site_numbers; /* by mapping and ip, plus 1 */
	struct jvm_types types;
};

static int collection_compare(const void *left, const void *right)
{
	const struct kept_collection *a = left, *b = right;
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->end_ns, b->end_ns);
}

static int access_compare(const void *left, const void *right)
{
	const struct kept_access *a = left, *b = right;
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->ip, b->ip) ?: COMPARE(a->code_ns, b->code_ns);
}

static int placement_compare(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;
	return COMPARE(a->pid, b->pid)
	               ?: COMPARE(a->start, b->start)
	                          ?: COMPARE(a->class, b->class) ?: COMPARE(a->size, b->size);
}

static int placement_compare_weight(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: placement_compare(a, b);
}

static struct placement placement_of(const struct jvm_objects *objects,
                                     const struct kept_access *access)
{
	struct placement placement = {access->pid, access->object_start, access->object_size,
	                              &objects->kept->classes.items[access->class],
	                              .to_ns = UINT64_MAX};
	if (placement.class->kind == JVM_CARD_TABLE)
		return placement;
	const struct kept_collection *all = objects->collections.items;
	size_t next = vector_bisect(item, &objects->collections,
	                            item->pid < access->pid || (item->pid == access->pid &&
	                                                        item->end_ns <= access->time_ns));
	if (next && all[next - 1].pid == access->pid)
		placement.from_ns = all[next - 1].start_ns;
	if (next < objects->collections.count && all[next].pid == access->pid)
		placement.to_ns = all[next].end_ns;
	return placement;
}

/* An object that is found again after a collection has stayed. */
static void placements_join(placement_list *placements)
{
	vector_sort(placements, placement_compare);
	size_t count = 0;
	vector_for_each(placement, placements) {
		struct placement *last = count ? &placements->items[count - 1] : NULL;
		if (last && !placement_compare(last, placement)) {
			last->from_ns = MINIMUM(last->from_ns, placement->from_ns);
			last->to_ns = MAXIMUM(last->to_ns, placement->to_ns);
			continue;
		}
		placement->reach = placement->start + placement->size;
		if (last && last->pid == placement->pid)
			placement->reach = MAXIMUM(placement->reach, last->reach);
		placements->items[count++] = *placement;
	}
	placements->count = count;
}

struct jvm_objects *jvm_objects_new(const struct kept_file *kept)
{
	struct jvm_objects *objects = memory_zeroed(1, sizeof(*objects));
	objects->kept = kept;
	vector_for_each(collection, &kept->collections)
		vector_push(&objects->collections, *collection);
	vector_sort(&objects->collections, collection_compare);
	vector_for_each(access, &kept->accesses) {
		vector_push(&objects->accesses, *access);
		vector_push(&objects->placements, placement_of(objects, access));
	}
	vector_sort(&objects->accesses, access_compare);
	placements_join(&objects->placements);
	return objects;
}

void jvm_objects_free(struct jvm_objects *objects)
{
	vector_free(&objects->placements);
	vector_free(&objects->accesses);
	vector_free(&objects->collections);
	vector_free(&objects->sites);
	map_free(&objects->site_numbers);
	jvm_types_free(&objects->types);
	free(objects);
}

static bool field_is_inherited(const struct jvm_class *class, uint64_t offset)
{
	vector_for_each(field, &class->fields)
		if (offset - field->offset < field->size)
			return strcmp(field->holder, class->name) != 0;
	return true;
}

static struct field_site site_learn(const struct jvm_objects *objects, int32_t pid,
                                    const struct code_place *code)
{
	struct kept_access key = {pid, .ip = code->ip, .code_ns = code->mapping->time_ns};
	struct field_site site = {0};
	for (size_t index = vector_bisect(item, &objects->accesses, access_compare(item, &key) < 0);
	     index < objects->accesses.count; index++) {
		const struct kept_access *access = &objects->accesses.items[index];
		if (access_compare(access, &key))
			break;
		const struct jvm_class *class = &objects->kept->classes.items[access->class];
		uint64_t offset = access->address - access->object_start;
		if (!access->offset_is_fixed ||
		    (site.reads && (class != site.class || offset != site.offset)))
			return (struct field_site){0};
		site = (struct field_site){class, offset, site.reads + 1};
	}
	if (site.class && site.reads < READS_TO_TRUST_SUBCLASS &&
	    field_is_inherited(site.class, site.offset))
		site.class = NULL;
	return site;
}

/* The object that the touch's instruction implies; its class is NULL if there is none. */
static struct placement placement_implied(struct jvm_objects *objects,
                                          const struct line_question *line,
                                          const struct line_touch *touch)
{
	if (!touch->code.mapping)
		return (struct placement){0};
	struct map_entry *entry = map_entry(&objects->site_numbers,
	                                    hash_mix(touch->code.mapping->id) ^ touch->code.ip);
	if (!entry->value) {
		vector_push(&objects->sites, site_learn(objects, line->process->pid, &touch->code));
		entry->value = objects->sites.count;
	}
	const struct field_site *site = &objects->sites.items[entry->value - 1];
	return (struct placement){line->process->pid, line->address + touch->offset - site->offset,
	                          site->class ? site->class->size : 0, .class = site->class};
}

static bool placement_covers(const struct placement *placement, uint64_t address, uint64_t size)
{
	return address < placement->start + placement->size && placement->start < address + size;
}

/* What the recorder found in the line, and what the instructions imply. */
static void candidates_find(struct jvm_objects *objects, const struct line_question *line,
                            placement_list *candidates)
{
	int32_t pid = line->process->pid;
	size_t end = vector_bisect(
		item, &objects->placements,
		item->pid < pid || (item->pid == pid && item->start < line->address + line->size));
	while (end--) {
		const struct placement *placement = &objects->placements.items[end];
		if (placement->pid != pid || placement->reach <= line->address)
			break;
		if (placement_covers(placement, line->address, line->size))
			vector_push(candidates, *placement);
	}
	for (size_t i = 0; i < line->touch_count; i++) {
		struct placement implied = placement_implied(objects, line, &line->touches[i]);
		bool is_new = implied.class;
		vector_for_each(known, candidates)
			is_new = is_new && placement_compare(known, &implied);
		if (is_new)
			vector_push(candidates, implied);
	}
}

static bool placement_explains(struct jvm_objects *objects, const struct line_question *line,
                               const struct placement *placement, const struct line_touch *touch)
{
	if (!placement_covers(placement, line->address + touch->offset, 1))
		return false;
	struct placement implied = placement_implied(objects, line, touch);
	if (implied.class)
		return !placement_compare(placement, &implied);
	return touch->first_ns <= placement->to_ns && placement->from_ns <= touch->last_ns;
}

/* Whether the touch went to CHOSEN, and to none of the other candidates. */
static bool touch_is_certain(struct jvm_objects *objects, const struct line_question *line,
                             const placement_list *candidates, const struct placement *chosen,
                             const struct line_touch *touch)
{
	vector_for_each(candidate, candidates)
		if (placement_explains(objects, line, candidate, touch) !=
		    !placement_compare(candidate, chosen))
			return false;
	return true;
}

/*
 * Compiled code uses a field whole. A part of one is the field of another class, whose store was
 * taken for the one that ran where their paths join.
 */
static bool touch_fits(const struct line_touch *touch, const struct layout_member *member)
{
	bool is_field =
		!member->is_lock && member->size <= sizeof(uint64_t) && !strchr(member->path, '<');
	return !is_field || !touch->size ||
	       (touch->offset == member->offset && touch->size >= member->size);
}

/* Of the members from FIRST on, which are CHOSEN's, removes those with a doubtful touch. */
static void members_sift(struct layout *layout, size_t first, struct jvm_objects *objects,
                         const struct line_question *line, const placement_list *candidates,
                         const struct placement *chosen)
{
	size_t count = first;
	for (size_t index = first; index < layout->members.count; index++) {
		struct layout_member *member = &layout->members.items[index];
		bool certain = true;
		for (size_t i = 0; certain && i < line->touch_count; i++)
			certain = (uint64_t)(line->touches[i].offset - member->offset) >=
			                  member->size ||
			          (touch_fits(&line->touches[i], member) &&
			           touch_is_certain(objects, line, candidates, chosen,
			                            &line->touches[i]));
		if (certain)
			layout->members.items[count++] = *member;
		else
			layout_member_free(member);
	}
	layout->members.count = count;
}

void layout_add_jvm_objects(struct layout *layout, struct jvm_objects *objects,
                            const struct line_question *line)
{
	AUTO_VECTOR placement_list candidates = {0};
	AUTO_VECTOR placement_list chosen = {0};
	candidates_find(objects, line, &candidates);
	vector_for_each(candidate, &candidates)
		for (size_t i = 0; i < line->touch_count; i++)
			if (placement_explains(objects, line, candidate, &line->touches[i]))
				candidate->weight += line->touches[i].count;
	vector_sort(&candidates, placement_compare_weight);
	vector_for_each(candidate, &candidates) {
		bool fits = candidate->weight;
		vector_for_each(other, &chosen)
			fits = fits && !placement_covers(other, candidate->start, candidate->size);
		if (fits)
			vector_push(&chosen, *candidate);
	}
	vector_sort(&chosen, placement_compare);
	vector_for_each(object, &chosen) {
		size_t first = layout->members.count;
		layout_add_jvm_object(layout, line, &objects->types, object->class,
		                      (int64_t)(object->start - line->address), object->size);
		members_sift(layout, first, objects, line, &candidates, object);
	}
}
