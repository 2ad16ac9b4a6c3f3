#include "collect/binary/locator.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <sys/utsname.h>
#include <zlib.h>

bool recorded_on_this_host(const struct perf_header *header)
{
	struct utsname host;
	return !header->hostname || (!uname(&host) && !strcmp(header->hostname, host.nodename));
}

void binary_locator_free(struct binary_locator *search)
{
	free(search->root);
	free(search->debug_path);
}

char *build_id_cache_directory(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	return chosen ? string_copy(chosen) : string_format("%s/.debug", home ? home : "");
}

/* DIRECTORY/.build-id/ab/cdef...SUFFIX */
static char *build_id_path(const char *directory, const struct build_id *id, const char *suffix)
{
	AUTO_FREE char *digits = build_id_text(id);
	return string_format("%s/.build-id/%.2s/%s%s", directory, digits, digits + 2, suffix);
}

Elf *elf_file_open_identified(const char *path, const struct build_id *id)
{
	CLEANUP(elf_end_at_exit) Elf *elf = path ? elf_file_open(path) : NULL;
	if (!elf)
		return NULL;
	struct build_id found = elf_build_id(elf);
	return !id->size || build_id_equal(id, &found) ? TAKE(elf) : NULL;
}

/*
 * The path of a file that a server supplied, or NULL. The client library is loaded only for those
 * who name a server, as libdw does, so that nobody else needs it or the network code under it.
 */
static char *debuginfod_fetch(const struct binary_locator *search, const char *finder,
                              const struct build_id *id)
{
	const char *servers = search->offline ? NULL : getenv("DEBUGINFOD_URLS");
	void *library = servers && *servers ? dlopen("libdebuginfod.so.1", RTLD_NOW) : NULL;
	if (!library)
		return NULL;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const uint8_t *, int, char **) = dlsym(library, finder);
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin();
	if (!client)
		return NULL;
	char *path = NULL;
	AUTO_CLOSE int descriptor = find(client, id->bytes, id->size, &path);
	end(client);
	return path;
}

static enum binary_problem search_check(const struct binary_locator *search, const char *root,
                                        const char *path, Elf *elf)
{
	if (search->build_id.size) {
		struct build_id found = elf_build_id(elf);
		return build_id_equal(&search->build_id, &found) ? BINARY_FINE : BINARY_DIFFERENT;
	}
	if (search->inode && file_has_inode(path, search->inode, search->generation))
		return BINARY_FINE;
	if (root == search->symfs)
		return BINARY_UNCHECKED;
	if (!search->this_host)
		return BINARY_UNIDENTIFIED;
	return search->inode ? BINARY_DIFFERENT : BINARY_FINE;
}

static Elf *search_under(struct binary_locator *search, const char *root)
{
	AUTO_FREE char *path = string_format("%s%s", root, search->path);
	CLEANUP(elf_end_at_exit) Elf *elf = elf_file_open(path);
	if (!elf)
		return NULL;
	search->problem = search_check(search, root, path, elf);
	if (search->problem != BINARY_FINE && search->problem != BINARY_UNCHECKED)
		return NULL;
	search->root = string_copy(root);
	search->debug_path = TAKE(path);
	return TAKE(elf);
}

/* Takes PATH, which may be NULL, and remembers it if it is the file. */
static Elf *search_at(struct binary_locator *search, const struct build_id *id, char *path)
{
	Elf *elf = elf_file_open_identified(path, id);
	free(elf ? search->debug_path : path);
	if (elf)
		search->debug_path = path;
	return elf;
}

static Elf *search_copies(struct binary_locator *search)
{
	const struct build_id *id = &search->build_id;
	AUTO_FREE char *cache = build_id_cache_directory();
	static const char *const names[] = {"/elf", "/vdso", ""};
	Elf *elf = NULL;
	for (size_t i = 0; !elf && i < ARRAY_COUNT(names); i++)
		elf = search_at(search, id, build_id_path(cache, id, names[i]));
	if (!elf && search->symfs)
		elf = search_at(
			search, id,
			string_format("%s/%s", search->symfs, path_base_name(search->path)));
	if (!elf)
		elf = search_at(search, id,
		                debuginfod_fetch(search, "debuginfod_find_executable", id));
	if (elf)
		search->problem = BINARY_FINE;
	return elf;
}

static Elf *search_kept(const struct binary_locator *search, bool debug_file)
{
	const struct kept_binary *found = NULL;
	for (size_t i = 0; search->kept && i < search->kept->binaries.count; i++) {
		const struct kept_binary *kept = &search->kept->binaries.items[i];
		if (kept->inode == search->inode && kept->generation == search->generation &&
		    (kept->is_debug_file == debug_file || !kept->size) &&
		    !strcmp(kept->path, search->path))
			found = kept;
	}
	return found ? elf_image_open(found->bytes, found->size) : NULL;
}

