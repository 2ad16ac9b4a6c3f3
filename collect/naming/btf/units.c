/* Opens each BTF file, and finds a symbol's declaration in it. */
#include <bpf/libbpf.h>
#include <sys/mman.h>

#include "c2cdb/file.h"
#include "collect/naming/btf/type_reader.h"

static void btf_types_free(void *memory)
{
	struct btf_types *types = memory;
	while (types->units.count) {
		AUTO_FREE struct btf_unit *unit = types->units.items[--types->units.count];
		btf__free(unit->btf);
		free(unit->module);
		dictionary_free(&unit->names);
		vector_free(&unit->ids);
		map_free(&unit->types);
	}
	vector_free(&types->units);
	dictionary_free(&types->symbol_names);
	vector_free(&types->symbol_counts);
	types_free(&types->types);
	free(types);
}

/* Before 1.4, libbpf reads a module's BTF only from a file. */
static struct btf *btf_parse(const struct kernel_file *file, struct btf *base)
{
	AUTO_CLOSE int copy = memfd_create("btf", MFD_CLOEXEC);
	error_free(file_write_at(copy, file->bytes, file->size, 0));
	AUTO_FREE char *path = string_format("/proc/self/fd/%d", copy);
	libbpf_set_print(NULL);
	struct btf *btf = btf__parse_raw_split(path, base);
	/* libbpf takes a header of any length, which can leave the types after it misaligned. */
	if (btf &&
	    (uintptr_t)btf__type_by_id(btf, btf__type_cnt(btf) - 1) % _Alignof(struct btf_type)) {
		btf__free(btf);
		return NULL;
	}
	return btf;
}

static void unit_index_names(struct btf_unit *unit)
{
	for (uint32_t id = unit->first_id; id < btf__type_cnt(unit->btf); id++) {
		const struct btf_type *entry = btf__type_by_id(unit->btf, id);
		const char *name = btf__name_by_offset(unit->btf, entry->name_off);
		if (!name || (!btf_is_func(entry) && !btf_is_var(entry)))
			continue;
		bool added = false;
		uint32_t number = dictionary_number_text(&unit->names, name, &added);
		vector_extend(&unit->ids, number + 1);
		unit->ids.items[number] = added ? id : 0;
	}
}

static struct btf_unit *unit_of(struct btf_types *types, const char *module)
{
	vector_for_each(unit, &types->units)
		if (!strcmp((*unit)->module, module))
			return *unit;
	struct btf *base = types->units.count ? types->units.items[0]->btf : NULL;
	struct btf_unit *unit = memory_zeroed(1, sizeof(*unit));
	*unit = (struct btf_unit){types, (uint32_t)types->units.count, string_copy(module),
	                          .first_id = base ? btf__type_cnt(base) : 1};
	vector_push(&types->units, unit);
	AUTO_FREE char *name = string_format(KERNEL_TYPES "%s", module);
	const struct kernel_file *file = kernel_files_find(types->binary->kernel_files, name);
	if (file && (base || !unit->index)) {
		unit->btf = btf_parse(file, base);
		types->binary->has_unreadable_btf |= !unit->btf;
	}
	if (unit->btf)
		unit_index_names(unit);
	return unit;
}

static uint32_t *symbol_count(struct btf_types *types, const struct symbol *symbol)
{
	const char *module = types->binary->elf ? NULL : symbol->origin;
	uint64_t key[] = {hash_bytes(symbol->name, strlen(symbol->name)),
	                  module ? hash_bytes(module, strlen(module)) : 0};
	uint32_t number = dictionary_number(&types->symbol_names, key, sizeof(key), NULL);
	vector_extend(&types->symbol_counts, number + 1);
	return &types->symbol_counts.items[number];
}

static struct btf_types *btf_types_of(struct binary *binary)
{
	if (binary->types)
		return binary->types;
	struct btf_types *types = binary->types = memory_zeroed(1, sizeof(*types));
	binary->types_free = btf_types_free;
	types->types.pointee = btf_pointee_read;
	types->binary = binary;
	unit_of(types, KERNEL_IMAGE);
	vector_for_each(symbol, &binary_symbols(binary)->functions)
		++*symbol_count(types, symbol);
	vector_for_each(symbol, &binary_symbols(binary)->variables)
		++*symbol_count(types, symbol);
	return types;
}

/*
 * BTF has no addresses. Of static functions with one name it may list any one, and a clone such as
 * f.isra.0, whose arguments have changed, matches none.
 */
const struct btf_type *btf_declaration_of(struct binary *binary, const struct symbol *symbol,
                                          uint16_t kind, struct btf_unit **found)
{
	struct btf_types *types = btf_types_of(binary);
	if (!symbol || *symbol_count(types, symbol) != 1)
		return NULL;
	struct btf_unit *unit = *found =
		unit_of(types, symbol->origin && !binary->elf ? symbol->origin : KERNEL_IMAGE);
	uint32_t number = dictionary_number_text(&unit->names, symbol->name, NULL);
	if (number >= unit->ids.count || !unit->ids.items[number])
		return NULL;
	const struct btf_type *entry = btf__type_by_id(unit->btf, unit->ids.items[number]);
	return btf_kind(entry) == kind ? entry : NULL;
}
