/* Functions and variables by address, from an ELF file, a kallsyms listing or a JIT's map. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "c2cdb/vector.h"

/* A thread-local variable's address is this plus its offset among those of its binary. */
#define THREAD_LOCALS (UINT64_C(1) << 62)

struct symbol {
	uint64_t address, size;
	const char *name;   /* as written: mangled, perhaps with a version */
	const char *origin; /* an ELF local's source file or a kernel symbol's module; else NULL */
	uint32_t rank;      /* of several at one address, the highest is kept */
};

/* By rising address. */
typedef VECTOR(struct symbol) symbol_list;

/* All zeroes is an empty table; each reader below fills an empty one. */
struct symbols {
	symbol_list functions, variables;
	char *text; /* holds the names that came from a listing */
};

/* From .symtab or else .dynsym. The names are the file's, which must stay open. */
void symbols_read_elf(struct symbols *symbols, Elf *elf);

/* Lines of "START SIZE NAME"; others are skipped. A later line replaces one of the same start. */
void symbols_parse_jit_map(struct symbols *symbols, const char *bytes, size_t size);

/* In a listing that leaves symbols out, the name of what lies between the others. */
#define KALLSYMS_GAP "________gap"

/* Lines of "ADDRESS TYPE NAME [MODULE]". A symbol is taken to end where the next one starts. */
void symbols_parse_kallsyms(struct symbols *symbols, const char *bytes, size_t size);

void symbols_free(struct symbols *symbols);

/* The index of the first symbol that ends after ADDRESS; the list's count if none does. */
size_t symbols_first_reaching(const symbol_list *list, uint64_t address);

/* The symbol that covers ADDRESS, or NULL. */
const struct symbol *symbols_find(const symbol_list *list, uint64_t address);

/* The address of a label such as _text, which has no size; 0 if it is absent. */
uint64_t elf_label_address(Elf *elf, const char *label);
uint64_t kallsyms_label_address(const char *text, const char *label);

/* Likewise, of what a library exports, which is quick however many symbols it has. */
uint64_t elf_export_address(Elf *elf, const char *name);

/* NAME as its source has it: demangled, with no parameters, version or mark of a clone. */
char *symbol_readable_name(const char *name);
