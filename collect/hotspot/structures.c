#include "collect/hotspot/structures.h"

enum {
	TABLE_ENTRY_LIMIT = 8192,   /* ten times what a table has */
	REQUEST_READ_LIMIT = 50000, /* reading all the tables takes a fifth of it */
	SMALLEST_PAGE_BYTES = 4096,
	SYMBOL_BYTES_LIMIT = 1024,
};

/* "Type::member", a type or a constant. The second name is that of other versions. */
static const char *const fact_names[VM_FACT_COUNT][2] = {
	[VM_CODE_HEAPS] = {"CodeCache::_heaps"},
	[VM_LIST_LENGTH] = {"GrowableArrayBase::_len", "GenericGrowableArray::_len"},
	[VM_LIST_ITEMS] = {"GrowableArray<int>::_data"},
	[VM_CODE_HEAP_MEMORY] = {"CodeHeap::_memory"},
	[VM_CODE_HEAP_SEGMENTS] = {"CodeHeap::_segmap"},
	[VM_CODE_HEAP_SEGMENT_SHIFT] = {"CodeHeap::_log2_segment_size"},
	[VM_SPACE_LOW] = {"VirtualSpace::_low"},
	[VM_SPACE_HIGH] = {"VirtualSpace::_high"},
	[VM_BLOCK_SIZE] = {"HeapBlock"},
	[VM_BLOCK_USED] = {"HeapBlock::Header::_used"},
	[VM_BLOB_NAME] = {"CodeBlob::_name"},
	[VM_BLOB_END_OFFSET] = {"CodeBlob::_data_offset"},
	[VM_BLOB_METHOD] = {"nmethod::_method", "CompiledMethod::_method"},
	[VM_BLOB_COMPILATION] = {"nmethod::_compile_id"},
	[VM_METHOD_CONSTANT_PART] = {"Method::_constMethod"},
	[VM_METHOD_POOL] = {"ConstMethod::_constants"},
	[VM_METHOD_NAME_INDEX] = {"ConstMethod::_name_index"},
	[VM_POOL_SIZE] = {"ConstantPool"},
	[VM_POOL_LENGTH] = {"ConstantPool::_length"},
	[VM_POOL_HOLDER] = {"ConstantPool::_pool_holder"},
	[VM_SYMBOL_LENGTH] = {"Symbol::_length"},
	[VM_SYMBOL_TEXT] = {"Symbol::_body"},
	[VM_CLASS_NAME] = {"Klass::_name"},
	[VM_CLASS_LAYOUT] = {"Klass::_layout_helper"},
	[VM_CLASS_SUPER] = {"Klass::_super"},
	[VM_CLASS_MIRROR] = {"Klass::_java_mirror"},
	[VM_CLASS_POOL] = {"InstanceKlass::_constants"},
	[VM_MIRROR_CLASS_OFFSET] = {"java_lang_Class::_klass_offset"},
	[VM_MIRROR_WORDS_OFFSET] = {"java_lang_Class::_oop_size_offset"},
	[VM_ARRAY_DATA] = {"Array<u1>::_data"},
	[VM_HEAP] = {"Universe::_collectedHeap"},
	[VM_HEAP_RESERVED] = {"CollectedHeap::_reserved"},
	[VM_HEAP_COLLECTING] = {"CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"},
	[VM_HEAP_COLLECTIONS] = {"CollectedHeap::_total_collections"},
	[VM_REGION_START] = {"MemRegion::_start"},
	[VM_REGION_WORDS] = {"MemRegion::_word_size"},
	[VM_REFERENCE_BASE] = {"CompressedOops::_base", "CompressedOops::_narrow_oop._base"},
	[VM_REFERENCE_SHIFT] = {"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift"},
	[VM_CLASS_BASE] = {"CompressedKlassPointers::_base",
                           "CompressedKlassPointers::_narrow_klass._base"},
	[VM_CLASS_SHIFT] = {"CompressedKlassPointers::_shift",
                            "CompressedKlassPointers::_narrow_klass._shift"},
	[VM_FLAGS] = {"JVMFlag::flags"},
	[VM_FLAG_COUNT] = {"JVMFlag::numFlags"},
	[VM_FLAG_SIZE] = {"JVMFlag"},
	[VM_FLAG_NAME] = {"JVMFlag::_name"},
	[VM_FLAG_ADDRESS] = {"JVMFlag::_addr"},
	[VM_BLOB_START] = {"CodeBlob::_code_begin"},
	[VM_BLOB_START_OFFSET] = {"CodeBlob::_code_offset"},
	[VM_CLASS_FIELDS] = {"InstanceKlass::_fields"},
	[VM_CLASS_FIELD_COUNT] = {"InstanceKlass::_java_fields_count"},
	[VM_FIELD_SLOTS] = {"FieldInfo::field_slots"},
	[VM_FIELD_TAG_BITS] = {"FIELDINFO_TAG_SIZE"},
	[VM_CLASS_FIELD_STREAM] = {"InstanceKlass::_fieldinfo_stream"},
	[VM_FIELD_HAS_VALUE_BIT] = {"FieldInfo::FieldFlags::_ff_initialized"},
	[VM_FIELD_HAS_GENERIC_BIT] = {"FieldInfo::FieldFlags::_ff_generic"},
	[VM_FIELD_HAS_GROUP_BIT] = {"FieldInfo::FieldFlags::_ff_contended"},
	[VM_HEADER_CLASS_SHIFT] = {"markWord::klass_shift"},
	[VM_BARRIERS] = {"BarrierSet::_barrier_set"},
	[VM_BARRIERS_CARD_TABLE] = {"CardTableBarrierSet::_card_table"},
	[VM_CARDS] = {"CardTable::_byte_map"},
	[VM_CARD_COUNT] = {"CardTable::_byte_map_size"},
	[VM_MONITOR_SIZE] = {"ObjectMonitor"},
	[VM_MONITOR_OBJECT] = {"ObjectMonitor::_object"},
};

