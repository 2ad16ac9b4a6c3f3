/* A function of any architecture, reduced to how values move: enough to follow a pointer. */
#pragma once

#include "c2cdb/access.h"
#include "c2cdb/vector.h"

/* Integer registers go by their DWARF numbers. These stand in for one. */
enum {
	BASE_BINARY = 32, /* where the binary was loaded */
	BASE_FRAME, /* the canonical frame address, which does not move as the stack pointer does */
	BASE_THREAD, /* the thread pointer */
	NO_REGISTER = UINT8_MAX,
};

enum operand_kind {
	OPERAND_OTHER,
	OPERAND_REGISTER, /* its low bytes */
	OPERAND_CONSTANT,
	OPERAND_MEMORY, /* the instruction's memory operand */
};

struct operand {
	int64_t constant;
	uint8_t kind; /* enum operand_kind */
	uint8_t reg;
	uint8_t size; /* bytes */
};

/* base + index * scale + displacement */
struct memory_operand {
	int64_t displacement;
	uint16_t size;
	uint8_t base, index, scale;
	uint8_t op;    /* enum access_op; OP_UNKNOWN if nothing is accessed */
	bool opaque;   /* the address has another part, such as a vector or a bit offset */
	bool in_frame; /* based on the stack or frame pointer, and not opaque */
};

/* How an instruction makes its result. */
enum effect {
	EFFECT_OTHER,
	EFFECT_COPY,    /* left */
	EFFECT_ADDRESS, /* that of the memory operand */
	EFFECT_ADD,
	EFFECT_SUBTRACT,
	EFFECT_SCALE, /* left times right, which is a constant */
};

enum flow {
	FLOW_NEXT,
	FLOW_JUMP, /* perhaps only on a condition */
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_STOP,
};

struct flow_instruction {
	uint64_t address; /* the binary's own */
	uint64_t target;  /* of a direct jump or call; an indirect one goes to left */
	uint64_t written; /* a bit for each register; for a call, those that it may change */
	struct memory_operand memory;
	struct operand result, left, right;
	uint8_t length;
	uint8_t effect;      /* enum effect */
	uint8_t flow;        /* enum flow */
	bool has_one_access; /* the memory operand, and nothing else: not so a push or a call */
};

/* The ways into one instruction. */
struct flow_entry {
	uint32_t first, count; /* its run of predecessors */
	/* Also reached from where we cannot see: a caller, the unwinder, a split-off cold part. */
	bool open;
};

struct flow_graph {
	VECTOR(struct flow_instruction) instructions; /* by rising address */
	struct flow_entry *entries;                   /* one for each instruction */
	uint32_t *predecessors;                       /* indexes of instructions */
};

void flow_graph_free(struct flow_graph *graph);

/* Finds the instruction that has the byte at ADDRESS. */
bool flow_graph_find(const struct flow_graph *graph, uint64_t address, size_t *index);

/* Those that can run just before INDEX: by falling through (calls too), branching or a table. */
static inline const uint32_t *flow_graph_predecessors(const struct flow_graph *graph, size_t index,
                                                      size_t *count)
{
	*count = graph->entries[index].count;
	return graph->predecessors + graph->entries[index].first;
}

static inline bool operand_is(const struct operand *operand, uint8_t reg)
{
	return operand->kind == OPERAND_REGISTER && operand->reg == reg;
}

static inline bool instruction_changes(const struct flow_instruction *instruction, uint8_t reg)
{
	return reg < BASE_BINARY && instruction->written >> reg & 1;
}
