#include "collect/x86/instruction.h"

#include <Zydis/Zydis.h>

#include "c2cdb/memory.h"
#include "collect/x86/kernel.h"

enum {
	CALL_CLOBBERS = X86_BIT(X86_RAX) | X86_BIT(X86_RCX) | X86_BIT(X86_RDX) | X86_BIT(X86_RSI) |
	                X86_BIT(X86_RDI) | X86_BIT(X86_R8) | X86_BIT(X86_R9) | X86_BIT(X86_R10) |
	                X86_BIT(X86_R11) | X86_BIT(X86_FLAGS)
};

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static const uint8_t operations[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	[ZYDIS_MNEMONIC_NOP] = X86_NOP,
	[ZYDIS_MNEMONIC_MOV] = X86_MOVE,
	[ZYDIS_MNEMONIC_MOVZX] = X86_MOVE,
	[ZYDIS_MNEMONIC_MOVSX] = X86_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_MOVSXD] = X86_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_CDQE] = X86_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_CWDE] = X86_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_LEA] = X86_LEA,
	[ZYDIS_MNEMONIC_ADD] = X86_ADD,
	[ZYDIS_MNEMONIC_INC] = X86_ADD,
	[ZYDIS_MNEMONIC_DEC] = X86_ADD,
	[ZYDIS_MNEMONIC_XADD] = X86_EXCHANGE_ADD,
	[ZYDIS_MNEMONIC_SUB] = X86_SUBTRACT,
	[ZYDIS_MNEMONIC_IMUL] = X86_MULTIPLY,
	[ZYDIS_MNEMONIC_AND] = X86_AND,
	[ZYDIS_MNEMONIC_OR] = X86_OR,
	[ZYDIS_MNEMONIC_XOR] = X86_XOR,
	[ZYDIS_MNEMONIC_SHL] = X86_SHIFT_LEFT,
	[ZYDIS_MNEMONIC_SHR] = X86_SHIFT_RIGHT,
	[ZYDIS_MNEMONIC_SAR] = X86_SHIFT_SIGNED,
	[ZYDIS_MNEMONIC_NEG] = X86_NEGATE,
	[ZYDIS_MNEMONIC_NOT] = X86_NOT,
	[ZYDIS_MNEMONIC_CMP] = X86_COMPARE,
	[ZYDIS_MNEMONIC_TEST] = X86_TEST,
	[ZYDIS_MNEMONIC_PUSH] = X86_PUSH,
	[ZYDIS_MNEMONIC_POP] = X86_POP,
	[ZYDIS_MNEMONIC_LEAVE] = X86_LEAVE,
	[ZYDIS_MNEMONIC_SYSCALL] = X86_SYSCALL,
	[ZYDIS_MNEMONIC_RET] = X86_RETURN,
	[ZYDIS_MNEMONIC_MFENCE] = X86_FENCE,
	[ZYDIS_MNEMONIC_PAUSE] = X86_PAUSE,
	[ZYDIS_MNEMONIC_STI] = X86_ENABLE_INTERRUPTS,
	[ZYDIS_MNEMONIC_POPFQ] = X86_ENABLE_INTERRUPTS,
};

static bool decode(const uint8_t *bytes, size_t size, struct decoded *decoded)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->instruction,
	                                           decoded->operands));
}

/* The integer register that REG is a part of. */
static uint8_t register_of(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return X86_NO_REGISTER;
	return (uint8_t)(whole - ZYDIS_REGISTER_RAX);
}

static struct x86_operand operand_of(const ZydisDecodedOperand *source)
{
	struct x86_operand operand = {X86_OPERAND_OTHER, X86_NO_REGISTER,
	                              (uint8_t)(source->size / 8)};
	if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		operand.kind = X86_OPERAND_MEMORY;
	} else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		operand.kind = X86_OPERAND_IMMEDIATE;
	} else if (source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		ZydisRegister reg = source->reg.value;
		bool high_byte = reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
		operand.reg = register_of(reg);
		if (operand.reg != X86_NO_REGISTER && !high_byte)
			operand.kind = X86_OPERAND_REGISTER;
	}
	return operand;
}

static enum access_op op_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = decoded->instruction.meta.category;
	if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
	    category == ZYDIS_CATEGORY_PREFETCH || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
	    operand->mem.type == ZYDIS_MEMOP_TYPE_MIB)
		return OP_UNKNOWN;
	return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? OP_LOAD : 0) |
	       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? OP_STORE : 0);
}

static bool address_is_opaque(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	bool has_bit_offset = instruction->meta.category == ZYDIS_CATEGORY_BITBYTE &&
	                      decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	                      instruction->operand_count_visible == 2 &&
	                      decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	return has_bit_offset || operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB ||
	       instruction->address_width != 64 || instruction->mnemonic == ZYDIS_MNEMONIC_XLAT ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_POP;
}

static void read_memory_operand(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                                struct x86_instruction *instruction)
{
	bool is_stack_slot = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	                     operand->mem.segment == ZYDIS_REGISTER_SS;
	if (is_stack_slot || instruction->memory.op & OP_STORE)
		return;
	bool in_kernel = x86_instruction_is_kernel(instruction);
	ZydisRegister own_segment = in_kernel ? ZYDIS_REGISTER_GS : ZYDIS_REGISTER_FS;
	ZydisRegister other_segment = in_kernel ? ZYDIS_REGISTER_FS : ZYDIS_REGISTER_GS;
	instruction->memory = (struct x86_memory){
		.displacement = operand->mem.disp.value,
		.size = operand->size / 8,
		.base = register_of(operand->mem.base),
		.index = register_of(operand->mem.index),
		.scale = operand->mem.scale,
		.op = (uint8_t)op_of(decoded, operand),
		.opaque = address_is_opaque(decoded, operand) ||
	                  operand->mem.segment == other_segment,
		.in_thread = operand->mem.segment == own_segment &&
	                     operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN,
	};
	if (operand->mem.base == ZYDIS_REGISTER_RIP) {
		instruction->memory.base = X86_BIAS;
		instruction->memory.displacement = (int64_t)(x86_instruction_end(instruction) +
		                                             (uint64_t)operand->mem.disp.value);
	}
}

