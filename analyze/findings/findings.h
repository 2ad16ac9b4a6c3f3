/* From causes to findings. */
#pragma once

#include "analyze/findings/causes.h"
#include "analyze/findings/field_usage.h"
#include "analyze/findings/totals.h"

/* Lines with one cause, worth acting on. Its text holds no addresses, if the code has names. */
struct finding {
	struct line_summary summary; /* the lines' sum: verdict, false share, cost and counts */
	double cost_percent;         /* NAN if unknown */
	double access_percent;       /* the same, before what trials took off */
	uint64_t cost_samples;       /* about how many samples that rests on */
	line_list lines;             /* costliest first */
	line_list typical_lines; /* of those, the ones that stand for all; each has its detail */
	char *identity;          /* its fields, or else its sites, or else its functions, joined */
	char *title;             /* "stats (struct stats, global)" */
	/* Sorted and distinct, from the contended accesses of its costliest lines. */
	string_list fields;    /* patterns, such as "pool.workers[].completed" */
	string_list sites;     /* where its heap blocks were allocated */
	string_list functions; /* recorded_code.name */
	/* The contended bytes of its first line, whatever the filter. */
	field_usage_list parts;
	access_group_list
		groups; /* what parts points into, if a filter keeps the line's own from serving */
};

typedef VECTOR(struct finding) finding_list;

/* Fills the empty FINDINGS with the causes worth acting on, costliest first, and marks their lines.
 */
MUST_CHECK struct error *findings_make(struct scanner *scanner, const struct totals *totals,
                                       const struct causes *causes, finding_list *findings);
void finding_free(struct finding *finding);
