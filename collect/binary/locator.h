/* Where a recorded binary and its debug files are looked for, and how they are recognized. */
#pragma once

#include <elfutils/libdw.h>

#include "collect/binary/elf_file.h"
#include "collect/perfdata/kept_file.h"
#include "collect/process/tasks.h"

enum binary_problem {
	BINARY_FINE,
	BINARY_MISSING,
	BINARY_DIFFERENT,
	BINARY_UNIDENTIFIED, /* from another machine, with nothing to check a file against */
	BINARY_UNCHECKED,    /* likewise, but taken from --symfs on the user's word */
	BINARY_LACKS_SHARED_DEBUG_FILE,
	BINARY_HAS_CYCLIC_TYPE,
	BINARY_PROBLEM_COUNT
};

struct binary_locator {
	/* What the recording says. The strings are the recording's and the options'. */
	const char *path;
	struct build_id build_id;
	uint64_t inode, generation;
	bool this_host;
	const char *symfs; /* may be NULL */
	bool offline;
	const struct kept_file *kept; /* may be NULL */

	/* What was found. */
	enum binary_problem problem;
	char *root;       /* under which the binary's own path led to it; NULL if it did not */
	char *debug_path; /* of the file that holds its DWARF */
};

/* Also true of a recording that does not name its host. */
bool recorded_on_this_host(const struct perf_header *header);

void binary_locator_free(struct binary_locator *search);

/* Looks under --symfs, among the kept copies, at the recorded path, in perf's cache and with
 * debuginfod. */
Elf *binary_locator_file(struct binary_locator *search);

/* Looks in the mount namespace of a process that still runs, and at the file that it mapped. */
Elf *binary_locator_namespace(struct binary_locator *search, const struct mapping *mapping);

/* Opens PATH if it has that build id, or if none is asked for. */
Elf *elf_file_open_identified(const char *path, const struct build_id *id);

/* Opens the file of that build id in the debug directory, perf's cache or debuginfod. */
Elf *binary_locator_build_id(struct binary_locator *search, const struct build_id *id);

/* The separate debug file of BINARY, by build id or debug link. */
Elf *binary_locator_debug_file(struct binary_locator *search, Elf *binary);

/* The file that dwz factored out of DWARF. */
Elf *binary_locator_shared_debug_file(struct binary_locator *search, Dwarf *dwarf);

/* perf's build-id cache. */
char *build_id_cache_directory(void);
