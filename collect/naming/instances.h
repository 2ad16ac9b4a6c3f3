/* Places in a cacheline the types that its instructions give it, and weighs their agreement. */
#pragma once

#include "collect/naming/access_types.h"

enum {
	/* Memory is reused, and cleared. A type with this many times the other accesses stands. */
	DOMINANCE = 20
};

/* One value of a type, or several elements of an array whose start is unknown. */
struct instance {
	const struct target *target; /* of an access to it */
	int64_t offset;              /* from the line's first byte */
	uint64_t size;
	uint64_t count;       /* of the accesses that showed it */
	uint64_t rival_count; /* of the busiest access that gave its bytes another type */
	bool is_array;
};

typedef VECTOR(struct instance) instance_list;

/* Fills the empty INSTANCES by rising offset, without overlaps. */
void instances_find(struct access_types *cache, const struct line_question *line,
                    instance_list *instances);

/* Puts OUTER, seen in an earlier line, in place of the instances that it explains, if that is all
 * it overlaps. */
void instances_continue(instance_list *instances, struct instance outer);

static inline int64_t instance_end(const struct instance *instance)
{
	return instance->offset + (int64_t)instance->size;
}

/* Joins the instances, in order, that are elements of one array. */
void instances_join(instance_list *instances);
