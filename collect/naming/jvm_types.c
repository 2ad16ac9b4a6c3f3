#include "collect/naming/jvm_types.h"

#include "c2cdb/text.h"
#include "collect/naming/leaves.h"

enum {
	OBJECT_ALIGNMENT = 8
};

static const char *name_without_package(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot ? dot + 1 : name;
}

static bool class_is_library(const struct jvm_class *class)
{
	if (class->kind == JVM_ARRAY)
		return false;
	return class->kind == JVM_MONITOR || text_starts_with(class->name, "java.") ||
	       text_starts_with(class->name, "jdk.") || text_starts_with(class->name, "sun.");
}

/* Takes NAME. */
static const struct type *scalar_add(struct jvm_types *types, char *name, uint32_t size)
{
	struct type *type = types_add_scalar(&types->types, TYPE_SCALAR, name, size);
	type->language = LANGUAGE_JAVA;
	return type;
}

static char *head_name(const struct jvm_class *class)
{
	switch (class->kind) {
	case JVM_STATICS:
		return string_format("static fields of %s", class->name);
	case JVM_MONITOR:
		return string_format("monitor of %s", name_without_package(class->name));
	case JVM_ARRAY:
		return string_format("header of %s", class->name);
	default:
		return string_copy(class->name);
	}
}

/* All of an object, but for an array's elements. */
static const struct type *head_type(struct jvm_types *types, const struct jvm_class *class)
{
	struct type *type = map_get_pointer(&types->heads, (uintptr_t) class);
	if (type)
		return type;
	type = types_add(&types->types, TYPE_STRUCT, head_name(class));
	type->language = LANGUAGE_JAVA;
	type->size = class->size;
	type->alignment = OBJECT_ALIGNMENT;
	type->is_library = class_is_library(class);
	type->is_whole = type->is_lock = class->kind == JVM_LOCK || class->kind == JVM_MONITOR;
	type->is_partial = class->kind == JVM_STATICS;
	vector_for_each(field, &class->fields)
		type_add_member(type, (struct type_member){
					      .name = string_copy(field->name),
					      .type = scalar_add(types, string_copy(field->type),
		                                                 field->size),
					      .offset = field->offset,
					      .is_implicit = field->name[0] == '<',
				      });
	type_finish(type);
	return map_entry(&types->heads, (uintptr_t) class)->pointer = type;
}

static const struct type *element_type(struct jvm_types *types, const struct jvm_class *class)
{
	const struct type *type = map_get_pointer(&types->elements, (uintptr_t) class);
	if (type)
		return type;
	const char *last = strrchr(class->name, '[');
	char *name = last ? string_format("%.*s", (int)(last - class->name), class->name)
	                  : string_copy("byte");
	type = scalar_add(types, name, class->element_size);
	return map_entry(&types->elements, (uintptr_t) class)->pointer = (void *)type;
}

static void span_add(struct layout *layout, const struct line_question *line,
                     const struct typed_span *span)
{
	if (!span->size || span->offset >= line->size || span->offset + (int64_t)span->size <= 0)
		return;
	vector_push(&layout->objects,
	            {.kind = OBJECT_TYPED,
	             .type = span->is_array ? type_array_name(span->type->name, span->count)
	                                    : string_copy(span->type->name),
	             .offset = span->offset,
	             .size = span->size,
	             .alignment = OBJECT_ALIGNMENT});
	layout_add_leaves(layout, line, span);
}

void layout_add_jvm_object(struct layout *layout, const struct line_question *line,
                           struct jvm_types *types, const struct jvm_class *class, int64_t offset,
                           uint64_t size)
{
	const struct type *head = head_type(types, class);
	const char *label = name_without_package(class->name);
	span_add(layout, line,
	         &(struct typed_span){.type = head,
	                              .label = class->kind == JVM_MONITOR ? head->name : label,
	                              .offset = offset,
	                              .size = class->size});
	if (!class->element_size)
		return;
	const struct type *element = element_type(types, class);
	span_add(layout, line,
	         &(struct typed_span){.type = element,
	                              .label = class->kind == JVM_ARRAY
	                                               ? name_without_package(element->name)
	                                               : label,
	                              .offset = offset + class->size,
	                              .size = size - class->size,
	                              .is_array = true,
	                              .count = (size - class->size) / class->element_size});
}

void jvm_types_free(struct jvm_types *types)
{
	types_free(&types->types);
	map_free(&types->heads);
	map_free(&types->elements);
}
