#include "tests/support/snippet.h"

#include "tests/support/harness.h"

const uint8_t *snippet_bytes(const void *snippet, uint64_t address, size_t size)
{
	size_t total = ((const struct snippet *)snippet)->size;
	return address < total && size <= total - address ? (const uint8_t *)snippet + address
	                                                  : NULL;
}

struct x86_function *snippet_assemble(const char *code, struct snippet *snippet, size_t *index)
{
	need_program("x86_64-linux-gnu-as");
	const char *source =
		text(".intel_syntax noprefix; start: .long tick - start, data - start\n"
	             "%s; %s; .fill 16, 1, 0xcc\n",
	             code, strstr(code, "data:") ? "" : "ret; data:");
	file_write("code.s", source, strlen(source));
	run_ok("x86_64-linux-gnu-as code.s && x86_64-linux-gnu-objcopy -j .text -O binary a.out");
	AUTO_FILE FILE *file = fopen("a.out", "rbe");
	snippet->size = fread(snippet, 1, offsetof(struct snippet, size), file);
	struct x86_function *function =
		x86_function_decode(snippet->code, snippet->end - 8, 8,
	                            &(struct constant_memory){snippet_bytes, snippet});
	assert_true(x86_function_find(function, snippet->tick, index));
	return function;
}
