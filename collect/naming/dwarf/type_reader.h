/* Reads types from a binary's DWARF, when they are first needed. */
#pragma once

#include "c2cdb/dictionary.h"
#include "collect/binary/binary.h"
#include "collect/naming/types/types.h"

/* The type of a variable, member or function's result; NULL if it is void or unusable. */
const struct type *dwarf_type_of(struct binary *binary, Dwarf_Die *entry);

/* Where the variable, type or member was declared. */
struct declaration dwarf_declaration(struct binary *binary, Dwarf_Die *entry);

/* The rest is private to this folder. */

struct dwarf_types {
	struct types types; /* first, so that it leads back here */
	struct binary *binary;
	struct map by_entry;
	VECTOR(Dwarf_Die) pointers; /* by pointee_key */
	struct map namespaces;      /* a unit's, by its handle */
	struct map files;           /* by libdw's name for them in one unit */
	struct dictionary paths;    /* numbers types.files */
	uint32_t nesting;
};

struct dwarf_types *dwarf_types_of(struct binary *binary);

void dwarf_members_read(struct dwarf_types *types, struct type *type, Dwarf_Die *entry);
