/* Copies pages of code out of /proc/kcore, the running kernel's memory as an ELF core file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/vector.h"

struct page_run {
	uint64_t start, end;
};

typedef VECTOR(struct page_run) page_runs;

/* Adds the pages that hold these bytes, which start no lower than those added before. */
void page_runs_add(page_runs *runs, uint64_t address, uint64_t size);

/* If not, errno says why. ROOT goes before /proc. */
bool kcore_is_readable(const char *root);

/* An allocated core file with those of the RUNS that could be read; NULL if none could. */
void *kcore_copy(const char *root, const page_runs *runs, size_t *size);
