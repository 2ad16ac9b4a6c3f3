#include "collect/hotspot/classes.h"

#include "c2cdb/text.h"

enum {
	/* These bound the work that nonsense can cause. Real classes stay far below them. */
	CLASS_LIMIT = 16384,
	SUPERCLASS_LIMIT = 64,
	FIELD_LIMIT = 2048,
	FIELD_TABLE_BYTES_LIMIT = 32 * FIELD_LIMIT,

	ACCESS_STATIC = 8, /* as in a class file */
};

static const struct primitive {
	const char *name;
	char letter;
	uint8_t size;
} primitives[] = {{"boolean", 'Z', 1}, {"byte", 'B', 1},  {"char", 'C', 2}, {"short", 'S', 2},
                  {"int", 'I', 4},     {"float", 'F', 4}, {"long", 'J', 8}, {"double", 'D', 8}};

static const struct primitive *primitive_of(const char *descriptor)
{
	for (size_t i = 0; i < ARRAY_COUNT(primitives); i++)
		if (descriptor[0] == primitives[i].letter && !descriptor[1])
			return &primitives[i];
	return NULL;
}

/* A hidden class, such as a lambda's, ends in an address that differs from run to run. */
static char *name_spell(const char *name, size_t length)
{
	char *spelled = memory_checked(strndup(name, length));
	char *address = strstr(spelled, "+0x") ?: strstr(spelled, "/0x");
	if (address)
		*address = '\0';
	for (char *slash = spelled; (slash = strchr(slash, '/'));)
		*slash = '.';
	return spelled;
}

/* "[J" is "long[]", and "Ljava/lang/String;" is "java.lang.String". */
static char *descriptor_spell(const char *descriptor)
{
	size_t dimensions = strspn(descriptor, "[");
	const char *element = descriptor + dimensions;
	const struct primitive *primitive = primitive_of(element);
	element += *element == 'L';
	char *spelled = primitive ? string_copy(primitive->name)
	                          : name_spell(element, strcspn(element, ";"));
	while (dimensions--)
		string_append(&spelled, "[]");
	return spelled;
}

char *vm_class_name(struct hotspot *vm, uint64_t address)
{
	AUTO_FREE char *name = vm_symbol(vm, vm_member(vm, address, VM_CLASS_NAME, 8));
	if (!name)
		return NULL;
	return name[0] == '[' ? descriptor_spell(name) : name_spell(name, strlen(name));
}

/* A field as the JVM lists it. The name and the descriptor are indexes into the constant pool. */
struct listed_field {
	uint32_t name, descriptor, offset, access;
};

typedef VECTOR(struct listed_field) listed_fields;

/* The contents of the JVM's Array of items of ITEM_SIZE bytes that MEMBER of CLASS points to. */
static void *table_read(struct hotspot *vm, uint64_t class, enum vm_fact member, size_t item_size,
                        size_t *size)
{
	uint64_t array = vm_member(vm, class, member, 8);
	*size = vm_number(vm, array, 4) * item_size;
	vm->failed |= *size > FIELD_TABLE_BYTES_LIMIT;
	*size = vm->failed ? 0 : *size;
	void *bytes = memory_zeroed(*size, 1);
	vm_bytes(vm, array + vm->facts[VM_ARRAY_DATA], bytes, *size);
	return bytes;
}

/* Up to JDK 20: six 16-bit numbers a field, with a tag in the lowest bits of its offset. */
static void fields_list_by_slots(struct hotspot *vm, uint64_t class, listed_fields *fields)
{
	struct slots {
		uint16_t access, name, descriptor, value, offset_low, offset_high;
	};
	size_t size = 0, count = vm_member(vm, class, VM_CLASS_FIELD_COUNT, 2);
	AUTO_FREE struct slots *table = table_read(vm, class, VM_CLASS_FIELDS, 2, &size);
	vm->failed |= count > size / sizeof(*table) || vm->facts[VM_FIELD_TAG_BITS] >= 32 ||
	              vm->facts[VM_FIELD_SLOTS] != sizeof(*table) / 2;
	for (size_t i = 0; i < count && !vm->failed; i++) {
		uint32_t tagged = (uint32_t)table[i].offset_high << 16 | table[i].offset_low;
		vector_push(fields, {table[i].name, table[i].descriptor,
		                     tagged >> vm->facts[VM_FIELD_TAG_BITS], table[i].access});
	}
}

