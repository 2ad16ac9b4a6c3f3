#include "analyze/findings/causes.h"

#include "analyze/findings/field_usage.h"
#include "analyze/findings/routes.h"

/* Every name and every pair of functions is a node; the nodes of one cause form a tree. */
struct grouping {
	struct scanner *scanner;
	struct map named_lines;
	struct dictionary names;
	struct map nodes; /* key -> node */
	VECTOR(uint32_t) parents;
};

static void grouping_free(struct grouping *grouping)
{
	map_free(&grouping->named_lines);
	dictionary_free(&grouping->names);
	map_free(&grouping->nodes);
	vector_free(&grouping->parents);
}

static uint32_t node_root(struct grouping *grouping, uint32_t node)
{
	uint32_t *parents = grouping->parents.items;
	while (parents[node] != node)
		node = parents[node] = parents[parents[node]];
	return node;
}

enum node_kind {
	NODE_NAME,
	NODE_USER_CODE,
	NODE_KERNEL_CODE
};

static uint32_t node_for(struct grouping *grouping, const struct stored_line *line,
                         enum node_kind kind, uint64_t first, uint64_t second)
{
	enum verdict verdict = line->summary.verdict;
	uint64_t class = verdict == VERDICT_MIXED ? VERDICT_FALSE : verdict;
	struct map_entry *entry = map_entry(&grouping->nodes, class << 62 | (uint64_t)kind << 60 |
	                                                              first << 30 | second);
	if (!entry->value) {
		entry->value = grouping->parents.count;
		vector_push(&grouping->parents, (uint32_t)entry->value);
	}
	return (uint32_t)entry->value;
}

static const char *layout_name_at(const struct layout *layout, int64_t offset)
{
	const struct layout_object *object = layout_object_at(layout, offset);
	if (object && object->allocated_at)
		return object->allocated_at;
	const struct layout_member *member = layout_member_at(layout, offset);
	return member ? member->pattern : NULL;
}

static void name_join(struct grouping *grouping, const struct stored_line *line, const char *name,
                      uint32_t *node)
{
	if (!name)
		return;
	uint32_t number = dictionary_number_text(&grouping->names, name, NULL);
	uint32_t root = node_root(grouping, node_for(grouping, line, NODE_NAME, 0, number));
	if (*node == CAUSE_NONE)
		*node = root;
	grouping->parents.items[root] = *node;
}

/* One new layout of a struct ends the false sharing in all its lines. Allocated; NULL if none. */
static char *parting_struct_name(const struct layout *layout, const int64_t offsets[2])
{
	const struct layout_member *first = layout_member_at(layout, offsets[0]);
	const struct layout_member *second = layout_member_at(layout, offsets[1]);
	const struct type *type =
		first && second ? routes_parting_struct(layout, first, second) : NULL;
	/* Where the two sides are one field, the false part of the line lies around it. */
	if (first && first == second && type_is_users_struct(route_holder(first)))
		type = route_holder(first);
	return type ? string_format("type %p", (const void *)type) : NULL;
}

/* Joins the names of the line's two sides. *node stays CAUSE_NONE if neither has one. */
static struct error *line_group_by_names(struct grouping *grouping, const struct stored_line *line,
                                         uint32_t *node)
{
	CLEANUP(layout_free) struct layout layout = {0};
	TRY(stored_layout_load(grouping->scanner->reader, line, &layout));
	uint32_t mask = grouping->scanner->line_size - 1;
	const int64_t offsets[] = {line->representatives.writer.page_offset & mask,
	                           line->representatives.other.page_offset & mask};
	for (size_t i = 0; i < ARRAY_COUNT(offsets); i++)
		name_join(grouping, line, layout_name_at(&layout, offsets[i]), node);
	bool is_false =
		line->summary.verdict == VERDICT_FALSE || line->summary.verdict == VERDICT_MIXED;
	AUTO_FREE char *type = is_false ? parting_struct_name(&layout, offsets) : NULL;
	name_join(grouping, line, type, node);
	return NULL;
}

static bool line_is_named(const struct grouping *grouping, const struct stored_line *line)
{
	for (uint32_t step = 0; step <= MINIMUM(line->last_id - line->id, PAGE_BYTES); step++)
		if (map_get(&grouping->named_lines, line->id + step))
			return true;
	return false;
}

static struct error *line_group(struct grouping *grouping, const struct stored_line *line,
                                uint32_t *node)
{
	if (!line->summary.shared)
		return NULL;
	if (line_is_named(grouping, line))
		TRY(line_group_by_names(grouping, line, node));
	if (*node != CAUSE_NONE)
		return NULL;
	const struct recording *recording = grouping->scanner->recording;
	uint32_t writer = recording_code(recording, line->representatives.writer.code)->name_number;
	uint32_t other = recording_code(recording, line->representatives.other.code)->name_number;
	*node = node_for(grouping, line, line->kernel ? NODE_KERNEL_CODE : NODE_USER_CODE,
	                 MINIMUM(writer, other), MAXIMUM(writer, other));
	return NULL;
}

struct error *causes_find(struct scanner *scanner, const line_list *lines, struct causes *causes)
{
	CLEANUP(grouping_free) struct grouping grouping = {.scanner = scanner};
	causes->lines = lines;
	vector_push(&grouping.parents, CAUSE_NONE);
	TRY(stored_named_lines_load(scanner->db, &grouping.named_lines));
	vector_for_each(line, lines)
		TRY(line_group(&grouping, &(*line)->stored, vector_add(&causes->of_line)));

	causes->sums.count = grouping.parents.count;
	causes->sums.items = memory_zeroed(causes->sums.count, sizeof(struct line_summary));
	for (size_t i = 0; i < causes->of_line.count; i++) {
		uint32_t cause = node_root(&grouping, causes->of_line.items[i]);
		causes->of_line.items[i] = cause;
		if (cause != CAUSE_NONE)
			line_summary_add(&causes->sums.items[cause],
			                 &lines->items[i]->stored.summary);
	}
	return NULL;
}

void causes_free(struct causes *causes)
{
	vector_free(&causes->sums);
	vector_free(&causes->of_line);
}
