/* Finds the object around an address, from the registers of the thread that accessed it. */
#include "collect/hotspot/classes.h"

enum {
	FLAG_LIMIT = 8192, /* there are about 1,200 */
	/* The two lowest bits of a header. */
	HEADER_TAG_MASK = 3,
	HEADER_HAS_MONITOR = 2,
	HEADER_FORWARDED = 3,
	MONITOR_BYTES_LIMIT = 1024,
};

enum flag {
	FLAG_NARROW_REFERENCES,
	FLAG_NARROW_CLASSES,
	FLAG_COMPACT_HEADERS,
	/* These collectors move objects only in pauses, which they count. */
	FLAG_G1,
	FLAG_PARALLEL,
	FLAG_SERIAL,
	FLAG_COUNT
};

static void flags_read(struct hotspot *vm, bool values[FLAG_COUNT])
{
	static const char *const names[FLAG_COUNT] = {
		"UseCompressedOops",       "UseCompressedClassPointers",
		"UseCompactObjectHeaders", "UseG1GC",
		"UseParallelGC",           "UseSerialGC"};
	uint64_t flag = vm_member(vm, 0, VM_FLAGS, 8), count = vm_member(vm, 0, VM_FLAG_COUNT, 8);
	for (uint64_t i = 0; i < MINIMUM(count, FLAG_LIMIT); i++, flag += vm->facts[VM_FLAG_SIZE]) {
		uint64_t address = vm_member(vm, flag, VM_FLAG_NAME, 8);
		if (!address)
			break;
		char name[VM_TEXT_BYTES];
		vm_text(vm, address, name);
		for (size_t known = 0; known < FLAG_COUNT; known++)
			if (!strcmp(name, names[known]))
				values[known] =
					vm_number(vm, vm_member(vm, flag, VM_FLAG_ADDRESS, 8), 1);
	}
}

static void card_table_find(struct hotspot *vm)
{
	uint64_t table = vm_member(vm, vm_member(vm, 0, VM_BARRIERS, 8), VM_BARRIERS_CARD_TABLE, 8);
	vm->heap.cards = vm_member(vm, table, VM_CARDS, 8);
	vm->heap.card_count = vm_member(vm, table, VM_CARD_COUNT, 8);
	jvm_class_free(&vm->card_table);
	vm->card_table = (struct jvm_class){JVM_CARD_TABLE, string_copy("JVM card table"),
	                                    .element_size = 1};
}

struct error *hotspot_heap_open(struct hotspot *vm)
{
	const char *absent = vm_absent_fact(vm, VM_CODE_FACTS_END, VM_HEAP_FACTS_END);
	if (absent)
		return error_new("this version of HotSpot does not describe %s", absent);
	vm_begin(vm);
	/* A JVM without the flag for class pointers always compresses them. */
	bool flags[FLAG_COUNT] = {[FLAG_NARROW_CLASSES] = true};
	flags_read(vm, flags);
	struct vm_heap *heap = &vm->heap;
	heap->narrow_references = flags[FLAG_NARROW_REFERENCES];
	heap->narrow_classes = flags[FLAG_NARROW_CLASSES];
	heap->compact_headers = flags[FLAG_COMPACT_HEADERS];
	heap->address = vm_member(vm, 0, VM_HEAP, 8);
	uint64_t reserved = heap->address + vm->facts[VM_HEAP_RESERVED];
	heap->start = vm_member(vm, reserved, VM_REGION_START, 8);
	heap->size = 8 * vm_member(vm, reserved, VM_REGION_WORDS, 8);
	heap->reference_base = vm_member(vm, 0, VM_REFERENCE_BASE, 8);
	heap->reference_shift = vm_member(vm, 0, VM_REFERENCE_SHIFT, 4) % 64;
	heap->class_base = vm_member(vm, 0, VM_CLASS_BASE, 8);
	heap->class_shift = vm_member(vm, 0, VM_CLASS_SHIFT, 4) % 64;
	heap->mirror_class_offset = (uint32_t)vm_member(vm, 0, VM_MIRROR_CLASS_OFFSET, 4);
	heap->mirror_words_offset = (uint32_t)vm_member(vm, 0, VM_MIRROR_WORDS_OFFSET, 4);
	if (vm->failed || (heap->compact_headers && vm->facts[VM_HEADER_CLASS_SHIFT] >= 64))
		return error_new("its heap could not be read");
	if (!flags[FLAG_G1] && !flags[FLAG_PARALLEL] && !flags[FLAG_SERIAL])
		return error_new("its collector may move objects at any time; run it with "
		                 "-XX:+UseG1GC, -XX:+UseParallelGC or -XX:+UseSerialGC");
	card_table_find(vm);
	return NULL;
}

