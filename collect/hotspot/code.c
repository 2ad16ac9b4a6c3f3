/* Finds compiled methods and stubs in the JVM's code cache. */
#include "collect/hotspot/classes.h"

enum {
	CODE_HEAP_LIMIT = 8, /* there are one or three */
	SEGMENT_FREE = 0xff,
	/* A step goes back up to 254 segments, but less where free blocks were joined. */
	SEGMENT_STEP_LIMIT = 1024,
};

/* A code heap has a byte for each segment: how many to go back towards the start of its block. */
static uint64_t heap_block_find(struct hotspot *vm, uint64_t heap, uint64_t ip)
{
	uint64_t memory = heap + vm->facts[VM_CODE_HEAP_MEMORY];
	uint64_t low = vm_member(vm, memory, VM_SPACE_LOW, 8);
	if (ip < low || ip >= vm_member(vm, memory, VM_SPACE_HIGH, 8))
		return 0;
	uint64_t steps = vm_member(vm, heap + vm->facts[VM_CODE_HEAP_SEGMENTS], VM_SPACE_LOW, 8);
	uint64_t shift = vm_member(vm, heap, VM_CODE_HEAP_SEGMENT_SHIFT, 4) % 64;
	uint64_t segment = (ip - low) >> shift;
	for (size_t i = 0; i < SEGMENT_STEP_LIMIT; i++) {
		uint64_t step = vm_number(vm, steps + segment, 1);
		if (step == SEGMENT_FREE || step > segment)
			return 0;
		if (!step)
			return low + (segment << shift);
		segment -= step;
	}
	return 0;
}

static bool blob_read(struct hotspot *vm, uint64_t blob, struct hotspot_code *code)
{
	if (!vm_member(vm, blob - vm->facts[VM_BLOCK_SIZE], VM_BLOCK_USED, 1))
		return false;
	*code = (struct hotspot_code){.blob = blob};
	code->start = vm_has(vm, VM_BLOB_START)
	                      ? vm_member(vm, blob, VM_BLOB_START, 8)
	                      : blob + vm_member(vm, blob, VM_BLOB_START_OFFSET, 4);
	char kind[VM_TEXT_BYTES];
	vm_text(vm, vm_member(vm, blob, VM_BLOB_NAME, 8), kind);
	if (!strcmp(kind, "nmethod") || !strcmp(kind, "native nmethod")) {
		code->method = vm_member(vm, blob, VM_BLOB_METHOD, 8);
		code->compilation = (uint32_t)vm_member(vm, blob, VM_BLOB_COMPILATION, 4);
	}
	uint64_t end = blob + vm_member(vm, blob, VM_BLOB_END_OFFSET, 4);
	code->size = end - code->start;
	return !vm->failed && code->start > blob && end > code->start;
}

bool hotspot_code_find(struct hotspot *vm, uint64_t ip, struct hotspot_code *code)
{
	vm_begin(vm);
	uint64_t list = vm_member(vm, 0, VM_CODE_HEAPS, 8);
	uint64_t count = vm_member(vm, list, VM_LIST_LENGTH, 4);
	uint64_t heaps = vm_member(vm, list, VM_LIST_ITEMS, 8), block = 0;
	for (uint64_t i = 0; !block && i < MINIMUM(count, CODE_HEAP_LIMIT); i++)
		block = heap_block_find(vm, vm_number(vm, heaps + 8 * i, 8), ip);
	return block && blob_read(vm, block + vm->facts[VM_BLOCK_SIZE], code) &&
	       ip - code->start < code->size;
}

bool hotspot_code_remains(struct hotspot *vm, const struct hotspot_code *code)
{
	vm_begin(vm);
	return !code->method ||
	       (vm_member(vm, code->blob, VM_BLOB_COMPILATION, 4) == code->compilation &&
	        vm_member(vm, code->blob, VM_BLOB_METHOD, 8) == code->method);
}

char *hotspot_code_name(struct hotspot *vm, const struct hotspot_code *code)
{
	vm_begin(vm);
	if (!code->method) {
		char stub[VM_TEXT_BYTES];
		vm_text(vm, vm_member(vm, code->blob, VM_BLOB_NAME, 8), stub);
		return *stub ? string_format("JVM %s", stub) : NULL;
	}
	uint64_t method = vm_member(vm, code->method, VM_METHOD_CONSTANT_PART, 8);
	uint64_t pool = vm_member(vm, method, VM_METHOD_POOL, 8);
	AUTO_FREE char *name =
		vm_pool_symbol(vm, pool, vm_member(vm, method, VM_METHOD_NAME_INDEX, 2));
	AUTO_FREE char *holder = vm_class_name(vm, vm_member(vm, pool, VM_POOL_HOLDER, 8));
	return name && holder ? string_format("%s.%s", holder, name) : NULL;
}
