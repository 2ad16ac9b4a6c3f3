#include "collect/binary/architectures.h"

#include "collect/arm64/arm64.h"
#include "collect/binary/binary.h"
#include "collect/x86/x86.h"

/* By the rising number that perf has for the stack pointer. */
static const struct architecture *const architectures[] = {&x86_architecture, &arm64_architecture};

const struct architecture *architecture_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(architectures); i++)
		if (!strcmp(architectures[i]->name, name))
			return architectures[i];
	return NULL;
}

const struct architecture *architecture_native(void)
{
#if defined(__x86_64__)
	return &x86_architecture;
#elif defined(__aarch64__)
	return &arm64_architecture;
#else
	return NULL;
#endif
}

const struct architecture *architecture_of_registers(const struct perf_registers *registers)
{
	size_t index = ARRAY_COUNT(architectures) - 1;
	while (index && !(registers->mask >> architectures[index]->stack_pointer.perf & 1))
		index--;
	return architectures[index];
}

const struct architecture *binary_architecture(const struct binary *binary)
{
	if (binary && !binary->elf)
		return binary->kept_architecture;
	GElf_Ehdr header;
	if (!binary || !gelf_getehdr(binary->elf, &header) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	for (size_t i = 0; i < ARRAY_COUNT(architectures); i++)
		if (architectures[i]->elf_machine == header.e_machine)
			return architectures[i];
	return NULL;
}

const struct decoder *binary_decoder(const struct binary *binary)
{
	const struct architecture *architecture = binary_architecture(binary);
	return architecture ? architecture->decoder : NULL;
}

static const uint8_t *constant_read(const void *binary, uint64_t address, size_t size)
{
	return binary_constant_bytes(binary, address, size);
}

struct constant_memory binary_constant_memory(const struct binary *binary)
{
	return (struct constant_memory){constant_read, binary};
}
