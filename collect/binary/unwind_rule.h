/* What a binary's unwind table says of one instruction, cut down to what a call chain needs. */
#pragma once

#include "collect/binary/architectures.h"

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

/* VALUE is one of the registers. */
struct register_numbers unwind_register(const struct architecture *machine,
                                        enum unwind_value value);

struct unwind_rule unwind_rule_at(struct binaries *binaries, const struct code_place *place);
