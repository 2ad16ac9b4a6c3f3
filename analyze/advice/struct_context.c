#include "analyze/advice/struct_context.h"

#include "analyze/findings/paths.h"

enum {
	LINES_EACH_SIDE = 4,
	/* A nearby part counts from this many accesses, and this share of the line's own, on. */
	BUSY_ACCESSES = 5,
	BUSY_DIVISOR = 50,
};

void struct_context_free(struct struct_context *struct_context)
{
	layout_free(&struct_context->layout);
	vector_free(&struct_context->parts);
	field_usage_list_free(&struct_context->nearby_parts);
	access_group_list_free(&struct_context->groups);
}

static bool part_is_in_struct(const struct field_usage *part)
{
	const char *path = part->member ? part->member->path : NULL;
	return path && path[path_root_length(path)] == '.';
}

/* The recorded lines, in LINE's page and not far from it, that overlap the structs of its parts. */
static struct error *lines_find(struct analysis *analysis, const struct finding *finding,
                                struct stored_line *lines)
{
	const struct line *line = finding->lines.items[0];
	int64_t size = analysis->line_size, reach = LINES_EACH_SIDE * size, from = 0, to = size;
	vector_for_each(part, &finding->parts) {
		const struct layout_object *object =
			layout_object_at(&line->detail->layout, part->offset);
		if (!object || !part_is_in_struct(part))
			continue;
		int64_t end = (int64_t)((uint64_t)object->offset + object->size);
		from = MINIMUM(from, MAXIMUM(object->offset, -reach) & -size);
		to = MAXIMUM(to, MINIMUM(end, size + reach));
	}
	int64_t start = (int64_t)(line->stored.address % PAGE_BYTES);
	*lines = line->stored;
	lines->address -= (uint64_t)start;
	return stored_lines_between(analysis->db, line->stored.id, start + from, start + to, lines);
}

static struct error *nearby_parts_find(struct analysis *analysis, const struct stored_line *own,
                                       const struct stored_line *lines,
                                       struct struct_context *struct_context)
{
	struct access_grouper collector = {&analysis->recording, PAGE_BYTES, COALESCE_OP,
	                                   .groups = &struct_context->groups};
	struct stored_reader *reader = analysis->scanner->reader;
	struct error *error = stored_accesses_visit(reader, lines->id, own->id - 1, 0,
	                                            access_grouper_add, &collector);
	if (!error)
		error = stored_accesses_visit(reader, own->last_id + 1, lines->last_id, 0,
		                              access_grouper_add, &collector);
	access_grouper_finish(&collector);
	field_usages_find(&struct_context->groups, &struct_context->layout,
	                  &(struct line_summary){0}, &struct_context->nearby_parts);
	return error;
}

static void struct_context_add_nearby(struct struct_context *struct_context,
                                      struct field_usage part, size_t own_count)
{
	uint64_t own_accesses = 0;
	bool same_object = false;
	for (const struct field_usage *own = struct_context->parts.items;
	     own < struct_context->parts.items + own_count; own++) {
		own_accesses += own->reads.accesses + own->writes.accesses;
		same_object |=
			own->member && part.member && own->member->object == part.member->object;
	}
	uint64_t busy = MAXIMUM(BUSY_ACCESSES, own_accesses / BUSY_DIVISOR);
	if (same_object && part.reads.accesses + part.writes.accesses >= busy)
		vector_push(&struct_context->parts, part);
}

static int part_compare(const void *left, const void *right)
{
	return COMPARE(((const struct field_usage *)left)->offset,
	               ((const struct field_usage *)right)->offset);
}

struct error *struct_context_load(struct analysis *analysis, const struct finding *finding,
                                  struct struct_context *struct_context)
{
	const struct stored_line *own = &finding->lines.items[0]->stored;
	struct stored_line lines;
	TRY(lines_find(analysis, finding, &lines));
	TRY(stored_layout_load(analysis->scanner->reader, &lines, &struct_context->layout));
	vector_for_each(part, &finding->parts) {
		struct field_usage *moved = vector_add(&struct_context->parts);
		*moved = *part;
		moved->offset += (uint32_t)(own->address % PAGE_BYTES);
		moved->member = layout_member_at(&struct_context->layout, moved->offset);
	}
	if (finding->summary.verdict == VERDICT_TRUE)
		return NULL;
	TRY(nearby_parts_find(analysis, own, &lines, struct_context));
	vector_for_each(part, &struct_context->nearby_parts)
		struct_context_add_nearby(struct_context, *part, finding->parts.count);
	vector_sort(&struct_context->parts, part_compare);
	return NULL;
}
