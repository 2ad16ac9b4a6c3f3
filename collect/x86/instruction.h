/* One x86-64 instruction, reduced to what it does to integer registers, memory and control. */
#pragma once

#include <stddef.h>

#include "c2cdb/access.h"

/* In the order of the instruction encoding, which is neither perf's nor DWARF's. */
enum x86_register {
	X86_RAX,
	X86_RCX,
	X86_RDX,
	X86_RBX,
	X86_RSP,
	X86_RBP,
	X86_RSI,
	X86_RDI,
	X86_R8,
	X86_R9,
	X86_R10,
	X86_R11,
	X86_R12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_FLAGS,
	X86_BIAS, /* the base of an ip-relative operand: where the binary was loaded */
	X86_REGISTER_COUNT,
	X86_NO_REGISTER = X86_REGISTER_COUNT
};

#define X86_BIT(reg) (1U << (reg))

enum x86_operation {
	X86_OTHER, /* all that is known is in written and memory */
	X86_NOP,
	X86_MOVE, /* widens with zeroes */
	X86_MOVE_SIGNED,
	X86_LEA,
	X86_ADD, /* also inc and dec, with an immediate of 1 or -1 */
	X86_EXCHANGE_ADD,
	X86_SUBTRACT,
	X86_MULTIPLY,
	X86_AND,
	X86_OR,
	X86_XOR,
	X86_SHIFT_LEFT,
	X86_SHIFT_RIGHT,
	X86_SHIFT_SIGNED,
	X86_NEGATE,
	X86_NOT,
	X86_COMPARE,
	X86_TEST,
	X86_PUSH,
	X86_POP,
	X86_LEAVE,
	X86_STRING,
	X86_SYSCALL,
	X86_RETURN,
	X86_FENCE,
	X86_PAUSE,
	X86_ENABLE_INTERRUPTS, /* or may do so */
};

enum x86_flow {
	X86_FLOW_NEXT,
	X86_FLOW_BRANCH, /* to target, or on to the next instruction */
	X86_FLOW_JUMP,
	X86_FLOW_CALL,
	X86_FLOW_STOP, /* a return, a trap, or bytes that are no instruction */
};

enum x86_operand_kind {
	X86_OPERAND_NONE,
	X86_OPERAND_REGISTER, /* the low bytes of an integer register */
	X86_OPERAND_IMMEDIATE,
	X86_OPERAND_MEMORY,
	X86_OPERAND_OTHER, /* a vector register, ah and the like */
};

struct x86_operand {
	uint8_t kind; /* enum x86_operand_kind */
	uint8_t reg;  /* enum x86_register */
	uint8_t size; /* bytes */
};

/* base + index * scale + displacement. Ip-relative: X86_BIAS + the binary's own address. */
struct x86_memory {
	int64_t displacement;
	uint16_t size;       /* bytes */
	uint8_t base, index; /* enum x86_register, or X86_NO_REGISTER */
	uint8_t scale;
	uint8_t op;     /* enum access_op; OP_UNKNOWN if nothing is accessed, as by lea */
	bool opaque;    /* the address has another part, such as a vector or a bit offset */
	bool in_thread; /* the thread pointer is added; in the kernel, the CPU's */
};

enum {
	X86_INSTRUCTION_BYTES = 15,
	X86_NO_CONDITION = 16
};

struct x86_instruction {
	uint64_t address; /* the binary's own */
	uint64_t target;  /* of a direct branch, jump or call; otherwise 0 */
	int64_t immediate;
	/* Not the stack slot of a push, pop, call or return. Of two, the one that is written. */
	struct x86_memory memory;
	uint32_t written; /* X86_BITs; for a call, those that the ABI lets it change */
	struct x86_operand operands[3]; /* the destination first */
	uint8_t length;
	uint8_t operation; /* enum x86_operation */
	uint8_t flow;      /* enum x86_flow */
	uint8_t condition; /* of a branch, as encoded; X86_NO_CONDITION if not one of the flags */
	bool locked, repeated;
};

/* False if the SIZE bytes at ADDRESS start no instruction; the result is then a 1-byte stop. */
bool x86_instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                            struct x86_instruction *instruction);

/* Writes it in Intel syntax. */
bool x86_instruction_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
                            size_t text_size);

static inline bool x86_instruction_is_kernel(const struct x86_instruction *instruction)
{
	return instruction->address >> 63;
}

static inline uint64_t x86_instruction_end(const struct x86_instruction *instruction)
{
	return instruction->address + instruction->length;
}

/* A push, a pop, a call or a string instruction makes two, and a sample may be of either. */
static inline bool x86_instruction_has_one_access(const struct x86_instruction *instruction)
{
	return instruction->memory.op != OP_UNKNOWN && instruction->flow != X86_FLOW_CALL &&
	       instruction->operation != X86_PUSH && instruction->operation != X86_POP &&
	       instruction->operation != X86_STRING;
}

/* Whether it waits until all earlier stores have reached the cache. */
static inline bool x86_instruction_drains_stores(const struct x86_instruction *instruction)
{
	return instruction->locked || instruction->operation == X86_FENCE;
}

static inline bool x86_operand_is(const struct x86_operand *operand, enum x86_register reg)
{
	return operand->kind == X86_OPERAND_REGISTER && operand->reg == reg;
}
