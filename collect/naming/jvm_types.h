/* A JVM's classes as types, and its objects as parts of a line's layout. */
#pragma once

#include "collect/hotspot/class.h"
#include "collect/naming/data_names.h"

/* All zeroes is an empty one. */
struct jvm_types {
	struct types types;
	struct map heads, elements; /* by the address of the class */
};

/* Adds the object of CLASS and SIZE that starts at OFFSET from the line's first byte. */
void layout_add_jvm_object(struct layout *layout, const struct line_question *line,
                           struct jvm_types *types, const struct jvm_class *class, int64_t offset,
                           uint64_t size);
void jvm_types_free(struct jvm_types *types);
