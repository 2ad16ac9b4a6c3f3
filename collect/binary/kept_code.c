#include "collect/binary/kept_code.h"

struct binary *kept_binary_new(const struct kept_code *code,
                               const struct architecture *architecture)
{
	struct binary *binary = memory_zeroed(1, sizeof(*binary));
	struct kept_code *copy = binary->kept = memory_zeroed(1, sizeof(*copy) + code->byte_count);
	*copy = *code;
	copy->bytes = binary->bytes = (const uint8_t *)(copy + 1);
	if (code->byte_count)
		memcpy(copy + 1, code->bytes, code->byte_count);
	copy->name = binary->symbols.text = string_copy(code->name);
	binary->size = code->byte_count;
	binary->kept_architecture = architecture;
	vector_push(&binary->segments, {.p_type = PT_LOAD,
	                                .p_flags = PF_R | PF_X,
	                                .p_vaddr = code->first_address,
	                                .p_filesz = code->byte_count,
	                                .p_memsz = code->byte_count});
	if (copy->name)
		vector_push(&binary->symbols.functions,
		            {code->start, code->size, .name = copy->name});
	return binary;
}

const struct kept_code *mapping_kept_code(const struct mapping *mapping)
{
	return mapping && mapping->binary ? mapping->binary->kept : NULL;
}
