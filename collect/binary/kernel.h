/* The recorded kernel as binaries: a vmlinux, or a listing with copied code; and its vDSO. */
#pragma once

#include "collect/binary/binary.h"
#include "collect/binary/kernel_search.h"

/* All zeroes but for the search is a kernel that has not been looked for. */
struct kernel {
	struct kernel_search search;
	kernel_files files;

	struct binary *image; /* NULL if there are no names for it */
	uint64_t bias;
	char *warning; /* why not */
	struct binary *listing;
	uint64_t listing_bias;
	bool listing_has_image;
	void *vdso;
	bool image_sought, listing_sought;
};

void kernel_free(struct kernel *kernel);

/* Whether a kernel mapping is the kernel's own, and not a module's. */
bool mapping_is_kernel_image(const struct mapping *mapping);

/* The binary that names ADDRESS in a kernel mapping, and its bias; NULL if none does. */
struct binary *kernel_binary(struct kernel *kernel, const struct mapping *mapping, uint64_t address,
                             uint64_t *bias);

/* Likewise the one with the code as it ran, which a vmlinux has only before it was patched. */
struct binary *kernel_code(struct kernel *kernel, const struct mapping *mapping, uint64_t address,
                           uint64_t *bias);

/* Adds what was missing or unusable. */
void kernel_warnings_add(const struct kernel *kernel, string_list *warnings);

/* This process's vDSO if it is the recorded one, whose build id may be empty; else NULL. */
Elf *kernel_vdso(struct kernel *kernel, const struct build_id *recorded);
