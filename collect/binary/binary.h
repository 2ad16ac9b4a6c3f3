/* One recorded program, library or kernel, for the code that reads its tables. */
#pragma once

#include <elfutils/libdw.h>

#include "c2cdb/type.h"
#include "collect/binary/go_table.h"
#include "collect/binary/kernel_files.h"
#include "collect/binary/locator.h"
#include "collect/binary/symbols.h"

struct architecture;
struct units;

/* Addresses are the binary's own. Use the functions below for the parts that load lazily. */
struct binary {
	struct binary_locator search;
	Elf *elf; /* NULL if it was not found, or if all that is known of it is a listing */
	VECTOR(GElf_Phdr) segments;
	const uint8_t *bytes;
	size_t size;
	bool is_fixed; /* not position independent */
	uint64_t
		uses; /* how often it was needed; without any, its absence is not worth a warning */
	/* In place of an ELF file, code that was copied from memory; else NULL. */
	struct kept_code *kept;
	const struct architecture *kept_architecture; /* also of code copied from a kernel */
	const kernel_files *kernel_files;             /* NULL unless it is a kernel */

	Elf *debug_file, *shared_debug_file;
	Dwarf *dwarf, *shared_dwarf;
	Dwarf_CFI *cfi;
	struct units *units;
	struct symbols symbols;
	struct go_table go_table;
	/* What a reader of types has made of it; they last as long as it does. */
	void *types, (*types_free)(void *types);
	bool has_cyclic_type, has_unreadable_btf;
	struct map slots; /* of the global offset table -> section << 32 | relocation */
	bool debug_file_sought, dwarf_sought, cfi_sought, symbols_read, slots_indexed;
};

/* Takes ELF, which may be NULL. */
void binary_attach(struct binary *binary, Elf *elf);
void binary_free(struct binary *binary);

/* Process addresses less the binary's own, given a mapping of its code; false if it is not one. */
bool binary_bias(const struct binary *binary, const struct mapping *mapping, uint64_t *bias);

/* Whether the loader gives ADDRESS memory, .bss included. */
bool binary_occupies(const struct binary *binary, uint64_t address, uint64_t size);

const struct symbols *binary_symbols(struct binary *binary);

/* Each is NULL if the binary has none. The CFI is .eh_frame; dwarf_getcfi gives .debug_frame. */
Dwarf *binary_dwarf(struct binary *binary);
struct units *binary_units(struct binary *binary);
Dwarf_CFI *binary_cfi(struct binary *binary);

/* The bounds of the function around ADDRESS, by symbol or unwind table. */
bool binary_function_range(struct binary *binary, uint64_t address, uint64_t *start,
                           uint64_t *size);
