/* A line as the pieces that can move apart (fields, locks or bare bytes) and their users. */
#pragma once

#include "analyze/findings/scanner.h"
#include "c2cdb/layout.h"

/* The reading, or the writing, of a part. */
struct field_use {
	const struct access_group *busiest; /* NULL if there was none */
	id_set threads, cpus;
	uint8_t op;
	uint8_t size; /* of its widest access, which may span other parts */
	uint64_t samples, transfers;
	uint64_t accesses; /* also sightings and watchpoint hits */
	double cost;
};

/* What one function does to a part. */
struct function_use {
	uint32_t name_number;
	struct field_use reads, writes;
};

typedef VECTOR(struct function_use) function_use_list;

struct field_usage {
	uint32_t offset, size;              /* size 0 if unknown */
	const struct layout_member *member; /* that it is or lies in; NULL if unnamed */
	bool is_lock;
	enum range_role role; /* these two are set by field_usages_judge */
	uint16_t group;       /* as in struct byte_range */
	struct field_use reads, writes;
	VECTOR(const struct access_group *) groups;
};

typedef VECTOR(struct field_usage) field_usage_list;

/*
 * Fills the empty PARTS by rising offset; they point into GROUPS, which must be told apart by
 * operation, and LAYOUT. Accesses that took no part in the line's contention are left out.
 */
void field_usages_find(const access_group_list *groups, const struct layout *layout,
                       const struct line_summary *summary, field_usage_list *parts);

/* Sets the role and group of each of PARTS, from all the accesses to their LINE. */
MUST_CHECK struct error *field_usages_judge(struct scanner *scanner, const struct stored_line *line,
                                            field_usage_list *parts);

void field_usage_list_free(field_usage_list *parts);

/* Fills the empty USES with the part's reads and writes, told apart by function, costliest first.
 */
void field_usage_by_function(const struct field_usage *part, const struct recording *recording,
                             function_use_list *uses);
void function_use_list_free(function_use_list *uses);

/* The variable, block or instance that holds the byte at OFFSET, or NULL. */
const struct layout_object *layout_object_at(const struct layout *layout, int64_t offset);

/* A variable's name, or else the type, or else "heap block". */
const char *layout_object_label(const struct layout_object *object);

/* What the parts belong to, as "stats (struct stats, global)"; NULL if none is named. Allocated. */
char *field_usages_title(const field_usage_list *parts, const struct layout *layout);
