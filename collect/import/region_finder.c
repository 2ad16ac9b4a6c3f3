#include "collect/import/region_finder.h"

enum {
	/* Allocators map arenas of up to this size, none of which is a problem by itself. */
	ARENA_BYTES = 64 << 20
};

/* A variable, a block or a mapping. Those that agree in kind and identity are one region. */
struct object {
	enum region_kind kind;
	uint64_t start, size;
	const char *name;
	uint64_t identity[2];
};

void region_finder_enter(struct region_finder *finder, const struct process *process,
                         struct mapping *mapping, uint64_t address)
{
	address &= ~(uint64_t)(PAGE_BYTES - 1);
	struct line_question *page = &finder->page;
	if (page->process == process && page->mapping == mapping && page->address == address)
		return;
	*page = (struct line_question){
		.process = process, .mapping = mapping, .address = address, .size = PAGE_BYTES};
	struct binary *binary = images_binary_at(&finder->images, page, &finder->bias);
	finder->variables = binary ? &binary_symbols(binary)->variables : NULL;
	finder->last_end = 0;
}

static uint64_t text_hash(const char *text)
{
	return text ? hash_bytes(text, strlen(text)) : 0;
}

static bool variable_find(const struct region_finder *finder, uint64_t address,
                          struct object *object)
{
	const symbol_list *variables = finder->variables;
	size_t index = variables ? symbols_first_reaching(variables, address - finder->bias) : 0;
	if (!variables || index == variables->count)
		return false;
	const struct symbol *symbol = &variables->items[index];
	*object =
		(struct object){REGION_GLOBAL, symbol->address + finder->bias, symbol->size,
	                        symbol->name, .identity = {text_hash(symbol->name), symbol->size}};
	return address - object->start < symbol->size && symbol->size < SIZE_UNBOUNDED;
}

static bool block_find(const struct region_finder *finder, uint64_t address, uint64_t time_ns,
                       struct object *object)
{
	struct heap_block block;
	if (!finder->heap ||
	    !heap_blocks_find(finder->heap, finder->page.process, address, time_ns, &block))
		return false;
	*object = (struct object){REGION_HEAP, block.address, block.size, block.allocated_at,
	                          .identity = {text_hash(block.allocated_at)}};
	return block.allocated_at && block.size < SIZE_UNBOUNDED;
}

static struct object mapping_object(const struct line_question *page)
{
	const struct mapping *mapping = page->mapping;
	uint32_t space = memory_place_in(page->process, page->mapping, page->address).region;
	struct object object = {REGION_MAPPING, page->address, PAGE_BYTES, .identity = {space}};
	if (!mapping)
		return object;
	object.start = mapping->announced.start;
	object.size = mapping->announced.size;
	object.name = mapping->announced.path;
	bool anonymous = !strcmp(object.name, "//anon");
	object.identity[1] =
		anonymous && object.size > ARENA_BYTES ? object.start : text_hash(object.name);
	return object;
}

static uint32_t object_number(struct region_finder *finder, const struct object *object)
{
	const struct line_question *page = &finder->page;
	struct memory_place origin = memory_place_in(page->process, page->mapping, page->address);
	origin.position += object->start - page->address;
	const uint64_t key[] = {object->kind, object->identity[0], object->identity[1]};
	bool added = false;
	uint32_t number = dictionary_number(&finder->numbers, key, sizeof(key), &added);
	if (added) {
		vector_push(&finder->origins, origin);
		*vector_add(&finder->regions) = (struct memory_region){
			.kind = object->kind,
			.name = object->kind == REGION_GLOBAL ? symbol_readable_name(object->name)
		                                              : string_copy(object->name),
			.pid = origin.region == REGION_KERNEL ? -1 : page->process->pid,
			.address = object->start,
		};
	}
	struct memory_region *region = &finder->regions.items[number];
	const struct memory_place *first = &finder->origins.items[number];
	region->is_several |= first->region != origin.region || first->position != origin.position;
	region->size = MAXIMUM(region->size, object->size);
	return number;
}

uint32_t region_finder_find(struct region_finder *finder, uint64_t address, uint64_t time_ns)
{
	if (address >= finder->last_start && address < finder->last_end)
		return finder->last_number;
	struct object object;
	bool named = variable_find(finder, address, &object) ||
	             block_find(finder, address, time_ns, &object);
	if (!named)
		object = mapping_object(&finder->page);
	bool holds_nothing_else = named || (!finder->variables && !finder->heap);
	finder->last_start = object.start;
	finder->last_end = holds_nothing_else ? object.start + object.size : 0;
	return finder->last_number = object_number(finder, &object);
}

void region_finder_free(struct region_finder *finder)
{
	images_free(&finder->images);
	memory_regions_free(&finder->regions);
	dictionary_free(&finder->numbers);
	vector_free(&finder->origins);
}
