/* A kernel's BTF, of which every type is read. */
#include "collect/binary/binaries.h"
#include "collect/naming/btf/type_reader.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(kernel_files_free) kernel_files files = {0};
	kernel_files_add(&files, KERNEL_TYPES KERNEL_IMAGE, bytes, size);
	struct binary *binary = memory_zeroed(1, sizeof(*binary));
	binary->kernel_files = &files;
	vector_push(&binary->symbols.functions, {4096, 16, .name = "f"});
	struct btf_unit *unit = NULL;
	btf_declaration_of(binary, binary->symbols.functions.items, BTF_KIND_FUNC, &unit);
	for (uint32_t id = 0; unit->btf && id <= btf__type_cnt(unit->btf); id++) {
		const struct type *type = btf_type_read(unit, id);
		if (!type)
			continue;
		text_touch(type->name);
		require(type->size < SIZE_UNBOUNDED && type->alignment);
		type_pointee_at(type, 0);
		type_has_leaf(type, type->size / 2, 1);
	}
	binary_free(binary);
	return 0;
}
