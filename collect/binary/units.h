/* Finds DWARF entries by address. A compilation unit is read only when it is asked about. */
#pragma once

#include <elfutils/libdw.h>

#include "collect/binary/symbols.h"

enum {
	DWARF_DEPTH_LIMIT = 128 /* of entries inside entries, and of types made of types */
};

struct units;

struct units *units_new(Dwarf *dwarf);
void units_free(struct units *units);

/* A function, then the blocks and inlined calls inside it that hold one instruction. */
struct scopes {
	Dwarf_Die entries[DWARF_DEPTH_LIMIT];
	size_t count;
};

/* UNITS may be NULL, for a binary without DWARF. */
void units_scopes(struct units *units, uint64_t address, struct scopes *scopes);

struct source_place {
	const char *file; /* NULL if unknown */
	uint64_t line;    /* 0 if unknown */
};

struct source_place units_source_place(struct units *units, uint64_t address);

/* The variable that starts where SYMBOL does. Units whose code was looked up are tried first. */
bool units_variable(struct units *units, const struct symbol *symbol, Dwarf_Die *variable);

/* How many units have been read in full. */
size_t units_read_count(const struct units *units);

/* Where an entry was declared, and where an inlined function was called. */
struct source_place entry_declared_at(Dwarf_Die *entry);
struct source_place entry_called_at(Dwarf_Die *entry);

bool entry_is_go(Dwarf_Die *entry);

/* As dwarf_attr, for an attribute that holds a location. */
Dwarf_Attribute *entry_expression(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *attribute);

/* "file.c:21", or NULL unless both parts are known. */
char *source_place_text(struct source_place place);

/* The address that an expression of this attribute names, if it is just that. */
bool expression_address(Dwarf_Attribute *attribute, const Dwarf_Op *operation, uint64_t *address);

#define entry_for_each_child(child, parent)                                                        \
	for (Dwarf_Die child, *child##_more = dwarf_child(parent, &(child)) ? NULL : &(child);     \
	     child##_more; child##_more = dwarf_siblingof(&(child), &(child)) ? NULL : &(child))
