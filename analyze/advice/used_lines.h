/* The lines that a remedy is made from, as fields with their users. */
#pragma once

#include "analyze/findings/analysis.h"

struct used_line {
	const struct line *line;
	field_usage_list fields;
	const access_group_list *groups; /* what the fields point into */
	access_group_list *unfiltered;   /* the same, if the line's own could not serve */
};

typedef VECTOR(struct used_line) used_line_list;

/* Appends LINE, with all its users whatever the filter. */
MUST_CHECK struct error *used_lines_add(struct analysis *analysis, struct line *line,
                                        used_line_list *lines);
void used_lines_free(used_line_list *lines);

/* The parties are threads, or CPUs in the kernel. */
static inline const id_set *use_parties(const struct field_use *use, bool kernel)
{
	return kernel ? &use->cpus : &use->threads;
}

static inline bool field_is_read_mostly(const struct field_usage *field)
{
	return field->role == RANGE_READ_ONLY || field->role == RANGE_POLLED;
}

/* Whether two fields of one line should not share it. */
bool fields_conflict(const struct field_usage *first, const struct field_usage *second,
                     bool kernel);
