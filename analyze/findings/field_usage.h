/* A line as the pieces that can move apart (fields, locks or bare bytes) and their users. */
#pragma once

#include "analyze/findings/access_groups.h"
#include "c2cdb/layout.h"

/* The reading, or the writing, of a part. */
struct field_use {
	const struct access_group *busiest; /* NULL if there was none */
	id_set threads, cpus;
	uint8_t op;
	uint64_t samples, transfers;
	uint64_t accesses; /* also sightings and watchpoint hits */
	double cost;
};

struct field_usage {
	uint32_t offset, size;              /* size 0 if unknown */
	const struct layout_member *member; /* that it is or lies in; NULL if unnamed */
	bool is_lock;
	struct field_use reads, writes;
};

typedef VECTOR(struct field_usage) field_usage_list;

/*
 * Fills the empty PARTS by rising offset; they point into TOUCHES, which must be told apart by
 * operation, and LAYOUT. Accesses that took no part in the line's contention are left out.
 */
void field_usages_find(const access_group_list *groups, const struct layout *layout,
                       const struct line_summary *summary, field_usage_list *parts);
void field_usage_list_free(field_usage_list *parts);

/* The variable, block or instance that holds the byte at OFFSET, or NULL. */
const struct layout_object *layout_object_at(const struct layout *layout, int64_t offset);

/* A variable's name, or else the type, or else "heap block". */
const char *layout_object_label(const struct layout_object *object);

/* What the parts belong to, as "stats (struct stats, global)"; NULL if none is named. Allocated. */
char *field_usages_title(const field_usage_list *parts, const struct layout *layout);
