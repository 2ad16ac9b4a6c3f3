#include "collect/x86/flow.h"

#include "collect/x86/function.h"

enum {
	STUB_BYTES = 11,  /* at most, in a procedure linkage table: endbr64, then a jump */
	SHIFT_LIMIT = 32, /* a wider shift scales no index */
};

static uint8_t dwarf_number(uint8_t reg)
{
	static const uint8_t first[] = {[X86_RAX] = 0, [X86_RDX] = 1, [X86_RCX] = 2, [X86_RBX] = 3,
	                                [X86_RSI] = 4, [X86_RDI] = 5, [X86_RBP] = 6, [X86_RSP] = 7};
	if (reg <= X86_R15)
		return reg < ARRAY_COUNT(first) ? first[reg] : reg;
	return reg == X86_BIAS ? BASE_BINARY : NO_REGISTER;
}

static struct operand constant_operand(int64_t constant)
{
	return (struct operand){constant, OPERAND_CONSTANT, NO_REGISTER, sizeof(constant)};
}

static struct operand operand_of(const struct x86_instruction *instruction, size_t number)
{
	const struct x86_operand *operand = &instruction->operands[number];
	switch (operand->kind) {
	case X86_OPERAND_IMMEDIATE:
		return constant_operand(instruction->immediate);
	case X86_OPERAND_REGISTER:
		return (struct operand){0, OPERAND_REGISTER, dwarf_number(operand->reg),
		                        operand->size};
	case X86_OPERAND_MEMORY:
		return (struct operand){0, OPERAND_MEMORY, NO_REGISTER, operand->size};
	default:
		return (struct operand){0, OPERAND_OTHER, NO_REGISTER, operand->size};
	}
}

/* The operands come as those of an addition, whose first is both a source and the result. */
static enum effect effect_of(const struct x86_instruction *source, struct flow_instruction *made)
{
	switch (source->operation) {
	case X86_MOVE:
	case X86_MOVE_SIGNED:
		made->left = made->right;
		return EFFECT_COPY;
	case X86_LEA:
		return EFFECT_ADDRESS;
	case X86_ADD:
		return EFFECT_ADD;
	case X86_SUBTRACT:
		return EFFECT_SUBTRACT;
	case X86_MULTIPLY:
		made->left = made->right;
		made->right = operand_of(source, 2);
		return made->right.kind == OPERAND_CONSTANT ? EFFECT_SCALE : EFFECT_OTHER;
	case X86_SHIFT_LEFT:
		if (made->right.kind != OPERAND_CONSTANT ||
		    (uint64_t)made->right.constant >= SHIFT_LIMIT)
			return EFFECT_OTHER;
		made->right.constant = INT64_C(1) << made->right.constant;
		return EFFECT_SCALE;
	case X86_XOR:
		if (!operand_is(&made->right, made->left.reg))
			return EFFECT_OTHER;
		made->left = constant_operand(0);
		return EFFECT_COPY;
	default:
		return EFFECT_OTHER;
	}
}

static struct flow_instruction instruction_of(const struct x86_function *function,
                                              const struct x86_instruction *source)
{
	static const uint8_t flows[] = {[X86_FLOW_NEXT] = FLOW_NEXT,
	                                [X86_FLOW_BRANCH] = FLOW_JUMP,
	                                [X86_FLOW_JUMP] = FLOW_JUMP,
	                                [X86_FLOW_CALL] = FLOW_CALL,
	                                [X86_FLOW_STOP] = FLOW_STOP};
	const struct x86_memory *memory = &source->memory;
	bool opaque = memory->opaque || (memory->in_thread && memory->base != X86_NO_REGISTER &&
	                                 memory->base != X86_BIAS);
	uint8_t base = memory->in_thread ? BASE_THREAD : dwarf_number(memory->base);
	struct flow_instruction made = {
		.address = source->address,
		.target = source->target,
		.memory = {memory->displacement, memory->size, base, dwarf_number(memory->index),
	                   memory->scale, memory->op, opaque,
	                   !opaque && x86_function_is_frame_access(function, source)},
		.result = operand_of(source, 0),
		.left = operand_of(source, 0),
		.right = operand_of(source, 1),
		.length = source->length,
		.flow = source->operation == X86_RETURN ? FLOW_RETURN : flows[source->flow],
		.has_one_access = x86_instruction_has_one_access(source),
	};
	made.effect = (uint8_t)effect_of(source, &made);
	for (unsigned reg = 0; reg <= X86_R15; reg++)
		if (source->written & X86_BIT(reg))
			made.written |= UINT64_C(1) << dwarf_number((uint8_t)reg);
	return made;
}

bool x86_flow_read(const struct machine_code *code, struct flow_graph *graph)
{
	CLEANUP(x86_function_free_at_exit)
	struct x86_function *function =
		x86_function_decode(code->bytes, code->size, code->address, &code->constants);
	if (!function)
		return false;
	vector_for_each(instruction, &function->instructions)
		vector_push(&graph->instructions, instruction_of(function, instruction));
	graph->entries = TAKE(function->entries);
	graph->predecessors = TAKE(function->predecessors);
	return true;
}

uint64_t x86_stub_slot(const struct constant_memory *constants, uint64_t address)
{
	struct x86_instruction jump;
	const uint8_t *bytes = constants->read(constants->binary, address, STUB_BYTES);
	if (!bytes)
		return 0;
	x86_instruction_decode(bytes, STUB_BYTES, address, &jump);
	if (jump.flow == X86_FLOW_NEXT && !jump.written && jump.length < STUB_BYTES)
		x86_instruction_decode(bytes + jump.length, STUB_BYTES - jump.length,
		                       address + jump.length, &jump);
	bool through_slot = jump.flow == X86_FLOW_JUMP && jump.memory.base == X86_BIAS;
	return through_slot ? (uint64_t)jump.memory.displacement : 0;
}
