/* The JVM's classes: their names, sizes and fields. Failures set vm->failed. */
#pragma once

#include "collect/hotspot/structures.h"

/* As Java spells it; NULL on failure. */
char *vm_class_name(struct hotspot *vm, uint64_t address);

/* NULL unless a class is at ADDRESS, which may be any number. */
struct vm_class *vm_class_at(struct hotspot *vm, uint64_t address);

/* The layout of the class's java.lang.Class object, which has SIZE bytes; NULL on failure. */
const struct jvm_class *vm_class_statics(struct hotspot *vm, struct vm_class *class, uint32_t size);

/* Where an array has its length; the bytes before are every object's header. */
static inline uint32_t vm_header_size(const struct hotspot *vm)
{
	return vm->heap.compact_headers ? 8 : vm->heap.narrow_classes ? 12 : 16;
}
