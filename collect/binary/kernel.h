/* The recorded kernel's symbols, from a vmlinux or a kallsyms listing, and its vDSO. */
#pragma once

#include "c2cdb/command.h"
#include "collect/binary/binary.h"

/* All zeroes but for the first two fields is a kernel that has not been looked for. */
struct kernel {
	const struct symbol_options *options;
	const struct perf_header *header;

	struct binary *image; /* NULL if there are no names for it */
	uint64_t bias;
	char *warning; /* why not */
	struct binary *listing;
	char *listing_text;
	void *vdso;
	bool image_sought, listing_sought;
};

void kernel_free(struct kernel *kernel);

/* Whether a kernel mapping is the kernel's own, and not a module's. */
bool mapping_is_kernel_image(const struct mapping *mapping);

/* The binary that names ADDRESS in a kernel mapping, and its bias; NULL if none does. */
struct binary *kernel_binary(struct kernel *kernel, const struct mapping *mapping, uint64_t address,
                             uint64_t *bias);

/* This process's vDSO if it is the recorded one, whose build id may be empty; else NULL. */
Elf *kernel_vdso(struct kernel *kernel, const struct build_id *recorded);
