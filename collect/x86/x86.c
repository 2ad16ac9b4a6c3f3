#include "collect/x86/x86.h"

#include <elf.h>

#include "collect/x86/flow.h"
#include "collect/x86/instruction.h"
#include "collect/x86/sample.h"

static bool describe(const struct machine_code *code, struct instruction_facts *facts)
{
	struct x86_instruction instruction;
	if (!x86_instruction_decode(code->bytes, code->size, code->address, &instruction))
		return false;
	if (x86_instruction_has_one_access(&instruction)) {
		facts->size = (uint8_t)MINIMUM(instruction.memory.size, UINT8_MAX);
		facts->op = instruction.memory.op;
		facts->displacement = instruction.memory.displacement;
	}
	return x86_instruction_format(code->bytes, code->size, code->address, facts->text,
	                              sizeof(facts->text));
}

static const struct decoder decoder = {
	.function_new = x86_decoded_new,
	.function_free = x86_decoded_free,
	.site_find = x86_site_find,
	.resolve_tick = x86_resolve_tick,
	.resolve_write = x86_resolve_write,
	.resolve_futex = x86_resolve_futex,
	.counter_step = x86_site_counter_step,
	.describe = describe,
	.read_flow = x86_flow_read,
	.stub_slot = x86_stub_slot,
};

const struct architecture x86_architecture = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.relative_relocation = R_X86_64_RELATIVE,
	/* All but the segment selectors, which the kernel refuses. */
	.sampled_registers = UINT64_C(0xff0fff),
	.stack_pointer = {7, 7},
	.frame_pointer = {6, 6},
	.link_register = {NO_REGISTER, NO_REGISTER},
	.perf_ip = 8,
	.code_mask = UINT64_MAX,
	.register_count = 16,
	.result_register = 0,
	.argument_registers = {5, 4, 1, 2, 8, 9}, /* rdi, rsi, rdx, rcx, r8, r9 */
	.argument_register_count = 6,
	.decoder = &decoder,
};