void vm_begin(struct hotspot *vm)
{
	vm->failed = false;
	vm->reads_left = REQUEST_READ_LIMIT;
}

bool vm_bytes(struct hotspot *vm, uint64_t address, void *bytes, size_t size)
{
	vm->failed = vm->failed || !vm->reads_left ||
	             !vm->target.read(vm->target.context, address, bytes, size);
	if (vm->failed)
		memset(bytes, 0, size);
	else
		vm->reads_left--;
	return !vm->failed;
}

uint64_t vm_number(struct hotspot *vm, uint64_t address, size_t size)
{
	uint64_t number = 0;
	vm_bytes(vm, address, &number, size);
	return number;
}

uint64_t vm_member(struct hotspot *vm, uint64_t base, enum vm_fact member, size_t size)
{
	vm->failed |= !vm_has(vm, member);
	return vm_number(vm, base + vm->facts[member], size);
}

void vm_text(struct hotspot *vm, uint64_t address, char text[VM_TEXT_BYTES])
{
	/* The next page need not be there. */
	size_t size = MINIMUM(SMALLEST_PAGE_BYTES - address % SMALLEST_PAGE_BYTES, VM_TEXT_BYTES);
	vm_bytes(vm, address, text, size);
	if (size < VM_TEXT_BYTES && !memchr(text, 0, size))
		vm_bytes(vm, address + size, text + size, VM_TEXT_BYTES - size);
	text[VM_TEXT_BYTES - 1] = '\0';
}

char *vm_symbol(struct hotspot *vm, uint64_t symbol)
{
	size_t length = vm_member(vm, symbol, VM_SYMBOL_LENGTH, 2);
	vm->failed |= !length || length > SYMBOL_BYTES_LIMIT;
	AUTO_FREE char *text = memory_zeroed(length + 1, 1);
	vm_bytes(vm, symbol + vm->facts[VM_SYMBOL_TEXT], text, length);
	for (size_t i = 0; i < length; i++)
		vm->failed |= (unsigned char)text[i] < ' ';
	return vm->failed ? NULL : TAKE(text);
}

char *vm_pool_symbol(struct hotspot *vm, uint64_t pool, uint64_t index)
{
	uint64_t length = vm_member(vm, pool, VM_POOL_LENGTH, 4);
	vm->failed |= index >= length;
	/* Older JVMs keep a flag in the lowest bit. */
	return vm_symbol(vm, vm_number(vm, pool + vm->facts[VM_POOL_SIZE] + 8 * index, 8) & ~1ULL);
}

/* The value of the exported variable gHotSpotVM<NOUN><SUFFIX>. */
static uint64_t exported(struct hotspot *vm, const char *noun, const char *suffix)
{
	AUTO_FREE char *name = string_format("gHotSpotVM%s%s", noun, suffix);
	return vm_number(vm, vm->target.symbol(vm->target.context, name), 8);
}

