#include "collect/naming/data_names.h"

#include "c2cdb/access.h"
#include "collect/naming/globals.h"
#include "collect/naming/instances.h"
#include "collect/naming/jvm_objects.h"
#include "collect/naming/leaves.h"

enum {
	BLOCK_GRAIN = 8 /* no allocator starts blocks closer together */
};

struct data_namer {
	struct images images;
	struct access_types access_types;
	struct heap_blocks *heap;
	struct jvm_objects *jvm; /* NULL if there was none */
	/* The last instance of the line before, which may reach into the next. */
	struct instance last;
	const struct mapping *last_mapping;
	uint64_t last_address;
};

typedef VECTOR(struct heap_block) block_list;

struct data_namer *data_namer_new(struct binaries *binaries, struct tasks *tasks,
                                  struct heap_blocks *heap, const struct kept_file *kept)
{
	struct data_namer *namer = memory_zeroed(1, sizeof(*namer));
	images_init(&namer->images, binaries, tasks);
	namer->access_types.binaries = binaries;
	namer->heap = heap;
	namer->jvm = kept && kept->accesses.count ? jvm_objects_new(kept) : NULL;
	return namer;
}

void data_namer_free(struct data_namer *namer)
{
	images_free(&namer->images);
	access_types_free(&namer->access_types);
	if (namer->jvm)
		jvm_objects_free(namer->jvm);
	free(namer);
}

static void blocks_add_at(const struct data_namer *namer, const struct line_question *line,
                          uint32_t offset, uint64_t time_ns, block_list *blocks)
{
	struct heap_block block;
	if (!heap_blocks_find(namer->heap, line->process, line->address + offset, time_ns,
	                      &block) ||
	    block.size >= SIZE_UNBOUNDED)
		return;
	vector_for_each(known, blocks)
		if (block.address < known->address + known->size &&
		    known->address < block.address + block.size)
			return;
	vector_push(blocks, block);
}

static int block_compare(const void *a, const void *b)
{
	return COMPARE(((const struct heap_block *)a)->address,
	               ((const struct heap_block *)b)->address);
}

/* The blocks that the line held when it was busiest, then others that were touched. */
static void blocks_find(const struct data_namer *namer, const struct line_question *line,
                        block_list *blocks)
{
	if (!namer->heap || !line->touch_count)
		return;
	const struct line_touch *busiest = line->touches;
	for (size_t i = 1; i < line->touch_count; i++)
		if (line->touches[i].count > busiest->count)
			busiest = &line->touches[i];
	uint64_t middle_ns = busiest->first_ns + (busiest->last_ns - busiest->first_ns) / 2;
	blocks_add_at(namer, line, busiest->offset, middle_ns, blocks);
	for (size_t i = 0; i < line->touch_count; i++)
		blocks_add_at(namer, line, line->touches[i].offset, line->touches[i].last_ns,
		              blocks);
	for (uint32_t offset = 0; offset < line->size; offset += BLOCK_GRAIN)
		blocks_add_at(namer, line, offset, middle_ns, blocks);
	vector_sort(blocks, block_compare);
}

static struct typed_span instance_span(const struct instance *instance)
{
	const struct target *target = instance->target;
	return (struct typed_span){.type = target->type,
	                           .label = target->path ? target->path : target->type->name,
	                           .offset = instance->offset,
	                           .size = instance->size,
	                           .is_array = instance->is_array,
	                           .is_part = true,
	                           .count = target->count,
	                           .outer = target->outer,
	                           .array_offset = target->array_offset};
}

static void layout_add_instances(struct layout *layout, const struct line_question *line,
                                 instance_list *instances)
{
	instances_join(instances);
	vector_for_each(instance, instances) {
		struct typed_span span = instance_span(instance);
		vector_push(&layout->objects,
		            {.kind = OBJECT_TYPED,
		             .type = span.is_array ? type_array_name(span.type->name, span.count)
		                                   : string_copy(span.type->name),
		             .declared_at = type_declared_at(span.type),
		             .offset = span.offset,
		             .size = span.size,
		             .alignment = span.type->alignment});
		layout_add_leaves(layout, line, &span);
	}
}

/* The type of which BLOCK is one value or an array, if INSTANCE is where that would put it. */
static const struct type *block_type_by(const struct layout_object *block,
                                        const struct instance *instance)
{
	const struct target *target = instance->target;
	const struct type *type = target->outer ? target->outer : target->type;
	bool flexible = type_reach(type) > type->size;
	uint64_t into = (uint64_t)(instance->offset - block->offset);
	if (block->size < type->size || (!flexible && block->size % type->size))
		return NULL;
	if (!flexible)
		into %= type->size;
	if (!target->outer)
		return into ? NULL : type;
	uint64_t index = (into - target->array_offset) / target->type->size;
	return into >= target->array_offset && (!target->count || index < target->count) &&
	                       type_contains(type, into, target->type)
	               ? type
	               : NULL;
}

