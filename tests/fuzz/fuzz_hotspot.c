/*
 * A small JVM whose memory the input turns to nonsense, and which may exit after any read. The
 * input is a struct fate, then bytes that are XORed into the memory.
 */
#include "collect/hotspot/structures.h"
#include "tests/fuzz/fuzz.h"

/* Addresses wrap around at MEMORY_BYTES. The JVM's structures all lie at BASE, interleaved. */
enum {
	MEMORY_BYTES = 1280,
	BASE = 8 * MEMORY_BYTES,
	CLASS_NAME = BASE + 704,
	DESCRIPTOR = CLASS_NAME + 24,
	POOL = DESCRIPTOR + 16,
	SLOTS = POOL + 16,
	STREAM = SLOTS + 32,
	MIRROR = STREAM + 32,
	OBJECT = MIRROR + 32,
	FLAGS = OBJECT + 32,
	TEXTS = FLAGS + 64,
	SEGMENTS = TEXTS + 4 * 32,
};

struct fate {
	uint8_t reads; /* until it exits; 0 for never */
	uint8_t is_old : 1, tables_are_read : 1;
};

struct jvm {
	uint8_t memory[MEMORY_BYTES];
	uint64_t reads_left;
};

static bool jvm_read(void *context, uint64_t address, void *bytes, size_t size)
{
	struct jvm *jvm = context;
	if (!jvm->reads_left)
		return false;
	jvm->reads_left--;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)bytes)[i] = jvm->memory[(address + i) % MEMORY_BYTES];
	return true;
}

static uint64_t any_symbol(void *context, const char *name)
{
	(void)context;
	return 8 * strlen(name);
}

static void facts_assume(struct hotspot *vm, bool is_old)
{
	static const uint64_t values[][2] = {{VM_CODE_HEAP_MEMORY, 0},
	                                     {VM_CODE_HEAP_SEGMENTS, SEGMENTS - BASE},
	                                     {VM_BLOCK_SIZE, 0},
	                                     {VM_POOL_SIZE, POOL - BASE},
	                                     {VM_SYMBOL_LENGTH, 0},
	                                     {VM_SYMBOL_TEXT, 2},
	                                     {VM_ARRAY_DATA, 4},
	                                     {VM_HEAP_RESERVED, 0},
	                                     {VM_FLAG_SIZE, 16},
	                                     {VM_FLAG_NAME, 0},
	                                     {VM_FLAG_ADDRESS, 8},
	                                     {VM_FIELD_SLOTS, 6},
	                                     {VM_FIELD_TAG_BITS, 2},
	                                     {VM_FIELD_HAS_VALUE_BIT, 0},
	                                     {VM_FIELD_HAS_GENERIC_BIT, 2},
	                                     {VM_FIELD_HAS_GROUP_BIT, 4},
	                                     {VM_HEADER_CLASS_SHIFT, 32},
	                                     {VM_MONITOR_SIZE, 200}};
	for (size_t fact = 0; fact < VM_FACT_COUNT; fact++)
		vm->facts[fact] = 8 * fact;
	for (size_t i = 0; i < ARRAY_COUNT(values); i++)
		vm->facts[values[i][0]] = values[i][1];
	vm->facts[is_old ? VM_CLASS_FIELD_STREAM : VM_BLOB_START] = VM_ABSENT;
}