Elf *binary_locator_file(struct binary_locator *search)
{
	search->problem = BINARY_MISSING;
	Elf *elf = search->symfs ? search_under(search, search->symfs) : NULL;
	/* The file under --symfs may be the same build with more symbols. */
	Elf *kept = elf && search->problem == BINARY_FINE ? NULL : search_kept(search, false);
	if (kept) {
		/* The copy has no owner or date, by which source files are judged. */
		elf_end(elf || search->path[0] != '/' ? elf : search_under(search, ""));
		search->problem = BINARY_FINE;
		return kept;
	}
	if (!elf && search->path[0] == '/')
		elf = search_under(search, "");
	return elf || !search->build_id.size ? elf : search_copies(search);
}

Elf *binary_locator_namespace(struct binary_locator *search, const struct mapping *mapping)
{
	if (!search->this_host || (!search->build_id.size && !search->inode))
		return NULL;
	AUTO_FREE char *root = string_format("/proc/%d/root", mapping->pid);
	Elf *elf = search_under(search, root);
	if (elf)
		return elf;
	/* A recording with build ids in its mappings has no inodes. */
	elf = search_at(search, &search->build_id,
	                search->inode ? mapped_file_find("", mapping->pid, &mapping->announced)
	                              : string_format("/proc/%d/exe", mapping->pid));
	if (elf)
		search->problem = BINARY_FINE;
	return elf;
}

Elf *binary_locator_build_id(struct binary_locator *search, const struct build_id *id)
{
	if (!id->size)
		return NULL;
	const char *roots[] = {search->symfs, search->root, ""};
	Elf *elf = NULL;
	for (size_t i = 0; !elf && i < ARRAY_COUNT(roots); i++) {
		if (!roots[i])
			continue;
		AUTO_FREE char *directory = string_format("%s/usr/lib/debug", roots[i]);
		elf = search_at(search, id, build_id_path(directory, id, ".debug"));
	}
	AUTO_FREE char *cache = build_id_cache_directory();
	if (!elf)
		elf = search_at(search, id, build_id_path(cache, id, "/debug"));
	return elf ? elf
	           : search_at(search, id,
	                       debuginfod_fetch(search, "debuginfod_find_debuginfo", id));
}

/* The CRC-32 by which a debug link identifies its file. */
static uint32_t elf_checksum_whole(Elf *elf)
{
	size_t size = 0;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
	return (uint32_t)crc32_z(0, bytes, size);
}

static Elf *search_debug_link(struct binary_locator *search, Elf *binary, const struct build_id *id)
{
	GElf_Word checksum = 0;
	const char *name = dwelf_elf_gnu_debuglink(binary, &checksum);
	if (!name)
		return NULL;
	AUTO_FREE char *path = string_copy(search->path);
	const char *directory = dirname(path), *root = search->root ? search->root : "";
	static const char *const around[][2] = {{"", ""}, {"", "/.debug"}, {"/usr/lib/debug", ""}};
	for (size_t i = 0; i < ARRAY_COUNT(around); i++) {
		Elf *elf = search_at(search, id,
		                     string_format("%s%s%s%s/%s", root, around[i][0], directory,
		                                   around[i][1], name));
		if (elf && elf_section(elf, ".debug_info") &&
		    (id->size || elf_checksum_whole(elf) == checksum))
			return elf;
		elf_end(elf);
	}
	return NULL;
}

Elf *binary_locator_debug_file(struct binary_locator *search, Elf *binary)
{
	struct build_id id = elf_build_id(binary);
	Elf *elf = search_kept(search, true) ?: search_debug_link(search, binary, &id);
	return elf ? elf : binary_locator_build_id(search, &id);
}

Elf *binary_locator_shared_debug_file(struct binary_locator *search, Dwarf *dwarf)
{
	const char *name = NULL;
	const void *bytes = NULL;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes);
	if (size <= 0)
		return NULL;
	struct build_id id = build_id_make(bytes, (size_t)size);
	AUTO_FREE char *linking = search->debug_path ? realpath(search->debug_path, NULL) : NULL;
	const char *base = name[0] == '/' ? search->root : dirname(linking);
	Elf *elf = search_at(search, &id, string_format("%s/%s", base ? base : "", name));
	if (!elf)
		elf = binary_locator_build_id(search, &id);
	if (!elf)
		search->problem = BINARY_LACKS_SHARED_DEBUG_FILE;
	return elf;
}
