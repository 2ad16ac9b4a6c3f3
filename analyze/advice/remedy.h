/* What ends the false sharing of some findings, as data: for words, tables and patches alike. */
#pragma once

#include "analyze/advice/arrangement.h"
#include "analyze/advice/idioms.h"
#include "analyze/advice/struct_usage.h"

enum change_kind {
	CHANGE_STRUCT,      /* a new layout for one of the user's structs */
	CHANGE_ELEMENTS,    /* whole lines for each element, which is no such struct */
	CHANGE_PARTITION,   /* a block of an array for each thread, in place of elements in turn */
	CHANGE_GLOBALS,     /* each starts a line */
	CHANGE_ALLOCATIONS, /* whole lines for each heap block */
	CHANGE_LIBRARY,     /* the members are a library's */
	CHANGE_OFFSETS,     /* nothing more is known */
	CHANGE_KIND_COUNT
};

/* A field, and the line that it is in. */
struct located_field {
	const struct used_line *line;
	const struct field_usage *usage;
};

/* An array whose elements different threads use. */
struct shared_array {
	const struct type *type; /* NULL for untyped memory */
	char *pattern;           /* "pool.workers"; NULL if there is no array */
	uint64_t element_size;   /* 0 if unknown */
	/* It is a member of HOLDER, or else all of OBJECT, or lies DIMENSION arrays deep in that.
	 */
	const struct type *holder;
	uint32_t member;
	const struct layout_object *object;
	size_t dimension;
	uint32_t scanning_code; /* that reads the elements of several writers; 0 if none does */
};

struct change {
	enum change_kind kind;
	const struct type *type;             /* the struct, or the library's type; else NULL */
	VECTOR(struct located_field) fields; /* on both sides of the conflicts that it ends */
	struct shared_array array;
	/* The rest is for a struct. */
	bool separates_members, isolates_instances;
	bool pads; /* though its language can align: an allocator would not honour that */
	bool keeps_order;
	struct struct_usage usage;
	struct arrangement arrangement;
};

/* What the source does not allow for one struct. */
struct restriction {
	const struct type *type;
	enum {
		RESTRICT_ORDER,
		RESTRICT_ALIGNMENT
	} kind;
	char *reason;
};

typedef VECTOR(struct restriction) restriction_list;

struct remedy_options {
	bool keeps_order;
	restriction_list restrictions; /* not owned */
};

struct remedy {
	struct analysis *analysis;
	const struct idiom *idiom;
	struct remedy_options options;
	used_line_list lines;
	VECTOR(struct change) changes; /* an inner type's before an outer one's */
};

/* Fills REMEDY, which is to be freed also after a failure, for COUNT findings of one language. */
MUST_CHECK struct error *remedy_make(struct analysis *analysis,
                                     const struct finding *const *findings, size_t count,
                                     struct remedy_options options, struct remedy *remedy);
void remedy_free(struct remedy *remedy);

/* CHANGE may be NULL. */
static inline enum separation change_separation(const struct remedy *remedy,
                                                const struct change *change)
{
	return change && change->pads ? SEPARATE_BY_PADDING : remedy->idiom->separation;
}

static inline const struct layout *field_layout(struct located_field field)
{
	return &field.line->line->detail->layout;
}

static inline const struct layout_object *field_object(struct located_field field)
{
	return layout_object_at(field_layout(field), field.usage->offset);
}

/* Whether an allocator gave the memory, as far as its mapping tells. */
bool field_is_allocated(const struct remedy *remedy, struct located_field field);
