#include "collect/binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "c2cdb/file.h"

static bool file_is_regular(const char *path)
{
	struct stat status;
	return !stat(path, &status) && S_ISREG(status.st_mode);
}

int regular_file_open(const char *path)
{
	return file_is_regular(path) ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
	                             : -1;
}

/*
 * A linker replaces its output, often at the same inode number but never the same generation.
 * An overlay may keep the number of its layer in an inode's upper bits.
 */
bool file_has_inode(const char *path, uint64_t inode, uint64_t generation)
{
	AUTO_CLOSE int descriptor = regular_file_open(path);
	struct stat status;
	if (descriptor < 0 || fstat(descriptor, &status) ||
	    (uint32_t)status.st_ino != (uint32_t)inode)
		return false;
	long found = 0;
	return !generation || ioctl(descriptor, FS_IOC_GETVERSION, &found) ||
	       (uint32_t)found == (uint32_t)generation;
}

char *mapped_file_find(const char *root, int32_t pid, const struct perf_mapping *mapping)
{
	/* A file that was deleted or replaced is left only in the last two; the last needs root. */
	CLEANUP(string_list_free) string_list paths = {0};
	vector_push(&paths, string_format("%s/proc/%d/root%s", root, pid, mapping->path));
	vector_push(&paths, string_format("%s", mapping->path));
	vector_push(&paths, string_format("%s/proc/%d/exe", root, pid));
	vector_push(&paths, string_format("%s/proc/%d/map_files/%" PRIx64 "-%" PRIx64, root, pid,
	                                  mapping->start, mapping->start + mapping->size));
	vector_for_each(path, &paths)
		if (file_has_inode(*path, mapping->inode, mapping->generation))
			return TAKE(*path);
	return NULL;
}

char *perf_map_path(const char *root, int32_t pid)
{
	AUTO_FREE char *status_path = string_format("%s/proc/%d/status", root, pid);
	AUTO_FREE char *status = regular_file_text(status_path);
	char *pids = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (!pids)
		return NULL;
	*strchrnul(++pids, '\n') = '\0';
	return string_format("%s/proc/%d/root/tmp/perf-%s.map", root, pid, strrchr(pids, '\t') + 1);
}

char *regular_file_text(const char *path)
{
	return file_is_regular(path) ? file_text(path) : NULL;
}

Elf *elf_file_open(const char *path)
{
	AUTO_CLOSE int descriptor = regular_file_open(path);
	if (descriptor < 0)
		return NULL;
	elf_version(EV_CURRENT);
	CLEANUP(elf_end_at_exit) Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
	GElf_Ehdr header;
	if (!gelf_getehdr(elf, &header) || elf_cntl(elf, ELF_C_FDREAD))
		return NULL;
	return TAKE(elf);
}

Elf *elf_image_open(const uint8_t *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	CLEANUP(elf_end_at_exit) Elf *elf = elf_memory((char *)bytes, size);
	GElf_Ehdr header;
	return gelf_getehdr(elf, &header) ? TAKE(elf) : NULL;
}

struct build_id elf_build_id(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	return size > 0 ? build_id_make(bytes, (size_t)size) : (struct build_id){0};
}

struct build_id notes_build_id(const char *path)
{
	AUTO_FILE FILE *notes = fdopen(regular_file_open(path), "r");
	Elf32_Nhdr note;
	char body[512];
	while (notes && fread(&note, sizeof(note), 1, notes) == 1) {
		size_t name_size = (note.n_namesz + 3UL) & ~3UL;
		size_t size = name_size + ((note.n_descsz + 3UL) & ~3UL);
		if (size > sizeof(body) || fread(body, 1, size, notes) != size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(body, "GNU", 4))
			return build_id_make(body + name_size, note.n_descsz);
	}
	return (struct build_id){0};
}

struct build_id running_kernel_build_id(const char *root)
{
	AUTO_FREE char *path = string_format("%s/sys/kernel/notes", root);
	return notes_build_id(path);
}

Elf_Scn *elf_section(Elf *elf, const char *name)
{
	size_t names = 0;
	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		const char *found = elf_strptr(elf, names, header.sh_name);
		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

struct build_id build_id_make(const void *bytes, size_t size)
{
	struct build_id id = {.size = (uint8_t)MINIMUM(size, BUILD_ID_BYTES)};
	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < BUILD_ID_BYTES; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return true;
}

char *build_id_text(const struct build_id *id)
{
	char *text = string_copy("");
	for (size_t i = 0; i < id->size; i++)
		string_append(&text, "%02x", id->bytes[i]);
	return text;
}
