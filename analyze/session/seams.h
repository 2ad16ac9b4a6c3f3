/* The places where neighbouring parts belong to different parties. */
#pragma once

#include "analyze/session/vicinity.h"

/* What lies on the two sides decides the remedy. */
enum seam_kind {
	SEAM_FIELDS,   /* two members of one struct */
	SEAM_ELEMENTS, /* two elements of one array */
	SEAM_GLOBALS,
	SEAM_BLOCKS,  /* two heap blocks, or two instances of a type */
	SEAM_LIBRARY, /* two members of a C++ library's class, which the user cannot change */
	SEAM_BYTES,   /* nothing more is known */
	SEAM_KIND_COUNT
};

struct seam {
	enum seam_kind kind;
	const struct part *before, *after;
	const struct part *last; /* of those from AFTER on that belong together */
	size_t fork;             /* of the two paths, between fields and between elements */
};

typedef VECTOR(struct seam) seam_list;

/* Fills the empty SEAMS, without those that the remedy for another one also removes. */
void seams_find(const struct vicinity *vicinity, bool kernel, seam_list *seams);

/* The parties are threads, or CPUs in the kernel. */
static inline const id_set *use_parties(const struct part_use *use, bool kernel)
{
	return kernel ? &use->cpus : &use->threads;
}