/* One compiled method, and one object of the class a.B, which has the field "long J". */
static void memory_fill(uint8_t *memory)
{
#define AT(address) (memory + (address) % MEMORY_BYTES)
#define MEMBER(fact) (8 * (uint64_t)(fact))
	static const uint64_t words[][2] = {{MEMBER(VM_CODE_HEAPS), BASE},
	                                    {MEMBER(VM_LIST_LENGTH), 1},
	                                    {MEMBER(VM_LIST_ITEMS), BASE},
	                                    {MEMBER(VM_SPACE_LOW), BASE},
	                                    {MEMBER(VM_SPACE_HIGH), 2 * (uint64_t)BASE},
	                                    {MEMBER(VM_CODE_HEAP_SEGMENT_SHIFT), 7},
	                                    {SEGMENTS + MEMBER(VM_SPACE_LOW), SEGMENTS},
	                                    {MEMBER(VM_BLOCK_USED), 1},
	                                    {MEMBER(VM_BLOB_NAME), TEXTS + 16},
	                                    {MEMBER(VM_BLOB_START), BASE + 8},
	                                    {MEMBER(VM_BLOB_START_OFFSET), 8},
	                                    {MEMBER(VM_BLOB_END_OFFSET), 64},
	                                    {MEMBER(VM_BLOB_METHOD), BASE},
	                                    {MEMBER(VM_POOL_LENGTH), 2},
	                                    {POOL, DESCRIPTOR},
	                                    {POOL + 8, CLASS_NAME},
	                                    {MEMBER(VM_CLASS_NAME), CLASS_NAME},
	                                    {MEMBER(VM_CLASS_LAYOUT), 24},
	                                    {MEMBER(VM_CLASS_MIRROR), MIRROR},
	                                    {MIRROR, MIRROR},
	                                    {MIRROR + 8, BASE},
	                                    {MEMBER(VM_MIRROR_CLASS_OFFSET), 8},
	                                    {MEMBER(VM_MIRROR_WORDS_OFFSET), 16},
	                                    {MEMBER(VM_CLASS_FIELDS), SLOTS},
	                                    {MEMBER(VM_CLASS_FIELD_COUNT), 1},
	                                    {SLOTS, 6},
	                                    {SLOTS + 12, 16 << 2},
	                                    {MEMBER(VM_CLASS_FIELD_STREAM), STREAM},
	                                    {STREAM, 7},
	                                    {STREAM + 4, 0x01011101010102},
	                                    {MEMBER(VM_REGION_START), BASE},
	                                    {MEMBER(VM_REGION_WORDS), MEMORY_BYTES},
	                                    {OBJECT, (uint64_t)BASE << 32 | 1},
	                                    {OBJECT + 8, BASE},
	                                    {MEMBER(VM_FLAGS), FLAGS},
	                                    {MEMBER(VM_FLAG_COUNT), 4},
	                                    {MEMBER(VM_MONITOR_OBJECT), MIRROR + 24},
	                                    {MIRROR + 24, OBJECT}};
	static const char *const flags[] = {"UseG1GC", "UseCompressedOops",
	                                    "UseCompressedClassPointers",
	                                    "UseCompactObjectHeaders"};
	for (size_t i = 0; i < ARRAY_COUNT(words); i++)
		memcpy(AT(words[i][0]), &words[i][1], sizeof(uint64_t));
	for (size_t i = 0; i < ARRAY_COUNT(flags); i++) {
		uint64_t text = TEXTS + 32 * i;
		memcpy(AT(FLAGS + 16 * i), (uint64_t[]){text, text + 31}, 16);
		stpcpy((char *)AT(text), flags[i]);
		*AT(text + 31) = !i;
	}
	stpcpy((char *)AT(TEXTS + 16), "nmethod");
	*AT(CLASS_NAME) = 3;
	stpcpy((char *)AT(CLASS_NAME + 2), "a/B");
	*AT(DESCRIPTOR) = 1;
	*AT(DESCRIPTOR + 2) = 'J';
}

static bool code_ask(struct hotspot *vm, uint64_t ip)
{
	struct hotspot_code code;
	if (!hotspot_code_find(vm, ip, &code))
		return false;
	require(ip - code.start < code.size);
	hotspot_code_remains(vm, &code);
	AUTO_FREE char *name = hotspot_code_name(vm, &code);
	text_touch(name);
	return name && !strcmp(name, "a.B.J");
}

static bool object_ask(struct hotspot *vm, uint64_t base, uint64_t address)
{
	struct hotspot_object object;
	if (!hotspot_object_find(vm, address, &base, 1, &object))
		return false;
	require(address - object.start < object.size);
	text_touch(object.class->name);
	uint64_t end = 0;
	vector_for_each(field, &object.class->fields) {
		require(field->offset >= end && field->name && field->holder && field->type);
		end = (uint64_t)field->offset + field->size;
	}
	require(end <= object.class->size && object.class->size <= object.size);
	return end == 24;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct fate fate;
	if (size < sizeof(fate))
		return 0;
	memcpy(&fate, bytes, sizeof(fate));
	struct jvm jvm = {.reads_left = fate.reads ?: UINT64_MAX};
	memory_fill(jvm.memory);
	bool is_sound = !fate.reads;
	for (size_t i = sizeof(fate); i < size; i++) {
		jvm.memory[(i - sizeof(fate)) % MEMORY_BYTES] ^= bytes[i];
		is_sound &= !bytes[i];
	}
	struct hotspot_target target = {jvm_read, any_symbol, &jvm};
	CLEANUP(hotspot_close_at_exit) struct hotspot *vm = NULL;
	if (fate.tables_are_read) {
		jvm.reads_left =
			4 * (uint64_t)fate.reads; /* endless tables would take most of the time */
		error_free(hotspot_open(target, &vm));
		return 0;
	}
	vm = memory_zeroed(1, sizeof(*vm));
	vm->target = target;
	facts_assume(vm, fate.is_old);
	bool is_right = code_ask(vm, BASE + 20);
	error_free(hotspot_heap_open(vm));
	hotspot_collections(vm, &(uint32_t){0});
	is_right &= object_ask(vm, OBJECT, OBJECT + 16);
	object_ask(vm, MIRROR, MIRROR + 16);
	object_ask(vm, MEMORY_BYTES, MEMORY_BYTES + 16);
	require(is_right || !is_sound);
	return 0;
}
