#include "collect/x86/kernel.h"

/* Where the kernel and its modules can be. Below it are the constants of address conversions. */
#define IMAGE_START UINT64_C(0xffffffff81000000)
#define IMAGE_END UINT64_C(0xffffffffff000000)

static bool is_image_address(int64_t number)
{
	return (uint64_t)number >= IMAGE_START && (uint64_t)number < IMAGE_END;
}

static void memory_relocate(struct x86_memory *memory)
{
	/* Before Linux 6.15, per-CPU variables are numbered from 0 wherever the code is. */
	if (memory->base == X86_BIAS && memory->displacement >= 0)
		memory->base = X86_NO_REGISTER;
	if (memory->base == X86_BIAS || !is_image_address(memory->displacement))
		return;
	if (memory->base != X86_NO_REGISTER) {
		memory->opaque |= memory->index != X86_NO_REGISTER;
		memory->index = memory->base;
		memory->scale = 1;
	}
	memory->base = X86_BIAS;
}

void x86_kernel_relocate(struct x86_instruction *instruction)
{
	memory_relocate(&instruction->memory);
	struct x86_operand *operands = instruction->operands;
	if (!is_image_address(instruction->immediate) || operands[0].size != 8)
		return;
	bool moves = instruction->operation == X86_MOVE;
	if (operands[0].kind == X86_OPERAND_REGISTER &&
	    (moves || instruction->operation == X86_ADD)) {
		instruction->operation = X86_LEA;
		instruction->memory = (struct x86_memory){
			.displacement = instruction->immediate,
			.base = X86_BIAS,
			.index = moves ? X86_NO_REGISTER : operands[0].reg,
			.scale = 1,
		};
		operands[1] = (struct x86_operand){X86_OPERAND_MEMORY, X86_NO_REGISTER, 8};
	} else if (moves || instruction->operation == X86_COMPARE ||
	           instruction->operation == X86_ADD || instruction->operation == X86_SUBTRACT) {
		operands[1].kind = X86_OPERAND_OTHER;
	}
}

void x86_kernel_skip_tracer(struct x86_function *function)
{
	struct x86_instruction *first = function->instructions.items;
	/* It may follow an endbr64. */
	if (function->instructions.count > 1 && first->length == 4 && !first->written &&
	    !first->memory.op)
		first++;
	if (first->flow == X86_FLOW_CALL && first->target) {
		first->operation = X86_NOP;
		first->flow = X86_FLOW_NEXT;
		first->written = 0;
		first->target = 0;
	}
}

/* An interrupt comes at once after popf, and one instruction after sti. */
bool x86_kernel_tick_may_be_late(const struct x86_function *function, size_t index)
{
	for (size_t back = 1; back <= MINIMUM(index, 2); back++)
		if (function->instructions.items[index - back].operation == X86_ENABLE_INTERRUPTS)
			return true;
	return false;
}
