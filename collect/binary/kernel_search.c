#include "collect/binary/kernel_search.h"

#include <sys/utsname.h>

#include "c2cdb/file.h"
#include "c2cdb/text.h"
#include "collect/binary/kcore.h"

bool kernel_release_is_running(const struct perf_header *header)
{
	struct utsname running;
	return recorded_on_this_host(header) && header->os_release && !uname(&running) &&
	       !strcmp(header->os_release, running.release);
}

static bool kernel_is_running(const struct kernel_search *search)
{
	struct build_id running = running_kernel_build_id("");
	return search->build_id.size ? build_id_equal(&search->build_id, &running)
	                             : kernel_release_is_running(search->header);
}

static struct build_id folder_build_id(const char *folder)
{
	AUTO_FREE char *path = string_format("%s/notes", folder);
	return notes_build_id(path);
}

struct error *kernel_folder_check(const char *folder)
{
	static const char *const needed[] = {KERNEL_SYMBOLS, "notes"};
	for (size_t i = 0; i < ARRAY_COUNT(needed); i++) {
		AUTO_FREE char *path = string_format("%s/%s", folder, needed[i]);
		if (access(path, R_OK))
			return error_new(
				"--kernel %s: cannot read %s: %m; 'sudo c2cdb doctor --save-kernel "
				"DIR' makes such a folder on the machine that recorded",
				folder, path);
	}
	return NULL;
}

/* Symbols and code hold only together, since each boot moves them. Types outlast a boot. */
static void files_merge(kernel_files *files, kernel_files *more)
{
	bool replaces =
		kernel_files_find(more, KERNEL_SYMBOLS) && !kernel_files_find(files, KERNEL_CODE) &&
		(kernel_files_find(more, KERNEL_CODE) || !kernel_files_find(files, KERNEL_SYMBOLS));
	vector_for_each(file, more) {
		struct kernel_file *old =
			(struct kernel_file *)kernel_files_find(files, file->name);
		if (text_starts_with(file->name, KERNEL_TYPES) ? old != NULL : !replaces)
			continue;
		struct kernel_file *place = old ?: vector_add(files), former = *place;
		*place = *file;
		*file = (struct kernel_file){string_copy(place->name), former.bytes, 0};
		free(former.name);
	}
	kernel_files_free(more);
}

static void listing_add(kernel_files *files, const char *text)
{
	if (text && !kernel_files_find(files, KERNEL_SYMBOLS))
		kernel_files_add(files, KERNEL_SYMBOLS, text, strlen(text));
}

/* RECORDING is perf's folder, or the file "data" in it. */
static void perf_folder_read(kernel_files *files, const char *recording)
{
	const char *base = path_base_name(recording);
	AUTO_FREE char *folder = string_format("%s/kcore_dir", recording);
	AUTO_FREE char *beside = string_format("%.*skcore_dir", (int)(base - recording), recording);
	kernel_files_read_folder(files,
	                         access(folder, F_OK) && !strcmp(base, "data") ? beside : folder);
}

static void running_kernel_read(kernel_files *files)
{
	kernel_files more = {0};
	if (!kernel_files_find(files, KERNEL_SYMBOLS) ||
	    (!kernel_files_find(files, KERNEL_CODE) && kcore_is_readable(""))) {
		kernel_files_read_running_symbols(&more, "");
		kernel_files_read_running_code(&more, "", NULL);
	}
	files_merge(files, &more);
	if (kernel_files_find(files, KERNEL_SYMBOLS))
		kernel_files_read_running_types(files, "", NULL);
}

char *kernel_search_files(const struct kernel_search *search, kernel_files *files)
{
	const char *chosen = search->options->kernel;
	struct build_id id = chosen ? folder_build_id(chosen) : (struct build_id){0};
	bool matches = id.size && build_id_equal(&id, &search->build_id);
	AUTO_FREE char *given =
		search->options->kallsyms ? file_text(search->options->kallsyms) : NULL;
	listing_add(files, given);

	/* The recording's own come first: they are of its boot, where the modules were. */
	kernel_files more = {0};
	if (search->kept)
		kernel_files_read_kept(&more, search->kept);
	files_merge(files, &more);
	if (search->recording)
		perf_folder_read(&more, search->recording);
	files_merge(files, &more);
	if (matches)
		kernel_files_read_folder(&more, chosen);
	files_merge(files, &more);
	if (kernel_is_running(search))
		running_kernel_read(files);

	AUTO_FREE char *cache = build_id_cache_directory();
	AUTO_FREE char *digits = build_id_text(&search->build_id);
	AUTO_FREE char *path =
		string_format("%s/" KERNEL_MAPPING_NAME "/%s/kallsyms", cache, digits);
	AUTO_FREE char *cached = search->build_id.size && !kernel_files_find(files, KERNEL_SYMBOLS)
	                                 ? regular_file_text(path)
	                                 : NULL;
	listing_add(files, cached);
	if (!chosen || matches)
		return NULL;
	return string_format("no names from %s (%s)", chosen,
	                     search->build_id.size
	                             ? "not the kernel that was recorded"
	                             : "the recording has no build id to check it against");
}

Elf *kernel_search_vmlinux(const char *release, struct binary_locator *locator)
{
	static const char *const around[][2] = {{"/usr/lib/debug/boot/vmlinux-", ""},
	                                        {"/usr/lib/debug/lib/modules/", "/vmlinux"},
	                                        {"/lib/modules/", "/build/vmlinux"},
	                                        {"/boot/vmlinux-", ""}};
	const char *root = locator->symfs;
	for (size_t i = 0; release && locator->build_id.size && i < ARRAY_COUNT(around); i++) {
		AUTO_FREE char *path = string_format("%s%s%s%s", root ? root : "", around[i][0],
		                                     release, around[i][1]);
		Elf *elf = elf_file_open_identified(path, &locator->build_id);
		if (elf)
			return elf;
	}
	return binary_locator_build_id(locator, &locator->build_id);
}

bool running_kernel_has_vmlinux(const char *root)
{
	struct utsname running;
	uname(&running);
	CLEANUP(binary_locator_free)
	struct binary_locator locator = {
		.build_id = running_kernel_build_id(root), .symfs = root, .offline = true};
	CLEANUP(elf_end_at_exit) Elf *elf = kernel_search_vmlinux(running.release, &locator);
	return elf;
}
