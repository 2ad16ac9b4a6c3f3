/* What a DWARF type is called. */
#pragma once

#include "collect/naming/types.h"

/* The entry that ENTRY's type attribute names; false for void. */
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);

/* 0 if the attribute is absent or not a constant. */
uint64_t entry_number(Dwarf_Die *entry, unsigned name);

/* "std", "core" and the like if ENTRY is in a namespace of the language's library; else NULL. */
const char *entry_library(struct types *types, Dwarf_Die *entry);

/* The number of elements in one dimension of an array; 0 if it has no constant bound. */
uint64_t dimension_count(Dwarf_Die *dimension);

/* "struct queue", "long *", "std::atomic<int>". Qualifiers are left out. */
char *type_entry_name(struct types *types, Dwarf_Die *entry);

/* ELEMENT's name as an array of COUNT, or of an unknown number if 0. */
char *type_array_name(const char *element, uint64_t count);

void type_namespaces_free(struct map *namespaces);

/* Where the type, or an array's element type, was declared; NULL if unknown. */
char *type_declared_at(const struct type *type);
