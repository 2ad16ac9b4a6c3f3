/* From what was seen of a struct's members to the groups that may share a line. */
#pragma once

#include "analyze/advice/struct_usage.h"

/* One field, in one member of one instance. */
struct member_evidence {
	uint32_t member;
	uint64_t instance; /* tells instances apart */
	uint32_t line;     /* whose judged groups the field has; LINE_NONE if that is not shared */
	bool kernel;
	const struct field_usage *field;
};

typedef VECTOR(struct member_evidence) member_evidence_list;

/* Sets the groups of USAGE, whose counts are filled. */
void member_groups_assign(const member_evidence_list *evidence, struct struct_usage *usage);
