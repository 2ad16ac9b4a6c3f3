/*
 * What a source of type information says of a program's variables and functions. These are the
 * seeds of a pointer trace. One that has only prototypes gives each parameter a place: its
 * argument register, at the function's first byte.
 */
#pragma once

#include "collect/binary/architectures.h"
#include "collect/binary/binary.h"
#include "collect/naming/pointers.h"

/* A register, or the memory at a register or BASE_FRAME plus an offset. */
struct storage {
	bool in_memory;
	uint8_t base;
	int64_t offset;
};

/* While the code from START to END runs, STORAGE holds SIZE bytes of a variable from byte PIECE. */
struct variable_place {
	uint64_t start, end;
	struct storage storage; /* a register's offset is added to it to give the value */
	uint64_t piece, size;
	void *variable; /* the source's own handle */
};

typedef VECTOR(struct variable_place) variable_places;

/* Addresses are the binary's own. A type is NULL if it is not known. */
struct declarations {
	/* Those of the function that starts at ADDRESS, and of all that is inlined into it. */
	void (*read_places)(struct binary *binary, uint64_t address, variable_places *places);
	const struct type *(*variable_type)(struct binary *binary, void *variable);
	const struct type *(*global_type)(struct binary *binary, const struct symbol *symbol);
	const struct type *(*result_type)(struct binary *binary, uint64_t address);
};

extern const struct declarations dwarf_declarations;

/* DWARF's, or BTF's for a kernel that has no DWARF. */
const struct declarations *binary_declarations(struct binary *binary);