bool hotspot_collections(struct hotspot *vm, uint32_t *count)
{
	vm_begin(vm);
	/* In this order, a collection that starts in between shows in one of the two. */
	*count = (uint32_t)vm_member(vm, vm->heap.address, VM_HEAP_COLLECTIONS, 4);
	return !vm_member(vm, vm->heap.address, VM_HEAP_COLLECTING, 1) && !vm->failed;
}

static bool heap_holds(const struct vm_heap *heap, uint64_t address)
{
	return address - heap->start < heap->size;
}

/* NULL unless a header is at OBJECT. */
static struct vm_class *header_class(struct hotspot *vm, uint64_t object)
{
	const struct vm_heap *heap = &vm->heap;
	uint64_t words[2] = {0};
	if (object % 8 || !heap_holds(heap, object) ||
	    !vm_bytes(vm, object, words, vm_header_size(vm)) ||
	    (words[0] & HEADER_TAG_MASK) == HEADER_FORWARDED)
		return NULL;
	uint64_t class = heap->compact_headers ? words[0] >> vm->facts[VM_HEADER_CLASS_SHIFT] % 64
	                                       : words[1];
	if (!class)
		return NULL;
	return vm_class_at(
		vm, heap->narrow_classes ? heap->class_base + (class << heap->class_shift) : class);
}

static bool object_read(struct hotspot *vm, uint64_t start, struct hotspot_object *object)
{
	vm->failed = false;
	struct vm_class *class = header_class(vm, start);
	if (!class)
		return false;
	*object = (struct hotspot_object){start, class->instance.size, &class->instance};
	if (class->instance.kind == JVM_ARRAY) {
		uint64_t length = vm_number(vm, start + vm_header_size(vm), 4);
		vm->failed |= length > INT32_MAX;
		object->size += length * class->instance.element_size;
	} else if (class->is_mirror) {
		object->size =
			(uint32_t)(8 * vm_number(vm, start + vm->heap.mirror_words_offset, 4));
		class = vm_class_at(vm, vm_number(vm, start + vm->heap.mirror_class_offset, 8));
		object->class = class ? vm_class_statics(vm, class, (uint32_t)object->size) : NULL;
	}
	return !vm->failed && object->class && heap_holds(&vm->heap, start + object->size - 1);
}

/* A monitor has a handle to its object, whose header says that it has a monitor. */
static bool monitor_read(struct hotspot *vm, uint64_t start, struct hotspot_object *object)
{
	vm->failed = false;
	uint64_t owner = vm_number(vm, vm_member(vm, start, VM_MONITOR_OBJECT, 8), 8);
	struct vm_class *class = vm->failed ? NULL : header_class(vm, owner);
	uint64_t header = vm_number(vm, owner, 8);
	/* A compact header has no room for the monitor's address. */
	if (!class || (header & HEADER_TAG_MASK) != HEADER_HAS_MONITOR ||
	    (!vm->heap.compact_headers && header != start + HEADER_HAS_MONITOR))
		return false;
	if (!class->monitor.name)
		class->monitor = (struct jvm_class){JVM_MONITOR, string_copy(class->instance.name),
		                                    .size = (uint32_t)vm->facts[VM_MONITOR_SIZE]};
	*object = (struct hotspot_object){start, class->monitor.size, &class->monitor};
	return true;
}

typedef VECTOR(uint64_t) address_list;

static void candidate_add(address_list *candidates, uint64_t start, uint64_t address,
                          uint64_t reach)
{
	vector_for_each(known, candidates)
		if (*known == start)
			return;
	if (start <= address && address - start < reach)
		vector_push(candidates, start);
}

bool hotspot_object_find(struct hotspot *vm, uint64_t address, const uint64_t *registers,
                         size_t count, struct hotspot_object *object)
{
	const struct vm_heap *heap = &vm->heap;
	if (address - heap->cards < heap->card_count) {
		*object = (struct hotspot_object){heap->cards, heap->card_count, &vm->card_table};
		return true;
	}
	vm_begin(vm);
	bool in_heap = heap_holds(heap, address);
	uint64_t reach = in_heap ? address - heap->start + 1 : vm->facts[VM_MONITOR_SIZE];
	if (!in_heap && reach > MONITOR_BYTES_LIMIT)
		return false;
	AUTO_VECTOR address_list candidates = {0};
	for (size_t i = 0; i < count; i++) {
		uint64_t value = registers[i];
		candidate_add(&candidates, in_heap ? value : value & ~(uint64_t)HEADER_TAG_MASK,
		              address, reach);
		if (in_heap && heap->narrow_references && value <= UINT32_MAX)
			candidate_add(&candidates,
			              heap->reference_base + (value << heap->reference_shift),
			              address, reach);
	}
	/* Objects do not overlap, so of two around the address one is not real. */
	size_t found = 0;
	vector_for_each(start, &candidates) {
		struct hotspot_object candidate;
		if ((in_heap ? object_read : monitor_read)(vm, *start, &candidate) &&
		    address - candidate.start < candidate.size && !found++)
			*object = candidate;
	}
	return found == 1;
}
