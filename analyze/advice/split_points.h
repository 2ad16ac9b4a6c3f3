/* The places where neighbouring parts belong to different parties. */
#pragma once

#include "analyze/advice/struct_context.h"

/* What lies on the two sides decides the remedy. */
enum split_point_kind {
	SPLIT_FIELDS,   /* two members of one struct */
	SPLIT_ELEMENTS, /* two elements of one array */
	SPLIT_GLOBALS,
	SPLIT_BLOCKS,  /* two heap blocks, or two instances of a type */
	SPLIT_LIBRARY, /* two members of a C++ library's class, which the user cannot change */
	SPLIT_BYTES,   /* nothing more is known */
	SPLIT_KIND_COUNT
};

struct split_point {
	enum split_point_kind kind;
	const struct field_usage *before, *after;
	const struct field_usage *last; /* of those from AFTER on that belong together */
	size_t fork;                    /* of the two paths, between fields and between elements */
};

typedef VECTOR(struct split_point) split_point_list;

/* Fills the empty SEAMS, without those that the remedy for another one also removes. */
void split_points_find(const struct struct_context *struct_context, bool kernel,
                       split_point_list *split_points);

/* The parties are threads, or CPUs in the kernel. */
static inline const id_set *use_parties(const struct field_use *use, bool kernel)
{
	return kernel ? &use->cpus : &use->threads;
}
