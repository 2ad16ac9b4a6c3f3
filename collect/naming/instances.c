#include "collect/naming/instances.h"

enum {
	/* malloc does not honour more, so a larger one says nothing of where a value starts. */
	SURE_ALIGNMENT = 8,
};

static bool instance_from_touch(struct access_types *cache, const struct line_touch *touch,
                                struct instance *instance)
{
	const struct target *target = access_types_find(cache, touch);
	if (!target)
		return false;
	*instance = (struct instance){
		.target = target,
		.offset = touch->offset - (int64_t)target->offset,
		.size = MAXIMUM(target->type->size, target->offset + MAXIMUM(touch->size, 1)),
		.count = touch->count,
		.is_array = target->is_element};
	instance->size = MINIMUM(instance->size, type_reach(target->type));
	return instance->offset % MINIMUM(target->type->alignment, SURE_ALIGNMENT) == 0;
}

/* The larger first; of one type, that which knows most about what it is in. */
static int instance_compare_size(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;
	if (a->size != b->size)
		return COMPARE(b->size, a->size);
	if (a->target->type->depth != b->target->type->depth)
		return COMPARE(b->target->type->depth, a->target->type->depth);
	int known = COMPARE(!!b->target->path + b->is_array, !!a->target->path + a->is_array);
	return known ? known : COMPARE(b->count, a->count);
}

static int instance_compare_offset(const void *left, const void *right)
{
	return COMPARE(((const struct instance *)left)->offset,
	               ((const struct instance *)right)->offset);
}

/* Adds CANDIDATE to what a larger instance has shown; false if it overlaps none. */
static bool instances_absorb(struct instance *larger, size_t count,
                             const struct instance *candidate)
{
	bool overlaps = false;
	for (struct instance *known = larger; known < larger + count; known++) {
		if (candidate->offset >= instance_end(known) ||
		    known->offset >= instance_end(candidate))
			continue;
		overlaps = true;
		if (type_contains(known->target->type,
		                  (uint64_t)(candidate->offset - known->offset),
		                  candidate->target->type))
			known->count += candidate->count;
		else
			known->rival_count = MAXIMUM(known->rival_count, candidate->count);
	}
	return overlaps;
}

/* Drops the CANDIDATES that gave an instance which a far busier one contradicts, as free's do. */
static bool candidates_drop_refuted(instance_list *candidates, const instance_list *largest)
{
	size_t kept = 0, count = candidates->count;
	vector_for_each(candidate, candidates) {
		bool is_refuted = false;
		vector_for_each(known, largest)
			is_refuted |= known->count * DOMINANCE <= known->rival_count &&
			              known->offset == candidate->offset &&
			              type_same(known->target->type, candidate->target->type);
		if (!is_refuted)
			candidates->items[kept++] = *candidate;
	}
	candidates->count = kept;
	return kept < count;
}

void instances_find(struct access_types *cache, const struct line_question *line,
                    instance_list *instances)
{
	AUTO_VECTOR instance_list candidates = {0};
	for (size_t i = 0; i < line->touch_count; i++) {
		struct instance candidate;
		if (instance_from_touch(cache, &line->touches[i], &candidate))
			vector_push(&candidates, candidate);
	}
	vector_sort(&candidates, instance_compare_size);
	AUTO_VECTOR instance_list largest = {0};
	do {
		largest.count = 0;
		vector_for_each(candidate, &candidates)
			if (!instances_absorb(largest.items, largest.count, candidate))
				vector_push(&largest, *candidate);
	} while (candidates_drop_refuted(&candidates, &largest));
	vector_for_each(instance, &largest)
		if (instance->rival_count * DOMINANCE <= instance->count)
			vector_push(instances, *instance);
	vector_sort(instances, instance_compare_offset);
}

void instances_continue(instance_list *instances, struct instance outer)
{
	size_t explained = 0;
	vector_for_each(instance, instances) {
		if (instance->offset >= instance_end(&outer))
			break;
		if (instance->offset < outer.offset ||
		    instance_end(instance) > instance_end(&outer) ||
		    !type_contains(outer.target->type, (uint64_t)(instance->offset - outer.offset),
		                   instance->target->type))
			return;
		explained++;
	}
	if (!explained || type_same(outer.target->type, instances->items[0].target->type))
		return;
	instances->items[0] = outer;
	memmove(instances->items + 1, instances->items + explained,
	        (instances->count - explained) * sizeof(outer));
	instances->count -= explained - 1;
}

/* Indexing shows an array. So do like structs back to back, which malloc's headers prevent. */
static bool instance_continues(const struct instance *run, const struct instance *next)
{
	const struct type *type = run->target->type;
	const char *path = run->target->path, *next_path = next->target->path;
	if (!type_same(type, next->target->type) || type_reach(type) != type->size ||
	    (path && next_path ? strcmp(path, next_path) != 0 : path != next_path))
		return false;
	uint64_t gap = (uint64_t)(next->offset - instance_end(run));
	if (run->is_array && next->is_array)
		return gap % type->size == 0;
	return !gap && type->ranges.count && !type->is_whole;
}

void instances_join(instance_list *instances)
{
	size_t kept = 0;
	vector_for_each(instance, instances) {
		struct instance *run = kept ? &instances->items[kept - 1] : NULL;
		if (run && instance_continues(run, instance)) {
			run->size = (uint64_t)(instance_end(instance) - run->offset);
			run->is_array = true;
		} else {
			instances->items[kept++] = *instance;
		}
	}
	instances->count = kept;
}
