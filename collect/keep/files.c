#include "collect/keep/files.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "c2cdb/text.h"
#include "collect/binary/locator.h"

enum {
	HELD_FILE_LIMIT = 16384, /* a quarter of the mappings that a process may have */
	/* Copying this much stops the draining of the rings for about one round. */
	EARLY_FILE_BYTES_LIMIT = 32 << 20,
	EARLY_BYTES_LIMIT = 256 << 20,
};

/* A machine full of containers must not fill the disk. */
#define COPIED_BYTES_LIMIT (UINT64_C(2) << 30)

/* A file's contents. A mapping pins them, and unlike a descriptor leaves those to the events. */
struct image {
	void *bytes;
	size_t size;
	struct timespec modified;
};

struct held_file {
	char *path;
	uint64_t inode, generation;
	int32_t pid; /* the first to map it */
	struct image binary, debug_file;
	bool sampled, copied;
};

static struct image image_map(const char *path)
{
	AUTO_CLOSE int file = path ? regular_file_open(path) : -1;
	struct stat status;
	if (file < 0 || fstat(file, &status))
		return (struct image){0};
	void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
	return bytes == MAP_FAILED ? (struct image){0}
	                           : (struct image){bytes, (size_t)status.st_size, status.st_mtim};
}

static void image_unmap(struct image *image)
{
	if (image->bytes)
		munmap(image->bytes, image->size);
	*image = (struct image){0};
}

static struct held_file *file_of(struct file_keeper *keeper, const struct perf_mapping *mapping)
{
	AUTO_FREE char *identity = string_format("%" PRIu64 " %" PRIu64 " %s", mapping->inode,
	                                         mapping->generation, mapping->path);
	size_t number = dictionary_number_text(&keeper->identities, identity, NULL);
	if (number == keeper->files.count) {
		struct held_file *file = memory_zeroed(1, sizeof(*file));
		*file = (struct held_file){string_copy(mapping->path), mapping->inode,
		                           .generation = mapping->generation};
		vector_push(&keeper->files, file);
	}
	return keeper->files.items[number];
}

static void image_write(struct file_keeper *keeper, const struct held_file *file,
                        const struct image *image)
{
	kept_write_binary(keeper->writer,
	                  &(struct kept_binary){file->path, file->inode, file->generation,
	                                        image == &file->debug_file, image->bytes,
	                                        image->size});
	keeper->copied_bytes += image->size;
}

static void file_release(struct held_file *file)
{
	image_unmap(&file->binary);
	image_unmap(&file->debug_file);
}

/* What "cp" does to a program between two runs. Nothing tells the two builds' mappings apart. */
static bool file_was_overwritten(const struct held_file *file)
{
	struct stat status;
	const struct timespec *modified = &file->binary.modified;
	return !stat(file->path, &status) && (uint32_t)status.st_ino == (uint32_t)file->inode &&
	       (status.st_mtim.tv_sec != modified->tv_sec ||
	        status.st_mtim.tv_nsec != modified->tv_nsec) &&
	       file_has_inode(file->path, file->inode, file->generation);
}

void file_keeper_hold(struct file_keeper *keeper, const struct perf_record *record)
{
	const struct perf_mapping *mapping = &record->mapping;
	if (!(mapping->protection & PROT_EXEC) || mapping->path[0] != '/' || !mapping->inode ||
	    text_starts_with(mapping->path, "/memfd:") || keeper->files.count >= HELD_FILE_LIMIT)
		return;
	struct held_file *file = file_of(keeper, mapping);
	if (file->binary.bytes && file_was_overwritten(file)) {
		file_release(file);
		image_write(keeper, file, &file->binary);
		file->copied = true;
	} else if (!file->binary.bytes && !file->copied) {
		AUTO_FREE char *path = mapped_file_find(keeper->root, record->pid, mapping);
		file->binary = image_map(path);
		file->pid = record->pid;
	}
}

static bool file_is_at_its_path(const struct held_file *file)
{
	return file_has_inode(file->path, file->inode, file->generation);
}

/* Packages are large and stay where they are, and an upgrade never writes into the old file. */
static bool path_is_packaged(const char *path)
{
	return (text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/")) ||
	       text_starts_with(path, "/lib");
}

/* One that lies beside the binary, or in the same container, is as easily lost. */
static void debug_file_hold(const struct file_keeper *keeper, int32_t pid, struct held_file *file)
{
	CLEANUP(binary_locator_free)
	struct binary_locator locator = {
		.path = file->path,
		.offline = true,
		.root = string_format("%s/proc/%d/root", keeper->root, pid)};
	AUTO_FREE char *path = string_format("%s%s", locator.root, file->path);
	CLEANUP(elf_end_at_exit) Elf *binary = elf_file_open(path);
	if (!binary || elf_section(binary, ".debug_info") ||
	    !file_has_inode(path, file->inode, file->generation))
		return;
	CLEANUP(elf_end_at_exit) Elf *debug_file = binary_locator_debug_file(&locator, binary);
	if (debug_file && text_starts_with(locator.debug_path, locator.root))
		file->debug_file = image_map(locator.debug_path);
}

static void file_copy(struct file_keeper *keeper, struct held_file *file, uint64_t limit)
{
	if (!file->binary.bytes || file->copied || file_was_overwritten(file) ||
	    keeper->copied_bytes + file->binary.size + file->debug_file.size > limit)
		return;
	image_write(keeper, file, &file->binary);
	if (file->debug_file.bytes)
		image_write(keeper, file, &file->debug_file);
	file->copied = true;
}

bool file_keeper_use(struct file_keeper *keeper, int32_t pid, const struct mapping *mapping)
{
	map_entry(&keeper->sampled_pids, (uint32_t)pid)->value = true;
	struct map_entry *entry = map_entry(&keeper->by_mapping, mapping->id);
	if (!entry->pointer)
		entry->pointer = file_of(keeper, &mapping->announced);
	struct held_file *file = entry->pointer;
	if (file->sampled || !file->binary.bytes)
		return file->binary.bytes;
	file->sampled = true;
	if (path_is_packaged(file->path) && file_is_at_its_path(file))
		return true;
	/* Now, so that the copy outlasts an overwrite of the file and the recorder's death. */
	debug_file_hold(keeper, pid, file);
	if (file->binary.size + file->debug_file.size <= EARLY_FILE_BYTES_LIMIT)
		file_copy(keeper, file, EARLY_BYTES_LIMIT);
	return true;
}

void file_keeper_close(struct file_keeper *keeper)
{
	vector_for_each(file, &keeper->files)
		if ((*file)->sampled && !file_is_at_its_path(*file))
			file_copy(keeper, *file, COPIED_BYTES_LIMIT);
	vector_for_each(file, &keeper->files) {
		/* Without any sample in its code, a binary can still name a variable or a caller.
		 */
		if (map_get(&keeper->sampled_pids, (uint32_t)(*file)->pid) &&
		    !file_is_at_its_path(*file))
			file_copy(keeper, *file, EARLY_BYTES_LIMIT);
		file_release(*file);
		free((*file)->path);
		free(*file);
	}
	vector_free(&keeper->files);
	dictionary_free(&keeper->identities);
	map_free(&keeper->by_mapping);
	map_free(&keeper->sampled_pids);
}
