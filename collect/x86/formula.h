/* Formulas over a sample's registers and memory: built once for an ip, evaluated for each tick. */
#pragma once

#include "c2cdb/map.h"
#include "c2cdb/vector.h"
#include "collect/isa/tick.h"
#include "collect/x86/instruction.h"

/* Indexes a formula's nodes. Equal expressions get equal terms; term 0 never has a value. */
typedef uint32_t x86_term;

enum x86_term_kind {
	TERM_UNKNOWN, /* some value of `detail` bytes */
	TERM_CONSTANT,
	TERM_REGISTER, /* number `detail`, at the sample */
	TERM_ARGUMENT, /* the same, when the function was entered */
	TERM_THREAD_POINTER,
	TERM_MEMORY, /* `detail` bytes at left, at the sample */
	TERM_SLOT,   /* the same, in the function's stack frame */
	TERM_STEADY, /* the same, if they are known not to change */
	TERM_ADD,
	TERM_MULTIPLY,
	TERM_AND,
	TERM_OR,
	TERM_XOR,
	TERM_SUBTRACT,
	TERM_SHIFT_LEFT,
	TERM_SHIFT_RIGHT,
	TERM_SHIFT_SIGNED,
	TERM_EXTEND_SIGN, /* of left's low `detail` bytes */
	TERM_MERGE,       /* left, with its low `detail` bytes taken from right */
	TERM_COMPARE,     /* the flags after comparing `detail` bytes */
	TERM_CONDITION,   /* 1 if branch condition `detail` holds for the flags in left, else 0 */
	TERM_PROVIDED,    /* right; it has no value if left is 0 */
};

struct x86_node {
	uint64_t value; /* a constant's; otherwise from the latest evaluation */
	x86_term left, right;
	uint32_t evaluated; /* the formula's round when value was set */
	uint8_t kind, detail;
	uint8_t width; /* all higher bits are 0 */
	bool has_value;
};

/* All zeroes is an empty formula. */
struct x86_formula {
	VECTOR(struct x86_node) nodes;
	struct map terms; /* by hash; only needed while it is built */
	uint32_t round;
};

/* What a sample tells of the machine. */
struct x86_state {
	uint64_t registers[X86_REGISTER_COUNT];
	uint32_t known; /* X86_BITs */
	bool (*read)(void *context, enum memory_kind kind, uint64_t address, size_t size,
	             uint64_t *value);
	void *context;
	/* What the callers tell of a register at the function's entry. May be NULL. */
	bool (*argument)(void *entry, enum x86_register reg, uint64_t *value);
	void *entry;
};

static inline uint64_t low_mask(unsigned bits)
{
	return bits < 64 ? (1ULL << bits) - 1 : UINT64_MAX;
}

x86_term x86_term_constant(struct x86_formula *formula, uint64_t value);
x86_term x86_term_unknown(struct x86_formula *formula, unsigned size);

/* Simplifies as it builds. Operands that KIND does not have are 0. */
x86_term x86_term_make(struct x86_formula *formula, enum x86_term_kind kind, x86_term left,
                       x86_term right, unsigned detail);
x86_term x86_term_offset(struct x86_formula *formula, x86_term term, int64_t offset);
x86_term x86_term_low_bits(struct x86_formula *formula, x86_term term, unsigned bits);

/* Splits TERM into a constant offset and the rest, which is 0 if it is all constant. */
x86_term x86_term_split(const struct x86_formula *formula, x86_term term, uint64_t *offset);

/* Copies TERM into another formula. COPIES remembers what has been, for this pair of formulas. */
x86_term x86_term_copy(const struct x86_formula *from, x86_term term, struct x86_formula *to,
                       struct map *copies);

/* False if STATE does not give it. Values are kept until x86_formula_restart. */
bool x86_term_evaluate(struct x86_formula *formula, x86_term term, const struct x86_state *state,
                       uint64_t *value);

static inline void x86_formula_restart(struct x86_formula *formula)
{
	formula->round++;
}

void x86_formula_free(struct x86_formula *formula);
