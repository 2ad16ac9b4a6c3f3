/* Where an x86-64 function keeps its variables, by its DWARF. */
#pragma once

#include "collect/binary/binary.h"
#include "collect/x86/instruction.h"

enum {
	/* In place of a register: the canonical frame address, which does not move as rsp does. */
	BASE_FRAME = X86_REGISTER_COUNT + 1
};

/* A register, or the memory at a register plus an offset. */
struct storage {
	bool in_memory;
	uint8_t base;
	int64_t offset;
};

/* While the code from start to end runs, STORAGE holds SIZE bytes of a variable from its byte
 * PIECE. */
struct variable_place {
	uint64_t start, end;
	struct storage storage; /* a register's offset is added to it to give the value */
	uint64_t piece, size;
	Dwarf_Die variable;
};

typedef VECTOR(struct variable_place) variable_places;

/* Those of FUNCTION, whose code starts at ENTRY, and of all that is inlined into it. */
void variable_places_read(Dwarf_Die *function, uint64_t entry, variable_places *places);

/* The memory at REG + OFFSET just before the instruction at ADDRESS, by BASE_FRAME if it can be. */
struct storage storage_in_memory(struct binary *binary, uint64_t address, uint8_t reg,
                                 int64_t offset);
