/* The layout of something in a JVM's memory, as plain data that outlives the JVM. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/vector.h"

enum jvm_class_kind {
	JVM_INSTANCE,
	JVM_ARRAY,
	JVM_STATICS,    /* a class's static fields, which lie in its java.lang.Class object */
	JVM_LOCK,       /* an instance that is the state of a lock of java.util.concurrent */
	JVM_MONITOR,    /* what the JVM makes for an object whose "synchronized" is contended */
	JVM_CARD_TABLE, /* a byte for each part of the heap, set when a reference is stored there */
	JVM_CLASS_KIND_COUNT
};

/* The JVM's own words in an object are listed as fields with these names. */
#define JVM_HEADER "<header>"
#define JVM_CLASS_POINTER "<class>"

struct jvm_field {
	char *holder; /* the class that declares it */
	char *name, *type;
	uint32_t offset, size;
};

/* Names are as Java spells them: "java.util.HashMap$Node", "long[]". */
struct jvm_class {
	enum jvm_class_kind kind;
	char *name;
	uint32_t size;         /* of an array, up to its first element */
	uint32_t element_size; /* 0 unless it is an array or the card table */
	VECTOR(struct jvm_field) fields;
};

static inline void jvm_class_free(struct jvm_class *class)
{
	vector_for_each(field, &class->fields) {
		free(field->holder);
		free(field->name);
		free(field->type);
	}
	vector_free(&class->fields);
	free(TAKE(class->name));
}