/* Whether the touches of the block are at leaves of TYPE, if it is an array of those. */
static bool block_reads_as_array(const struct layout_object *block,
                                 const struct line_question *line, const struct type *type)
{
	uint64_t fitting = 0, others = 0;
	for (size_t i = 0; i < line->touch_count; i++) {
		const struct line_touch *touch = &line->touches[i];
		uint64_t into = (uint64_t)(touch->offset - block->offset);
		if (into < block->size)
			*(type_has_leaf(type, into % type->size, touch->size) ? &fitting
			                                                      : &others) +=
				touch->count;
	}
	return others * DOMINANCE <= fitting;
}

static const struct type *block_type(const struct layout_object *block,
                                     const struct line_question *line,
                                     const instance_list *instances)
{
	const struct type *agreed = NULL;
	bool indexed = false;
	vector_for_each(instance, instances) {
		const struct type *type = block_type_by(block, instance);
		if (!type || (agreed && !type_same(agreed, type)))
			return NULL;
		agreed = type;
		indexed |= instance->is_array;
	}
	bool is_array = agreed && type_reach(agreed) < block->size;
	return is_array && !indexed && !block_reads_as_array(block, line, agreed) ? NULL : agreed;
}

/* INSTANCES are those that lie in the block. */
static void layout_add_block(struct layout *layout, const struct line_question *line,
                             const struct heap_block *block, instance_list *instances)
{
	struct layout_object *object = vector_add(&layout->objects);
	*object = (struct layout_object){.kind = OBJECT_HEAP,
	                                 .allocated_at = string_copy(block->allocated_at),
	                                 .offset = (int64_t)(block->address - line->address),
	                                 .size = block->size,
	                                 .alignment = block->alignment};
	const struct type *type = block_type(object, line, instances);
	if (type) {
		struct typed_span span = {.type = type,
		                          .label = type->name,
		                          .offset = object->offset,
		                          .size = object->size,
		                          .is_array = type_reach(type) < object->size,
		                          .count = object->size / type->size};
		object->type = span.is_array ? type_array_name(type->name, span.count)
		                             : string_copy(type->name);
		object->declared_at = type_declared_at(type);
		layout_add_leaves(layout, line, &span);
		return;
	}
	instances_join(instances);
	vector_for_each(instance, instances) {
		struct typed_span span = instance_span(instance);
		layout_add_leaves(layout, line, &span);
	}
	if (!instances->count)
		layout_add_whole(layout, NULL);
}

/* Goes through the line by rising offset. An instance that crosses a block's edge is mistaken. */
static void layout_add_allocated(struct layout *layout, const struct line_question *line,
                                 const block_list *blocks, const instance_list *instances)
{
	size_t next = 0;
	for (size_t i = 0; i <= blocks->count; i++) {
		const struct heap_block *block = i < blocks->count ? &blocks->items[i] : NULL;
		int64_t start = block ? (int64_t)(block->address - line->address) : INT64_MAX;
		int64_t end = block ? start + (int64_t)block->size : INT64_MAX;
		AUTO_VECTOR instance_list before = {0};
		AUTO_VECTOR instance_list inside = {0};
		for (; next < instances->count && instances->items[next].offset < end; next++) {
			const struct instance *instance = &instances->items[next];
			if (instance_end(instance) <= start)
				vector_push(&before, *instance);
			else if (instance->offset >= start && instance_end(instance) <= end)
				vector_push(&inside, *instance);
		}
		layout_add_instances(layout, line, &before);
		if (block)
			layout_add_block(layout, line, block, &inside);
	}
}

/* A line with only array elements in it learns from the line before which ones they are. */
static void instances_carry_over(struct data_namer *namer, const struct line_question *line,
                                 instance_list *instances)
{
	if (namer->last.target && namer->last_mapping == line->mapping &&
	    namer->last_address < line->address &&
	    namer->last_address / PAGE_BYTES == line->address / PAGE_BYTES) {
		struct instance outer = namer->last;
		outer.offset -= (int64_t)(line->address - namer->last_address);
		instances_continue(instances, outer);
	}
	namer->last =
		instances->count ? instances->items[instances->count - 1] : (struct instance){0};
	namer->last_mapping = line->mapping;
	namer->last_address = line->address;
}

void data_namer_describe(struct data_namer *namer, const struct line_question *line,
                         struct layout *layout)
{
	/* First, since it reads the units of the accessing code, where a global is likely to be. */
	AUTO_VECTOR instance_list instances = {0};
	instances_find(&namer->access_types, line, &instances);
	instances_carry_over(namer, line, &instances);
	layout_add_globals(layout, &namer->images, line, &instances);
	if (namer->jvm && !layout->objects.count)
		layout_add_jvm_objects(layout, namer->jvm, line);
	if (layout->objects.count)
		return;
	AUTO_VECTOR block_list blocks = {0};
	blocks_find(namer, line, &blocks);
	layout_add_allocated(layout, line, &blocks, &instances);
}
