/* Assembles x86-64 code in Intel syntax, in which a label `tick` marks one instruction. */
#pragma once

#include "collect/x86/function.h"

/* As assembled. The code starts at address 8, and ends at `data` if it has that label. */
struct snippet {
	uint32_t tick, end;
	uint8_t code[1024];
	size_t size;
};

/* For constant_memory. */
const uint8_t *snippet_bytes(const void *snippet, uint64_t address, size_t size);

/* Fills SNIPPET, and sets INDEX to the marked instruction. */
struct x86_function *snippet_assemble(const char *code, struct snippet *snippet, size_t *index);
