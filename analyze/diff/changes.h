/* What became of each finding between two recordings. */
#pragma once

#include "analyze/findings/analysis.h"

enum change_kind {
	CHANGE_FIXED,
	CHANGE_NEW,
	CHANGE_BETTER,
	CHANGE_WORSE,
	CHANGE_SAME,
	CHANGE_UNKNOWN,
	CHANGE_KIND_COUNT
};

static const char *const change_names[CHANGE_KIND_COUNT] = {"fixed", "new",  "better",
                                                            "worse", "same", "unknown"};

/* The findings of one recording that are one problem. */
struct change_side {
	const struct finding *costliest; /* NULL if it has none */
	double cost_percent;             /* NAN if unknown */
	double access_percent;           /* is compared, since it varies less and needs no trials */
	uint64_t cost_samples;
};

struct change {
	enum change_kind kind;
	struct change_side old, new;
	/* A field that contends in both recordings, but with other neighbours; else NULL. */
	const char *moved_field;
	bool lacks_names; /* so it cannot be told from a finding of the other recording */
};

typedef VECTOR(struct change) change_list;

/* Costliest first. The changes point into the analyses. */
change_list changes_find(const struct analysis *old, const struct analysis *new);

/* Whether the two cost shares are shares of the same thing. */
bool costs_are_comparable(const struct analysis *old, const struct analysis *new);

/* Whether one run's share differs from another's by more than two runs of a program do. */
bool change_sides_differ(const struct change_side *a, const struct change_side *b);
