#include "collect/binary/source_file.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "c2cdb/text.h"
#include "collect/binary/binary.h"
#include "collect/binary/units.h"

enum {
	/* Several times the largest amalgamated libraries; anything larger is no source file. */
	SOURCE_BYTES_LIMIT = 64 << 20
};

static const char *compiler_folder(struct binaries *binaries, const struct code_place *place)
{
	uint64_t bias = 0;
	struct binary *binary = binaries_peek_at(binaries, place, &bias);
	struct scopes scopes;
	units_scopes(binary ? binary_units(binary) : NULL, place->ip - bias, &scopes);
	Dwarf_Die unit;
	Dwarf_Attribute attribute;
	if (!scopes.count || !dwarf_diecu(&scopes.entries[0], &unit, NULL, NULL))
		return NULL;
	return dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_comp_dir, &attribute));
}

char *source_file_path(struct binaries *binaries, const struct code_place *place, const char *file)
{
	const char *folder = file[0] == '/' ? NULL : compiler_folder(binaries, place);
	/* libdw has already put the folder before a file that lies directly in it. */
	return folder && !text_starts_with(file, folder) ? string_format("%s/%s", folder, file)
	                                                 : string_copy(file);
}

/* NULL unless it is a regular file of a plausible size. */
static FILE *source_open_under(const char *root, const char *path, struct stat *status)
{
	AUTO_FREE char *whole = string_format("%s%s", path[0] == '/' ? root : "", path);
	AUTO_CLOSE int descriptor = regular_file_open(whole);
	if (descriptor < 0 || fstat(descriptor, status) || status->st_size > SOURCE_BYTES_LIMIT)
		return NULL;
	FILE *file = memory_checked(fdopen(descriptor, "r"));
	descriptor = -1;
	return file;
}

static bool binary_stat(const struct binary_locator *search, struct stat *status)
{
	AUTO_FREE char *path =
		search->root ? string_format("%s%s", search->root, search->path) : NULL;
	return (path && !stat(path, status)) ||
	       (search->debug_path && !stat(search->debug_path, status));
}

enum source_state source_file_open(struct binaries *binaries, const struct code_place *place,
                                   const char *path, FILE **file)
{
	const struct binary *binary = binaries_peek_at(binaries, place, &(uint64_t){0});
	struct stat built, source;
	*file = NULL;
	if (!binary || !binary_stat(&binary->search, &built))
		return SOURCE_STATE_MISSING;
	const char *root = binary->search.root ? binary->search.root : "";
	const char *symfs = binary->search.symfs;
	AUTO_FILE FILE *found = source_open_under(symfs ? symfs : root, path, &source);
	if (!found && symfs)
		found = source_open_under("", path, &source);
	if (!found)
		return SOURCE_STATE_MISSING;
	/* Another user's program must not make root copy a secret into a report. */
	if (built.st_uid != source.st_uid && built.st_uid != geteuid() && built.st_uid)
		return SOURCE_STATE_REFUSED;
	*file = TAKE(found);
	int order = COMPARE(source.st_mtim.tv_sec, built.st_mtim.tv_sec);
	order = order ? order : COMPARE(source.st_mtim.tv_nsec, built.st_mtim.tv_nsec);
	return order > 0 ? SOURCE_STATE_CHANGED : SOURCE_STATE_READ;
}
