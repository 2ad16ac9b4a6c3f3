/*
 * A JVM whose memory holds nonsense, and changes between any two reads: each read gets the input's
 * next bytes. When they run out the JVM either has exited, or repeats them without end.
 */
#include "collect/hotspot/structures.h"
#include "tests/fuzz/fuzz.h"

struct transcript {
	const uint8_t *bytes;
	size_t size, next;
	bool repeats;
};

static bool transcript_read(void *context, uint64_t address, void *bytes, size_t size)
{
	(void)address;
	struct transcript *transcript = context;
	for (uint8_t *to = bytes; size;) {
		if (transcript->next == transcript->size && !transcript->repeats)
			return false;
		transcript->next %= transcript->size;
		size_t count = MINIMUM(size, transcript->size - transcript->next);
		to = mempcpy(to, transcript->bytes + transcript->next, count);
		transcript->next += count;
		size -= count;
	}
	return true;
}

static uint64_t any_symbol(void *context, const char *name)
{
	(void)context;
	return strlen(name);
}

static void code_ask(struct hotspot *vm, uint64_t ip)
{
	struct hotspot_code code;
	if (!hotspot_code_find(vm, ip, &code))
		return;
	require(ip - code.start < code.size);
	hotspot_code_remains(vm, &code);
	AUTO_FREE char *name = hotspot_code_name(vm, &code);
	text_touch(name);
}

static void object_ask(struct hotspot *vm, uint64_t base, uint64_t address)
{
	struct hotspot_object object;
	if (!hotspot_object_find(vm, address, &base, 1, &object))
		return;
	require(address - object.start < object.size);
	text_touch(object.class->name);
	uint64_t end = 0;
	vector_for_each(field, &object.class->fields) {
		require(field->offset >= end && field->name && field->holder && field->type);
		end = (uint64_t)field->offset + field->size;
	}
	require(end <= object.class->size && object.class->size <= object.size);
}

enum request {
	OPEN,
	OPEN_HEAP,
	FIND_CODE,
	FIND_OBJECT,
	FIND_MONITOR,
	REQUEST_COUNT
};

/* Hardly any input would get past the tables, so the later requests start from a JVM that has. */
static struct hotspot *vm_assume(struct hotspot_target target, uint8_t choices)
{
	struct hotspot *vm = memory_zeroed(1, sizeof(*vm));
	vm->target = target;
	vm->heap = (struct vm_heap){.start = 4096,
	                            .size = 1 << 20,
	                            .narrow_references = choices & 1,
	                            .narrow_classes = choices & 2,
	                            .compact_headers = choices & 4};
	vm->facts[VM_FIELD_SLOTS] = 6;
	vm->facts[VM_MONITOR_SIZE] = 200;
	vm->facts[VM_CLASS_FIELD_STREAM] = vm->facts[VM_BLOB_START] = choices & 8 ? VM_ABSENT : 0;
	return vm;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size < 3)
		return 0;
	struct transcript transcript = {bytes + 2, size - 2, .repeats = bytes[1] & 16};
	struct hotspot_target target = {transcript_read, any_symbol, &transcript};
	enum request request = bytes[0] % REQUEST_COUNT;
	CLEANUP(hotspot_close_at_exit)
	struct hotspot *vm = request == OPEN ? NULL : vm_assume(target, bytes[1]);
	if (request == OPEN)
		error_free(hotspot_open(target, &vm));
	else if (request == FIND_CODE)
		code_ask(vm, 4100);
	else if (request == FIND_MONITOR)
		object_ask(vm, 2, 16);
	else if (request == OPEN_HEAP)
		error_free(hotspot_heap_open(vm));
	for (int again = 0; again < 2 && (request == OPEN_HEAP || request == FIND_OBJECT); again++)
		object_ask(vm, 4096, 4112);
	return 0;
}
