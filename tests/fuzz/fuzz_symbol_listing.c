/* A JIT's map, and kallsyms. */
#include "collect/binary/symbols.h"
#include "tests/fuzz/fuzz.h"

static void symbols_check(const symbol_list *list)
{
	vector_for_each(symbol, list) {
		text_touch(symbol->name);
		text_touch(symbol->origin);
		require(symbol == list->items || symbol[-1].address <= symbol->address);
		uint64_t address = symbol->address + symbol->size / 2;
		const struct symbol *found = symbols_find(list, address);
		require(!found || address - found->address < found->size);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct symbols map = {0}, kernel = {0};
	symbols_parse_jit_map(&map, (const char *)bytes, size);
	symbols_parse_kallsyms(&kernel, (const char *)bytes, size);
	symbols_check(&map.functions);
	symbols_check(&kernel.functions);
	symbols_check(&kernel.variables);
	symbols_free(&map);
	symbols_free(&kernel);
	return 0;
}
