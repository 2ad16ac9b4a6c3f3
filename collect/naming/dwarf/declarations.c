/* Where things were declared, and what their source files held then. */
#include <dwarf.h>
#include <sys/stat.h>

#include "collect/binary/library_names.h"
#include "collect/binary/units.h"
#include "collect/naming/dwarf/type_names.h"

/* A file that is newer than the binary may not be the one that was compiled. */
static uint64_t checksum_as_compiled(const struct binary *binary, const char *path)
{
	if (!binary->search.root)
		return 0;
	AUTO_FREE char *program = string_format("%s%s", binary->search.root, binary->search.path);
	struct stat source, built;
	if (stat(path, &source) || stat(program, &built))
		return 0;
	if (source.st_mtim.tv_sec == built.st_mtim.tv_sec
	            ? source.st_mtim.tv_nsec > built.st_mtim.tv_nsec
	            : source.st_mtim.tv_sec > built.st_mtim.tv_sec)
		return CHECKSUM_NEWER;
	AUTO_FREE char *text = regular_file_text(path);
	return text ? source_checksum(text) : 0;
}

static struct source_file *file_find(struct dwarf_types *types, Dwarf_Die *entry, const char *name)
{
	Dwarf_Die root;
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(
		dwarf_attr(dwarf_diecu(entry, &root, NULL, NULL), DW_AT_comp_dir, &attribute));
	AUTO_FREE char *path = directory && directory[0] == '/' && name[0] != '/'
	                               ? string_format("%s/%s", directory, name)
	                               : string_copy(name);
	uint32_t number = dictionary_number_text(&types->paths, path, NULL);
	if (number < types->types.files.count)
		return types->types.files.items[number];
	struct source_file *file = types_add_file(&types->types, TAKE(path));
	file->is_library = is_library_source(name);
	if (!file->is_library)
		file->checksum = checksum_as_compiled(types->binary, file->path);
	return file;
}

struct declaration dwarf_declaration(struct binary *binary, Dwarf_Die *entry)
{
	struct source_place place = entry_declared_at(entry);
	if (!place.file)
		return (struct declaration){0};
	struct dwarf_types *types = dwarf_types_of(binary);
	struct map_entry *known = map_entry(&types->files, (uintptr_t)place.file);
	if (!known->pointer)
		known->pointer = file_find(types, entry, place.file);
	return (struct declaration){known->pointer, (uint32_t)place.line,
	                            (uint32_t)entry_number(entry, DW_AT_decl_column)};
}
