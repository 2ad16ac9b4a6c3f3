/* Private to the files that write advice. */
#pragma once

#include "analyze/advice/split_points.h"

struct adviser {
	const struct recording *recording;
	const struct finding *finding;
	const struct layout *layout; /* and the parts: the vicinity's */
	const field_usage_list *parts;
	uint32_t line_size;
	bool kernel;
	bool may_be_heap; /* by its mapping */
	enum language language;
	const char *align;                   /* "alignas(64)", in the workload's language */
	const struct layout_object *aligned; /* whose type the advice so far aligns; or NULL */
	char *advice;
};

enum {
	NAME_LIMIT = 4
};

#define say(adviser, ...) string_append(&(adviser)->advice, __VA_ARGS__)

static inline uint64_t whole_lines(const struct adviser *adviser, uint64_t size)
{
	return (size + adviser->line_size - 1) & -(uint64_t)adviser->line_size;
}

static inline const struct layout_object *part_object(const struct adviser *adviser,
                                                      const struct field_usage *part)
{
	return layout_object_at(adviser->layout, part->offset);
}

static inline bool object_is_allocated(const struct adviser *adviser,
                                       const struct layout_object *object)
{
	return object->kind == OBJECT_HEAP ||
	       (object->kind == OBJECT_TYPED && adviser->may_be_heap);
}

/* The side of the seam whose innermost array has its subscript at that place in the path; or NULL.
 */
const struct layout_member *split_point_element(const struct split_point *split_point,
                                                size_t subscript);

/* Each says what to do about SEAMS, which are of its kind and of one struct or array. */
void fields_advise(struct adviser *adviser, const split_point_list *split_points);
void elements_advise(struct adviser *adviser, const split_point_list *split_points);
void globals_advise(struct adviser *adviser, const split_point_list *split_points);
void blocks_advise(struct adviser *adviser, const split_point_list *split_points);
void library_advise(struct adviser *adviser, const split_point_list *split_points);
void bytes_advise(struct adviser *adviser, const split_point_list *split_points);