static void read_operand(const struct decoded *decoded, size_t index,
                         struct x86_instruction *instruction)
{
	const ZydisDecodedOperand *source = &decoded->operands[index];
	struct x86_operand operand = operand_of(source);
	if (index < ARRAY_COUNT(instruction->operands) &&
	    (index < decoded->instruction.operand_count_visible ||
	     instruction->operation == X86_MOVE_SIGNED))
		instruction->operands[index] = operand;
	if (operand.reg != X86_NO_REGISTER && source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		instruction->written |= X86_BIT(operand.reg);
	if (operand.kind == X86_OPERAND_MEMORY)
		read_memory_operand(decoded, source, instruction);
	else if (operand.kind == X86_OPERAND_IMMEDIATE && source->imm.is_relative)
		instruction->target = x86_instruction_end(instruction) + source->imm.value.u;
	else if (operand.kind == X86_OPERAND_IMMEDIATE)
		instruction->immediate = source->imm.value.s;
}

static enum x86_flow flow_of(const ZydisDecodedInstruction *source)
{
	switch (source->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return source->operand_count_visible ? X86_FLOW_BRANCH : X86_FLOW_NEXT;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return source->mnemonic == ZYDIS_MNEMONIC_JMP ? X86_FLOW_JUMP : X86_FLOW_NEXT;
	case ZYDIS_CATEGORY_CALL:
		return X86_FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_INTERRUPT:
		return X86_FLOW_STOP;
	default:
		return source->mnemonic == ZYDIS_MNEMONIC_UD2 ||
		                       source->mnemonic == ZYDIS_MNEMONIC_HLT
		               ? X86_FLOW_STOP
		               : X86_FLOW_NEXT;
	}
}

static uint8_t condition_of(const ZydisDecodedInstruction *source)
{
	unsigned row = source->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80;
	bool is_jcc =
		source->meta.category == ZYDIS_CATEGORY_COND_BR && (source->opcode & 0xf0U) == row;
	return is_jcc ? source->opcode & 0xf : X86_NO_CONDITION;
}

/* What Zydis leaves to the mnemonic, the ABI or the kernel. */
static void add_implied_effects(const ZydisDecodedInstruction *source,
                                struct x86_instruction *instruction)
{
	const ZydisAccessedFlags *flags = source->cpu_flags;
	if (flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined))
		instruction->written |= X86_BIT(X86_FLAGS);
	if (instruction->flow == X86_FLOW_CALL)
		instruction->written = CALL_CLOBBERS;
	if (instruction->operation == X86_SYSCALL)
		instruction->written |= X86_BIT(X86_RAX);
	if (source->meta.category == ZYDIS_CATEGORY_STRINGOP) {
		instruction->operation = X86_STRING;
		instruction->written |= X86_BIT(instruction->memory.base);
		if (source->opcode < 0xa8) /* movs and cmps, which have two pointers */
			instruction->written |= X86_BIT(X86_RSI) | X86_BIT(X86_RDI);
	}
	if (source->mnemonic == ZYDIS_MNEMONIC_INC || source->mnemonic == ZYDIS_MNEMONIC_DEC) {
		instruction->operands[1] =
			(struct x86_operand){X86_OPERAND_IMMEDIATE, X86_NO_REGISTER, 1};
		instruction->immediate = source->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
	}
	if (source->mnemonic == ZYDIS_MNEMONIC_IMUL && source->operand_count_visible == 1)
		instruction->operation = X86_OTHER;
	if (source->mnemonic == ZYDIS_MNEMONIC_XCHG && instruction->memory.op)
		instruction->locked = true;
}

bool x86_instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                            struct x86_instruction *instruction)
{
	*instruction = (struct x86_instruction){
		.address = address,
		.length = 1,
		.flow = X86_FLOW_STOP,
		.condition = X86_NO_CONDITION,
		.memory = {.base = X86_NO_REGISTER, .index = X86_NO_REGISTER},
	};
	struct decoded decoded;
	if (!decode(bytes, size, &decoded))
		return false;
	const ZydisDecodedInstruction *source = &decoded.instruction;
	instruction->length = source->length;
	instruction->operation = operations[source->mnemonic];
	instruction->flow = (uint8_t)flow_of(source);
	instruction->condition = condition_of(source);
	instruction->locked = source->attributes & ZYDIS_ATTRIB_HAS_LOCK;
	instruction->repeated = source->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
	                                              ZYDIS_ATTRIB_HAS_REPNE);
	for (size_t index = 0; index < source->operand_count; index++)
		read_operand(&decoded, index, instruction);
	add_implied_effects(source, instruction);
	if (x86_instruction_is_kernel(instruction))
		x86_kernel_relocate(instruction);
	return true;
}

bool x86_instruction_format(const uint8_t *bytes, size_t size, uint64_t address, char *text,
                            size_t text_size)
{
	struct decoded decoded;
	if (!decode(bytes, size, &decoded))
		return false;
	ZydisFormatter formatter;
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
	                          ZYDIS_PADDING_DISABLED);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING,
	                          ZYDIS_PADDING_DISABLED);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING,
	                          ZYDIS_PADDING_DISABLED);
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
		&formatter, &decoded.instruction, decoded.operands,
		decoded.instruction.operand_count_visible, text, text_size, address, NULL));
}