static void fact_learn(struct hotspot *vm, const char *name, uint64_t value)
{
	for (size_t fact = 0; fact < VM_FACT_COUNT; fact++)
		for (size_t i = 0; i < 2 && fact_names[fact][i]; i++)
			if (!strcmp(fact_names[fact][i], name))
				vm->facts[fact] = value;
}

static void members_learn(struct hotspot *vm)
{
	uint64_t entry = exported(vm, "Struct", "s");
	uint64_t stride = exported(vm, "Struct", "EntryArrayStride");
	uint64_t type_at = exported(vm, "Struct", "EntryTypeNameOffset");
	uint64_t member_at = exported(vm, "Struct", "EntryFieldNameOffset");
	uint64_t is_static_at = exported(vm, "Struct", "EntryIsStaticOffset");
	uint64_t offset_at = exported(vm, "Struct", "EntryOffsetOffset");
	uint64_t address_at = exported(vm, "Struct", "EntryAddressOffset");
	for (size_t i = 0; i < TABLE_ENTRY_LIMIT; i++, entry += stride) {
		uint64_t type_name = vm_number(vm, entry + type_at, 8);
		if (!type_name)
			break;
		char type[VM_TEXT_BYTES], member[VM_TEXT_BYTES];
		vm_text(vm, type_name, type);
		vm_text(vm, vm_number(vm, entry + member_at, 8), member);
		AUTO_FREE char *name = string_format("%s::%s", type, member);
		bool is_static = vm_number(vm, entry + is_static_at, 4);
		fact_learn(vm, name,
		           vm_number(vm, entry + (is_static ? address_at : offset_at), 8));
	}
}

/* A table of names and numbers of SIZE bytes. The suffixes lead to their offsets in an entry. */
static void numbers_learn(struct hotspot *vm, const char *noun, const char *name_suffix,
                          const char *value_suffix, size_t size)
{
	uint64_t entry = exported(vm, noun, "s"), stride = exported(vm, noun, "EntryArrayStride");
	uint64_t name_at = exported(vm, noun, name_suffix);
	uint64_t value_at = exported(vm, noun, value_suffix);
	for (size_t i = 0; i < TABLE_ENTRY_LIMIT; i++, entry += stride) {
		uint64_t address = vm_number(vm, entry + name_at, 8);
		if (!address)
			break;
		char name[VM_TEXT_BYTES];
		vm_text(vm, address, name);
		fact_learn(vm, name, vm_number(vm, entry + value_at, size));
	}
}

const char *vm_absent_fact(const struct hotspot *vm, enum vm_fact first, enum vm_fact end)
{
	for (enum vm_fact fact = first; fact < end; fact++)
		if (!vm_has(vm, fact))
			return fact_names[fact][0];
	return NULL;
}

struct error *hotspot_open(struct hotspot_target target, struct hotspot **result)
{
	CLEANUP(hotspot_close_at_exit) struct hotspot *vm = memory_zeroed(1, sizeof(*vm));
	vm->target = target;
	for (size_t fact = 0; fact < VM_FACT_COUNT; fact++)
		vm->facts[fact] = VM_ABSENT;
	vm_begin(vm);
	members_learn(vm);
	numbers_learn(vm, "Type", "EntryTypeNameOffset", "EntrySizeOffset", 8);
	numbers_learn(vm, "IntConstant", "EntryNameOffset", "EntryValueOffset", 4);
	numbers_learn(vm, "LongConstant", "EntryNameOffset", "EntryValueOffset", 8);
	if (vm->failed)
		return error_new("it has no readable HotSpot tables");
	const char *absent = vm_absent_fact(vm, 0, VM_CODE_FACTS_END);
	if (absent)
		return error_new("this version of HotSpot does not describe %s", absent);
	*result = TAKE(vm);
	return NULL;
}

void hotspot_close(struct hotspot *vm)
{
	if (!vm)
		return;
	vector_for_each(class, &vm->all_classes) {
		jvm_class_free(&(*class)->instance);
		jvm_class_free(&(*class)->statics);
		jvm_class_free(&(*class)->monitor);
		free(*class);
	}
	vector_free(&vm->all_classes);
	map_free(&vm->classes);
	jvm_class_free(&vm->card_table);
	free(vm);
}
