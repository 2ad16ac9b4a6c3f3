/* The table of functions and lines in a Go program. */
#include "collect/binary/go_table.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct go_table table = go_table_parse(bytes, size, 4096, 32);
	AUTO_VECTOR symbol_list functions = {0};
	go_table_list(&table, &functions);
	uint64_t end = 0;
	vector_for_each(function, &functions) {
		require(function->address >= end);
		end = function->address + function->size;
		text_touch(function->name);
		text_touch(go_table_source(&table, end - 1, &(int){0}));
	}
	return 0;
}
