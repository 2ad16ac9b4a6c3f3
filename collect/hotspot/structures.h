/* What the JVM's tables say of its structures, and reads that rely on it. */
#pragma once

#include "c2cdb/map.h"
#include "collect/hotspot/hotspot.h"

/* A member's offset, a static member's address, a type's size or a constant. */
enum vm_fact {
	VM_CODE_HEAPS,
	VM_LIST_LENGTH,
	VM_LIST_ITEMS,
	VM_CODE_HEAP_MEMORY,
	VM_CODE_HEAP_SEGMENTS,
	VM_CODE_HEAP_SEGMENT_SHIFT,
	VM_SPACE_LOW,
	VM_SPACE_HIGH,
	VM_BLOCK_SIZE,
	VM_BLOCK_USED,
	VM_BLOB_NAME,
	VM_BLOB_END_OFFSET,
	VM_BLOB_METHOD,
	VM_BLOB_COMPILATION,
	VM_METHOD_CONSTANT_PART,
	VM_METHOD_POOL,
	VM_METHOD_NAME_INDEX,
	VM_POOL_SIZE,
	VM_POOL_LENGTH,
	VM_POOL_HOLDER,
	VM_SYMBOL_LENGTH,
	VM_SYMBOL_TEXT,
	VM_CLASS_NAME,
	VM_CODE_FACTS_END, /* the code cannot be read without those above */

	VM_CLASS_LAYOUT = VM_CODE_FACTS_END,
	VM_CLASS_SUPER,
	VM_CLASS_MIRROR,
	VM_CLASS_POOL,
	VM_MIRROR_CLASS_OFFSET,
	VM_MIRROR_WORDS_OFFSET,
	VM_ARRAY_DATA,
	VM_HEAP,
	VM_HEAP_RESERVED,
	VM_HEAP_COLLECTING,
	VM_HEAP_COLLECTIONS,
	VM_REGION_START,
	VM_REGION_WORDS,
	VM_REFERENCE_BASE,
	VM_REFERENCE_SHIFT,
	VM_CLASS_BASE,
	VM_CLASS_SHIFT,
	VM_FLAGS,
	VM_FLAG_COUNT,
	VM_FLAG_SIZE,
	VM_FLAG_NAME,
	VM_FLAG_ADDRESS,
	VM_HEAP_FACTS_END, /* nor the objects without those above */

	VM_BLOB_START = VM_HEAP_FACTS_END, /* up to JDK 22 */
	VM_BLOB_START_OFFSET,
	VM_CLASS_FIELDS, /* up to JDK 20 */
	VM_CLASS_FIELD_COUNT,
	VM_FIELD_SLOTS,
	VM_FIELD_TAG_BITS,
	VM_CLASS_FIELD_STREAM,
	VM_FIELD_HAS_VALUE_BIT,
	VM_FIELD_HAS_GENERIC_BIT,
	VM_FIELD_HAS_GROUP_BIT,
	VM_HEADER_CLASS_SHIFT,
	VM_BARRIERS,
	VM_BARRIERS_CARD_TABLE,
	VM_CARDS,
	VM_CARD_COUNT,
	VM_MONITOR_SIZE,
	VM_MONITOR_OBJECT,
	VM_FACT_COUNT
};

#define VM_ABSENT UINT64_MAX

/* How this JVM was told to lay out its objects. */
struct vm_heap {
	uint64_t address; /* of its CollectedHeap */
	uint64_t start, size;
	bool narrow_references, narrow_classes, compact_headers;
	uint64_t reference_base, class_base;
	uint8_t reference_shift, class_shift;
	uint32_t mirror_class_offset, mirror_words_offset;
	uint64_t cards, card_count;
};

/* One of the JVM's classes, as far as it has been read. */
struct vm_class {
	uint64_t address, name; /* by the name's symbol, a class at a reused address is told */
	bool is_mirror;         /* java.lang.Class */
	struct jvm_class instance;
	struct jvm_class statics, monitor; /* their names are NULL until they are needed */
};

struct hotspot {
	struct hotspot_target target;
	uint64_t facts[VM_FACT_COUNT];
	bool failed;         /* a read since this was cleared; it gave zeroes */
	uint32_t reads_left; /* of the request in hand */
	struct vm_heap heap;
	struct map classes; /* by address */
	VECTOR(struct vm_class *) all_classes;
	struct jvm_class card_table;
};

/* The first fact in that range that the JVM does not give, by its name there; NULL if none. */
const char *vm_absent_fact(const struct hotspot *vm, enum vm_fact first, enum vm_fact end);

static inline bool vm_has(const struct hotspot *vm, enum vm_fact fact)
{
	return vm->facts[fact] != VM_ABSENT;
}

/* Starts a request, whose reads are limited so that no nonsense can keep us for long. */
void vm_begin(struct hotspot *vm);

/* Each of these sets vm->failed, or reads nothing if it is set. SIZE is at most 8 for a number. */
bool vm_bytes(struct hotspot *vm, uint64_t address, void *bytes, size_t size);
uint64_t vm_number(struct hotspot *vm, uint64_t address, size_t size);

/* BASE is 0 for a static member. */
uint64_t vm_member(struct hotspot *vm, uint64_t base, enum vm_fact member, size_t size);

enum {
	VM_TEXT_BYTES = 96 /* longer than any name that is looked for */
};

/* A C string, cut to fit. */
void vm_text(struct hotspot *vm, uint64_t address, char text[VM_TEXT_BYTES]);

/* The text of a Symbol, or of the one at INDEX in a constant pool; NULL on failure. */
char *vm_symbol(struct hotspot *vm, uint64_t symbol);
char *vm_pool_symbol(struct hotspot *vm, uint64_t pool, uint64_t index);