struct stream {
	const uint8_t *next, *end;
	bool overrun;
};

/* HotSpot's UNSIGNED5: no byte is 0, one of up to 191 is the last, and each weighs 64 times more.
 */
static uint32_t stream_number(struct stream *stream)
{
	uint32_t sum = 0;
	for (unsigned i = 0; i < 5; i++) {
		stream->overrun = stream->overrun || stream->next == stream->end || !*stream->next;
		if (stream->overrun)
			return 0;
		uint32_t byte = *stream->next++;
		sum += (byte - 1) << 6 * i;
		if (byte <= 191)
			break;
	}
	return sum;
}

/* From JDK 21: two counts, then five numbers a field and one more for each of three flags. */
static void fields_list_by_stream(struct hotspot *vm, uint64_t class, listed_fields *fields)
{
	size_t size = 0;
	AUTO_FREE uint8_t *table = table_read(vm, class, VM_CLASS_FIELD_STREAM, 1, &size);
	struct stream stream = {table, table + size, false};
	uint32_t count = stream_number(&stream);
	stream_number(&stream); /* the fields that the JVM adds for itself come last */
	for (uint32_t i = 0; i < count && !stream.overrun; i++) {
		struct listed_field *field = vector_add(fields);
		field->name = stream_number(&stream);
		field->descriptor = stream_number(&stream);
		field->offset = stream_number(&stream);
		field->access = stream_number(&stream);
		uint32_t flags = stream_number(&stream);
		for (size_t bit = VM_FIELD_HAS_VALUE_BIT; bit <= VM_FIELD_HAS_GROUP_BIT; bit++) {
			stream.overrun |= vm->facts[bit] >= 32;
			if (!stream.overrun && flags >> vm->facts[bit] & 1)
				stream_number(&stream);
		}
	}
	vm->failed |= stream.overrun;
}

/* Adds the static or the other fields that the class at ADDRESS declares. */
static void fields_add(struct hotspot *vm, uint64_t address, const char *holder, bool statics,
                       struct jvm_class *class)
{
	AUTO_VECTOR listed_fields listed = {0};
	if (vm_has(vm, VM_CLASS_FIELD_STREAM))
		fields_list_by_stream(vm, address, &listed);
	else
		fields_list_by_slots(vm, address, &listed);
	uint64_t pool = vm_member(vm, address, VM_CLASS_POOL, 8);
	vector_for_each(field, &listed) {
		if (!(field->access & ACCESS_STATIC) == statics)
			continue;
		AUTO_FREE char *name = vm_pool_symbol(vm, pool, field->name);
		AUTO_FREE char *descriptor = vm_pool_symbol(vm, pool, field->descriptor);
		vm->failed |= class->fields.count >= FIELD_LIMIT;
		if (!name || !descriptor || vm->failed)
			return;
		const struct primitive *primitive = primitive_of(descriptor);
		uint32_t size = primitive ? primitive->size : vm->heap.narrow_references ? 4 : 8;
		vm->failed |= field->offset % size || (uint64_t)field->offset + size > class->size;
		vector_push(&class->fields, {string_copy(holder), TAKE(name),
		                             descriptor_spell(descriptor), field->offset, size});
	}
}

static void field_add(struct jvm_class *class, const char *name, const char *type, uint32_t offset,
                      uint32_t size)
{
	vector_push(&class->fields,
	            {string_copy(class->name), string_copy(name), string_copy(type), offset, size});
}

static void header_add(const struct hotspot *vm, struct jvm_class *class)
{
	field_add(class, JVM_HEADER, "object header", 0, 8);
	if (vm_header_size(vm) > 8)
		field_add(class, JVM_CLASS_POINTER, "class pointer", 8, vm_header_size(vm) - 8);
}

