#include "collect/binary/kernel_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include "c2cdb/file.h"
#include "c2cdb/text.h"
#include "collect/binary/kcore.h"

/* Among the kept binaries, whose paths are absolute. */
#define KEPT_PREFIX "[kernel]/"

enum {
	FILE_BYTES_LIMIT = 1 << 30, /* /proc/kcore itself claims terabytes */
	READ_BYTES = 1 << 16,
};

void kernel_files_free(kernel_files *files)
{
	vector_for_each(file, files) {
		free(file->name);
		free(file->bytes);
	}
	vector_free(files);
}

const struct kernel_file *kernel_files_find(const kernel_files *files, const char *name)
{
	vector_for_each(file, files)
		if (!strcmp(file->name, name))
			return file;
	return NULL;
}

void kernel_files_add(kernel_files *files, const char *name, const void *bytes, size_t size)
{
	if (size)
		vector_push(files, {string_copy(name),
		                    memcpy(memory_zeroed(size + 1, 1), bytes, size), size});
}

/* Files in /proc and /sys do not know their size. */
static void file_read(kernel_files *files, const char *name, const char *folder, const char *path)
{
	AUTO_FREE char *whole_path = string_format("%s/%s", folder, path);
	AUTO_CLOSE int file = regular_file_open(whole_path);
	struct stat status;
	if (file < 0 || fstat(file, &status) || status.st_size > FILE_BYTES_LIMIT)
		return;
	AUTO_VECTOR VECTOR(char) bytes = {0};
	ssize_t count = 0;
	do {
		bytes.count += (size_t)count;
		vector_reserve(&bytes, bytes.count + READ_BYTES);
		count = TEMP_FAILURE_RETRY(read(file, bytes.items + bytes.count, READ_BYTES));
	} while (count > 0 && bytes.count < FILE_BYTES_LIMIT);
	if (!count)
		kernel_files_add(files, name, bytes.items, bytes.count);
}

static void types_read(kernel_files *files, const char *folder, const char *module)
{
	AUTO_FREE char *name = string_format(KERNEL_TYPES "%s", module);
	if (!kernel_files_find(files, name))
		file_read(files, name, folder, name);
}

static void all_types_read(kernel_files *files, const char *folder)
{
	AUTO_FREE char *path = string_format("%s/" KERNEL_TYPES, folder);
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		types_read(files, folder, entries[i]->d_name);
		free(entries[i]);
	}
}

void kernel_files_read_folder(kernel_files *files, const char *folder)
{
	file_read(files, KERNEL_SYMBOLS, folder, KERNEL_SYMBOLS);
	file_read(files, KERNEL_CODE, folder, KERNEL_CODE);
	all_types_read(files, folder);
}

void kernel_files_read_kept(kernel_files *files, const struct kept_file *kept)
{
	vector_for_each(binary, &kept->binaries)
		if (text_starts_with(binary->path, KEPT_PREFIX))
			kernel_files_add(files, binary->path + strlen(KEPT_PREFIX), binary->bytes,
			                 binary->size);
}

void kernel_files_keep(const kernel_files *files, struct kept_writer *writer)
{
	vector_for_each(file, files) {
		AUTO_FREE char *path = string_format(KEPT_PREFIX "%s", file->name);
		kept_write_binary(writer, &(struct kept_binary){.path = path,
		                                                .bytes = (uint8_t *)file->bytes,
		                                                .size = file->size});
	}
}

void kernel_files_read_running_symbols(kernel_files *files, const char *root)
{
	CLEANUP(kernel_files_free) kernel_files read = {0};
	file_read(&read, KERNEL_SYMBOLS, root, "proc/kallsyms");
	/* To those who may not see them, the kernel shows every address as 0. */
	if (read.count && kallsyms_label_address(read.items->bytes, "_stext"))
		vector_push(files, read.items[--read.count]);
}

void kernel_files_read_running_types(kernel_files *files, const char *root, const char *module)
{
	AUTO_FREE char *folder = string_format("%s/sys/kernel", root);
	if (module)
		types_read(files, folder, module);
	else
		all_types_read(files, folder);
}

void kernel_files_read_running_code(kernel_files *files, const char *root,
                                    const symbol_list *functions)
{
	const struct kernel_file *listing = kernel_files_find(files, KERNEL_SYMBOLS);
	if (!listing || !kcore_is_readable(root))
		return;
	CLEANUP(symbols_free) struct symbols all = {0};
	if (!functions)
		symbols_parse_kallsyms(&all, listing->bytes, listing->size);
	uint64_t text_end = kallsyms_label_address(listing->bytes, "_etext");
	AUTO_VECTOR page_runs runs = {0};
	/* The code that ran at boot lies beyond _etext, and its memory now holds data. */
	vector_for_each(function, functions ? functions : &all.functions)
		if (function->origin || function->address + function->size <= text_end)
			page_runs_add(&runs, function->address, function->size);
	size_t size = 0;
	AUTO_FREE void *image = kcore_copy(root, &runs, &size);
	kernel_files_add(files, KERNEL_CODE, image, size);
}

static struct error *file_save(const char *folder, const struct kernel_file *file)
{
	AUTO_FREE char *path = string_format("%s/%s", folder, file->name);
	AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	return error_wrap(descriptor < 0 ? error_new("%m")
	                                 : file_write_at(descriptor, file->bytes, file->size, 0),
	                  "cannot write %s", path);
}

struct error *running_kernel_save(const char *root, const char *folder, kernel_files *saved)
{
	kernel_files_read_running_symbols(saved, root);
	if (!saved->count)
		return error_new("/proc/kallsyms shows no addresses; run as root, with "
		                 "kernel.kptr_restrict at 0 or 1");
	/* Only root may know where the kernel was loaded. */
	AUTO_FREE char *types = string_format("%s/" KERNEL_TYPES, folder);
	if (mkdir(folder, 0700) || mkdir(types, 0777))
		return error_errno("cannot make %s", folder);
	kernel_files_read_running_code(saved, root, NULL);
	kernel_files_read_running_types(saved, root, NULL);
	file_read(saved, "notes", root, "sys/kernel/notes");
	vector_for_each(file, saved)
		TRY(file_save(folder, file));
	return NULL;
}
