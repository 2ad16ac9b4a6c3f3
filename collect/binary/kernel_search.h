/* Where the recorded kernel's files are looked for, and how they are known to be that kernel's. */
#pragma once

#include "c2cdb/command.h"
#include "collect/binary/kernel_files.h"
#include "collect/binary/locator.h"

#define KERNEL_MAPPING_NAME "[kernel.kallsyms]"

struct kernel_search {
	const struct symbol_options *options;
	const struct perf_header *header;
	const struct kept_file *kept; /* may be NULL */
	const char *recording;        /* its path; may be NULL */
	struct build_id build_id;     /* empty if the recording has none */
};

/* Fails if FOLDER, which the user named, does not describe a kernel. */
MUST_CHECK struct error *kernel_folder_check(const char *folder);

/* Fills the empty FILES. Returns why the user's folder was not used, allocated; else NULL. */
char *kernel_search_files(const struct kernel_search *search, kernel_files *files);

/* The vmlinux with the locator's build id, where packages put that of RELEASE or by debuginfod. */
Elf *kernel_search_vmlinux(const char *release, struct binary_locator *locator);

/* Whether the running kernel's is there, without asking a server. ROOT goes before all paths. */
bool running_kernel_has_vmlinux(const char *root);

bool kernel_release_is_running(const struct perf_header *header);
