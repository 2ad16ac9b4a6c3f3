/* What a binary's unwind table says of one instruction, cut down to what a call chain needs. */
#pragma once

#include "collect/binary/binaries.h"

/* The registers that are followed, and the canonical frame address: the caller's stack pointer. */
enum unwind_value {
	UNWIND_STACK_POINTER,
	UNWIND_FRAME_POINTER,
	UNWIND_LINK_REGISTER,
	UNWIND_FRAME_ADDRESS,
	UNWIND_VALUE_COUNT
};

/* BASE plus OFFSET, or the word in memory there. */
struct unwind_term {
	int32_t offset;
	uint8_t base; /* enum unwind_value */
	bool in_memory;
};

enum unwind_rule_kind {
	RULE_UNKNOWN,
	RULE_OUTERMOST,
	RULE_CALL,
	RULE_SIGNAL, /* the caller was interrupted, so its address is no return address */
};

struct unwind_rule {
	enum unwind_rule_kind kind;
	struct unwind_term frame_address, frame_pointer, return_address;
};

struct unwind_machine {
	uint16_t elf_machine;
	/* Of the stack pointer, frame pointer and link register; UINT8_MAX if there is none. */
	uint8_t dwarf_numbers[UNWIND_FRAME_ADDRESS], perf_numbers[UNWIND_FRAME_ADDRESS];
	uint8_t perf_ip;
	uint64_t code_mask; /* clears what pointer authentication adds to a return address */
};

/* A guess, for the binary at the registers' instruction to confirm. */
const struct unwind_machine *unwind_machine_of_registers(const struct perf_registers *registers);

/* The machine of the binary at PLACE; NULL if that is missing, or not one that we unwind. */
const struct unwind_machine *unwind_machine_at(struct binaries *binaries,
                                               const struct code_place *place);

struct unwind_rule unwind_rule_at(struct binaries *binaries, const struct code_place *place);
