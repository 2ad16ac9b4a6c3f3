/* The instructions around an access, as text. */
#pragma once

#include "c2cdb/excerpt.h"
#include "collect/binary/binaries.h"

/* Where the instructions of the last function start. All zeroes is a new one. */
struct disassembler {
	const uint8_t *function;
	VECTOR(uint32_t) starts;
};

static inline void disassembler_free(struct disassembler *disassembler)
{
	vector_free(&disassembler->starts);
}

/*
 * Fills the empty LISTING with the instruction at PLACE and its neighbours in the function, and
 * returns the former's address there. It stays empty if the code cannot be read. Places in one
 * function are best asked about one after another.
 */
uint64_t disassembler_list(struct disassembler *disassembler, struct binaries *binaries,
                           const struct code_place *place, instruction_list *listing);
