/* A line as the pieces that can move apart (fields, locks or bare bytes) and their users. */
#pragma once

#include "analyze/session/touches.h"
#include "c2cdb/layout.h"

/* The reading, or the writing, of a part. */
struct part_use {
	const struct touch *busiest; /* NULL if there was none */
	id_set threads, cpus;
	uint8_t op;
	uint64_t samples, transfers;
	uint64_t accesses; /* also sightings and watchpoint hits */
	double cost;
};

struct part {
	uint32_t offset, size;              /* size 0 if unknown */
	const struct layout_member *member; /* that it is or lies in; NULL if unnamed */
	bool is_lock;
	struct part_use reads, writes;
};

typedef VECTOR(struct part) part_list;

/*
 * Fills the empty PARTS by rising offset; they point into TOUCHES, which must be told apart by
 * operation, and LAYOUT. Accesses that took no part in the line's contention are left out.
 */
void parts_find(const touch_list *touches, const struct layout *layout,
                const struct line_summary *summary, part_list *parts);
void part_list_free(part_list *parts);

/* The variable, block or instance that holds the byte at OFFSET, or NULL. */
const struct layout_object *layout_object_at(const struct layout *layout, int64_t offset);

/* A variable's name, or else the type, or else "heap block". */
const char *layout_object_label(const struct layout_object *object);

/* What the parts belong to, as "stats (struct stats, global)"; NULL if none is named. Allocated. */
char *parts_title(const part_list *parts, const struct layout *layout);
