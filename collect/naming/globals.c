#include "collect/naming/globals.h"

#include <sys/mman.h>

#include "collect/binary/kernel.h"
#include "collect/binary/units.h"
#include "collect/naming/declarations.h"
#include "collect/naming/dwarf/type_reader.h"
#include "collect/naming/leaves.h"

enum {
	PADDING_LIMIT = 64
};

static bool mapping_is_code(const struct mapping *mapping)
{
	const struct perf_mapping *mapped = &mapping->announced;
	return !mapping->kernel && mapping_is_file(mapping) &&
	       (!mapped->detailed || mapped->protection & PROT_EXEC);
}

static int mapping_compare(const void *left, const void *right)
{
	const struct mapping *a = *(struct mapping *const *)left,
			     *b = *(struct mapping *const *)right;
	return a->announced.start != b->announced.start
	               ? COMPARE(a->announced.start, b->announced.start)
	               : COMPARE(a->id, b->id);
}

void images_init(struct images *images, struct binaries *binaries, struct tasks *tasks)
{
	*images = (struct images){.binaries = binaries, .tasks = tasks};
	vector_for_each(mapping, tasks_mappings(tasks)) {
		if (mapping_is_kernel_image(*mapping))
			images->kernel = *mapping;
		if (!mapping_is_code(*mapping))
			continue;
		struct map_entry *entry = map_entry(&images->by_pid, (uint32_t)(*mapping)->pid);
		if (!entry->pointer)
			entry->pointer = memory_zeroed(1, sizeof(mapping_list));
		vector_push((mapping_list *)entry->pointer, *mapping);
	}
	map_for_each(entry, &images->by_pid)
		vector_sort((mapping_list *)entry->pointer, mapping_compare);
}

void images_free(struct images *images)
{
	map_for_each(entry, &images->by_pid) {
		vector_free((mapping_list *)entry->pointer);
		free(entry->pointer);
	}
	map_free(&images->by_pid);
}

/* The last of the list at or below ADDRESS that the process has; it may be another's, or gone. */
static struct mapping *list_code_below(const struct images *images, const mapping_list *list,
                                       const struct process *process, uint64_t address)
{
	size_t low = vector_bisect(each, list, (*each)->announced.start <= address);
	while (low-- > 0) {
		struct mapping *mapping = list->items[low];
		if (tasks_mapping(images->tasks, process, mapping->announced.start) == mapping)
			return mapping;
	}
	return NULL;
}

/* A binary's variables follow its code, also those of .bss, whose mapping names no file. */
static struct mapping *images_code_below(const struct images *images,
                                         const struct line_question *line)
{
	if (line->address >> 63 || (line->mapping && line->mapping->kernel))
		return images->kernel;
	struct mapping *nearest = NULL;
	for (const struct process *owner = line->process; owner; owner = owner->parent) {
		const mapping_list *list = map_get_pointer(&images->by_pid, (uint32_t)owner->pid);
		struct mapping *code =
			list ? list_code_below(images, list, line->process, line->address) : NULL;
		if (code && (!nearest || code->announced.start > nearest->announced.start))
			nearest = code;
	}
	return nearest;
}

/* A library can have been unloaded, and other memory put where it was, or the reverse. */
static bool line_may_belong(const struct line_question *line, const struct mapping *code)
{
	const struct mapping *data = line->mapping;
	if (!data || data->kernel)
		return true;
	if (mapping_is_file(data))
		return !strcmp(data->announced.path, code->announced.path);
	return !data->shared && data->announced.start >= code->announced.start;
}

const struct type *global_type(struct binary *binary, const struct symbol *symbol,
                               Dwarf_Die *variable)
{
	struct units *units = binary_units(binary);
	if (!units || !units_variable(units, symbol, variable))
		return NULL;
	const struct type *type = dwarf_type_of(binary, variable);
	return type && type->size <= symbol->size ? type : NULL;
}

/* A listing's sizes include padding. A struct that leaves much more may be just a first member. */
static const struct type *type_filling(const struct symbol *symbol, int64_t offset,
                                       const instance_list *instances)
{
	vector_for_each(instance, instances) {
		const struct type *type = instance->target->type;
		if (instance->offset == offset && !instance->is_array &&
		    type->size <= symbol->size &&
		    symbol->size - type->size < MINIMUM(type->size / 2, PADDING_LIMIT))
			return type;
	}
	return NULL;
}

static void layout_add_global(struct layout *layout, const struct line_question *line,
                              struct binary *binary, const struct symbol *symbol, int64_t offset,
                              const instance_list *instances)
{
	struct layout_object *object = vector_add(&layout->objects);
	*object = (struct layout_object){
		.kind = OBJECT_GLOBAL, .offset = offset, .size = symbol->size};
	Dwarf_Die variable;
	const struct type *type = global_type(binary, symbol, &variable);
	/* C's compilers add to the name of a function's static variable. */
	const char *plain = type && symbol->name[0] != '_' ? dwarf_diename(&variable) : NULL;
	object->name = plain ? string_copy(plain) : symbol_readable_name(symbol->name);
	if (type) {
		object->declaration = dwarf_declaration(binary, &variable);
		object->declared_at = declaration_text(object->declaration);
	} else if (binary->kernel_files) {
		type = binary_declarations(binary)->global_type(binary, symbol)
		               ?: type_filling(symbol, offset, instances);
	}
	if (!type) {
		layout_add_whole(layout, object->name);
		return;
	}
	object->type = string_copy(type->name);
	object->alignment = type->alignment;
	layout_add_leaves(layout, line,
	                  &(struct typed_span){.type = type,
	                                       .label = object->name,
	                                       .offset = offset,
	                                       .size = symbol->size});
}

struct binary *images_binary_at(struct images *images, const struct line_question *line,
                                uint64_t *bias)
{
	struct mapping *code = images_code_below(images, line);
	if (!code || !line_may_belong(line, code))
		return NULL;
	struct code_place place = {line->process, code, code->announced.start};
	bool surely_its = line->mapping && mapping_is_file(line->mapping);
	struct binary *binary =
		(surely_its ? binaries_at : binaries_peek_at)(images->binaries, &place, bias);
	if (binary && binary->elf && !binary_occupies(binary, line->address - *bias, line->size))
		return NULL;
	return binary;
}

void layout_add_globals(struct layout *layout, struct images *images,
                        const struct line_question *line, const instance_list *instances)
{
	uint64_t bias = 0;
	struct binary *binary = images_binary_at(images, line, &bias);
	if (!binary)
		return;
	uint64_t start = line->address - bias;
	const symbol_list *variables = &binary_symbols(binary)->variables;
	uint64_t free_from = 0;
	for (size_t i = symbols_first_reaching(variables, start);
	     i < variables->count && variables->items[i].address < start + line->size; i++) {
		const struct symbol *symbol = &variables->items[i];
		if (symbol->address < free_from || symbol->size >= SIZE_UNBOUNDED)
			continue;
		layout_add_global(layout, line, binary, symbol, (int64_t)(symbol->address - start),
		                  instances);
		free_from = symbol->address + symbol->size;
	}
}