static int field_compare(const void *left, const void *right)
{
	return COMPARE(((const struct jvm_field *)left)->offset,
	               ((const struct jvm_field *)right)->offset);
}

static void fields_order(struct hotspot *vm, struct jvm_class *class)
{
	vector_sort(&class->fields, field_compare);
	uint64_t end = 0;
	vector_for_each(field, &class->fields) {
		vm->failed |= field->offset < end;
		end = (uint64_t)field->offset + field->size;
	}
	vm->failed |= end > class->size;
}

static bool class_is_lock(const char *name)
{
	return text_starts_with(name, "java.util.concurrent.locks.AbstractOwnableSynchronizer") ||
	       !strcmp(name, "java.util.concurrent.locks.StampedLock");
}

static void instance_describe(struct hotspot *vm, uint64_t address, struct jvm_class *class)
{
	for (size_t depth = 0; address && !vm->failed; depth++) {
		AUTO_FREE char *holder = vm_class_name(vm, address);
		vm->failed |= depth == SUPERCLASS_LIMIT;
		if (!holder)
			return;
		if (class_is_lock(holder))
			class->kind = JVM_LOCK;
		fields_add(vm, address, holder, false, class);
		address = vm_member(vm, address, VM_CLASS_SUPER, 8);
	}
}

/* The layout word is an instance's size, or negative with an array's header and element sizes. */
static void class_describe(struct hotspot *vm, uint64_t address, struct jvm_class *class)
{
	uint32_t layout = (uint32_t)vm_member(vm, address, VM_CLASS_LAYOUT, 4);
	class->name = vm_class_name(vm, address);
	header_add(vm, class);
	if (layout >> 31) {
		class->kind = JVM_ARRAY;
		class->size = layout >> 16 & 0xff;
		class->element_size = 1U << (layout & 3);
		vm->failed |= (layout & 0xff) > 3;
		field_add(class, "length", "int", vm_header_size(vm), 4);
	} else {
		class->size = layout & ~7U;
		instance_describe(vm, address, class);
	}
	fields_order(vm, class);
}

/* A class and its java.lang.Class object point to each other, which other bytes will not. */
static bool class_is_genuine(struct hotspot *vm, uint64_t address)
{
	uint64_t mirror = vm_number(vm, vm_member(vm, address, VM_CLASS_MIRROR, 8), 8);
	return vm_number(vm, mirror + vm->heap.mirror_class_offset, 8) == address && !vm->failed;
}

struct vm_class *vm_class_at(struct hotspot *vm, uint64_t address)
{
	uint64_t name = vm_member(vm, address, VM_CLASS_NAME, 8);
	struct vm_class *class = map_get_pointer(&vm->classes, address);
	if (!class_is_genuine(vm, address))
		return NULL;
	if (class && class->name == name)
		return class;
	CLEANUP(jvm_class_free) struct jvm_class instance = {0};
	class_describe(vm, address, &instance);
	if (vm->failed || vm->all_classes.count >= CLASS_LIMIT)
		return NULL;
	class = memory_zeroed(1, sizeof(*class));
	*class = (struct vm_class){address, name, !strcmp(instance.name, "java.lang.Class"),
	                           .instance = instance};
	instance = (struct jvm_class){0};
	vector_push(&vm->all_classes, class);
	return map_entry(&vm->classes, address)->pointer = class;
}

const struct jvm_class *vm_class_statics(struct hotspot *vm, struct vm_class *class, uint32_t size)
{
	struct jvm_class *statics = &class->statics;
	if (statics->name)
		return statics->size == size ? statics : NULL;
	*statics = (struct jvm_class){JVM_STATICS, string_copy(class->instance.name), .size = size};
	header_add(vm, statics);
	if (class->instance.kind != JVM_ARRAY)
		fields_add(vm, class->address, statics->name, true, statics);
	fields_order(vm, statics);
	if (vm->failed)
		jvm_class_free(statics);
	return vm->failed ? NULL : statics;
}
