#include "collect/arm64/arm64.h"

#include <elf.h>

const struct architecture arm64_architecture = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.relative_relocation = R_AARCH64_RELATIVE,
	.sampled_registers = UINT64_C(0x1ffffffff),
	.stack_pointer = {31, 31},
	.frame_pointer = {29, 29},
	.link_register = {30, 30},
	.perf_ip = 32,
	.code_mask = UINT64_MAX >> 16,
	.register_count = 32,
	.result_register = 0,
	.argument_registers = {0, 1, 2, 3, 4, 5, 6, 7},
	.argument_register_count = 8,
};
