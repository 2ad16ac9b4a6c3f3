/* What a DWARF type is called. */
#pragma once

#include "collect/naming/dwarf/type_reader.h"

/* The entry that ENTRY's type attribute names; false for void. */
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);

/* 0 if the attribute is absent or not a constant. */
uint64_t entry_number(Dwarf_Die *entry, unsigned name);

/* "std", "core" and the like if ENTRY is in a namespace of the language's library; else NULL. */
const char *entry_library(struct dwarf_types *types, Dwarf_Die *entry);

/* The number of elements in one dimension of an array; 0 if it has no constant bound. */
uint64_t dimension_count(Dwarf_Die *dimension);

/* "struct queue", "long *", "std::atomic<int>". Qualifiers are left out. */
char *type_entry_name(struct dwarf_types *types, Dwarf_Die *entry);

void type_namespaces_free(struct map *namespaces);

/* That of the entry's compilation unit. */
enum language entry_language(Dwarf_Die *entry);
