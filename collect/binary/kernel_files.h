/*
 * What describes one boot of a kernel, as files named "kallsyms", "kcore" (code only),
 * "btf/vmlinux" and "btf/MODULE". A folder of them is a superset of the one that perf record
 * --kcore writes.
 */
#pragma once

#include "collect/binary/elf_file.h"
#include "collect/binary/symbols.h"
#include "collect/perfdata/kept_file.h"

#define KERNEL_SYMBOLS "kallsyms"
#define KERNEL_CODE "kcore"
#define KERNEL_TYPES "btf/"
#define KERNEL_IMAGE "vmlinux"

struct kernel_file {
	char *name;
	char *bytes; /* a zero byte follows them */
	size_t size;
};

typedef VECTOR(struct kernel_file) kernel_files;

void kernel_files_free(kernel_files *files);

/* NULL if it is not among them. */
const struct kernel_file *kernel_files_find(const kernel_files *files, const char *name);

/* Copies BYTES. */
void kernel_files_add(kernel_files *files, const char *name, const void *bytes, size_t size);

/* Each of these adds what it can read. ROOT goes before /proc and /sys. */
void kernel_files_read_folder(kernel_files *files, const char *folder);
void kernel_files_read_kept(kernel_files *files, const struct kept_file *kept);
void kernel_files_read_running_symbols(kernel_files *files, const char *root);
/* MODULE is NULL for the kernel's own types and those of all modules. */
void kernel_files_read_running_types(kernel_files *files, const char *root, const char *module);
/* The code of FUNCTIONS, or if that is NULL, of all in the symbols that FILES already has. */
void kernel_files_read_running_code(kernel_files *files, const char *root,
                                    const symbol_list *functions);

void kernel_files_keep(const kernel_files *files, struct kept_writer *writer);

/* Makes FOLDER, with all that can be read of the running kernel, and "notes" for its build id. */
MUST_CHECK struct error *running_kernel_save(const char *root, const char *folder,
                                             kernel_files *saved);
