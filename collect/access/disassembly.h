/* The instructions around an access, as text. */
#pragma once

#include "c2cdb/excerpt.h"
#include "collect/binary/binaries.h"
#include "collect/isa/architecture.h"

/* The instructions of the last function. All zeroes is a new one. */
struct disassembler {
	const uint8_t *function;
	struct flow_graph graph;
};

static inline void disassembler_free(struct disassembler *disassembler)
{
	flow_graph_free(&disassembler->graph);
}

/*
 * Fills the empty LISTING with the instruction at PLACE and its neighbours in the function, and
 * returns the former's address there. It stays empty if the code cannot be read. Places in one
 * function are best asked about one after another.
 */
uint64_t disassembler_list(struct disassembler *disassembler, struct binaries *binaries,
                           const struct code_place *place, instruction_list *listing);
