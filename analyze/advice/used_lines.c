#include "analyze/advice/used_lines.h"

struct error *used_lines_add(struct analysis *analysis, struct line *line, used_line_list *lines)
{
	TRY(analysis_line_detail(analysis, line));
	struct used_line *used = vector_add(lines);
	used->line = line;
	used->groups = &line->detail->groups;
	if (filter_limits_parties(&analysis->scanner->filter)) {
		used->groups = used->unfiltered = memory_zeroed(1, sizeof(*used->unfiltered));
		TRY(scanner_line_groups(analysis->scanner, &line->stored, true,
		                        COALESCE_CODE | COALESCE_OP, used->unfiltered));
	}
	field_usages_find(used->groups, &line->detail->layout, &line->stored.summary,
	                  &used->fields);
	return field_usages_judge(analysis->scanner, &line->stored, &used->fields);
}

void used_lines_free(used_line_list *lines)
{
	vector_for_each(line, lines) {
		field_usage_list_free(&line->fields);
		if (line->unfiltered)
			access_group_list_free(line->unfiltered);
		free(line->unfiltered);
	}
	vector_free(lines);
}

/* What only one party reads loses nothing beside what only that party writes. */
static bool field_is_read_by_owner(const struct field_usage *read, const struct field_usage *owned,
                                   bool kernel)
{
	const id_set *writers = use_parties(&owned->writes, kernel);
	return read->role == RANGE_READ_ONLY && owned->role == RANGE_OWNED &&
	       id_set_common(use_parties(&read->reads, kernel), writers) ==
	               use_parties(&read->reads, kernel)->count &&
	       writers->count == 1;
}

bool fields_conflict(const struct field_usage *first, const struct field_usage *second, bool kernel)
{
	return first->group != second->group &&
	       !(field_is_read_mostly(first) && field_is_read_mostly(second)) &&
	       !field_is_read_by_owner(first, second, kernel) &&
	       !field_is_read_by_owner(second, first, kernel);
}
