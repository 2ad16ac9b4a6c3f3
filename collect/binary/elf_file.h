/* Opens the files that a recording names, which may be anything. */
#pragma once

#include <gelf.h>

#include "collect/perfdata/reader.h"

static inline const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

/* -1, without opening or blocking, unless PATH is a regular file. */
int regular_file_open(const char *path);

/* Whether PATH is the regular file that a mapping named so. A GENERATION of 0 is unknown. */
bool file_has_inode(const char *path, uint64_t inode, uint64_t generation);

/* A path to the very file that PID has in MAPPING, or NULL. ROOT goes before /proc. */
char *mapped_file_find(const char *root, int32_t pid, const struct perf_mapping *mapping);

/* The perf-PID.map of a running process, which in a container has another pid; NULL if it ended. */
char *perf_map_path(const char *root, int32_t pid);

/* As file_text, but never of a pipe or a device. */
char *regular_file_text(const char *path);

/* NULL unless PATH is an ELF file. It holds no descriptor. */
Elf *elf_file_open(const char *path);

/* Likewise of BYTES, which must outlive it, and in which libelf may unpack sections. */
Elf *elf_image_open(const uint8_t *bytes, size_t size);
DEFINE_CLEANUP(Elf, elf_end)

struct build_id elf_build_id(Elf *elf);

/* From a file of ELF notes; its size is 0 if there is none. */
struct build_id notes_build_id(const char *path);

/* From the sysfs under ROOT; its size is 0 if unknown. */
struct build_id running_kernel_build_id(const char *root);

/* NULL unless there is a section of that name with contents. */
Elf_Scn *elf_section(Elf *elf, const char *name);

/* Of up to SIZE bytes. */
struct build_id build_id_make(const void *bytes, size_t size);

/* Trailing zeroes do not count, since older recordings pad a short id with them. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

char *build_id_text(const struct build_id *id);
