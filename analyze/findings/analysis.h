/*
 * One look at a database, shared by report, browse and diff. It holds what these stages return,
 * and none of them knows it: scanner (lines, census) -> totals -> causes -> findings -> outcome.
 */
#pragma once

#include <math.h>

#include "analyze/findings/outcome.h"

enum sort_key {
	SORT_DEFAULT, /* HITM and peer samples where the hardware gives them, otherwise cost */
	SORT_HITM,
	SORT_REMOTE,
	SORT_LOCAL,
	SORT_PEER,
	SORT_COST,
	SORT_COUNT
};

static const char *const sort_names[SORT_COUNT] = {0, "hitm", "remote", "local", "peer", "cost"};

/* All zeroes gives the defaults. */
struct analysis_options {
	uint32_t line_size; /* 0 for the recorded machine's */
	bool double_line;   /* twice that */
	enum sort_key sort;
	size_t top; /* how many lines and rows tables show; 0 for their default, SIZE_MAX for all */
	size_t line_rows; /* the most rows of a line's accesses or offsets; 0 for all */
	bool show_all;    /* also list lines that are not shared */
	struct filter_options filter;
	unsigned coalesce;    /* enum coalesce_key bits; 0 for COALESCE_CODE */
	unsigned node_detail; /* 0 node ids, 1 each node's shares, 2 each node's CPUs */
	bool keeps_order;     /* proposed layouts move no member */
	bool no_source;       /* leave source lines out */
};

struct analysis {
	sqlite3 *db; /* not owned */
	struct analysis_options options;
	uint32_t line_size;
	struct recording recording;
	struct census census; /* of what the filter leaves */
	struct totals totals;
	double whole_cost; /* of the whole run, which costs are shares of whatever the filter */
	struct coverage coverage;
	line_list lines;       /* in the order of options.sort */
	finding_list findings; /* costliest first */
	enum outcome outcome;
	string_list doubts, caveats; /* as in struct conclusion */
	struct scanner *scanner;
	struct line *line_storage;
};

/* DB and the text in OPTIONS must outlive the analysis. OPTIONS may be NULL. */
MUST_CHECK struct error *analysis_open(sqlite3 *db, const struct analysis_options *options,
                                       struct analysis **analysis);
void analysis_close(struct analysis *analysis);
DEFINE_CLEANUP(struct analysis, analysis_close)
#define AUTO_ANALYSIS CLEANUP(analysis_close_at_exit)

/* Reorders analysis->lines; each struct line stays where it is. */
void analysis_sort(struct analysis *analysis, enum sort_key key);

/* The count that KEY ranks lines by; 0 for SORT_COST. */
uint64_t analysis_metric(enum sort_key key, const struct line_summary *summary);

/* Fills the empty LAYOUT, without reading samples. */
MUST_CHECK struct error *analysis_line_layout(struct analysis *analysis, const struct line *line,
                                              struct layout *layout);

/* Fills line->detail, once. */
MUST_CHECK struct error *analysis_line_detail(struct analysis *analysis, struct line *line);

/* Fills the empty GROUPS with the line's accesses, told apart by KEYS (enum coalesce_key). */
MUST_CHECK struct error *analysis_line_groups(struct analysis *analysis, const struct line *line,
                                              unsigned keys, access_group_list *groups);

/* COST as a share of the whole; NAN when too few samples carry a cost. */
double analysis_cost_percent(const struct analysis *analysis, double cost);

/* Whether trials took enough off to tell the reader. */
static inline bool cost_is_discounted(double cost_percent, double access_percent)
{
	return access_percent - cost_percent >= 1;
}

/* The false part of the cost of all false and mixed findings; NAN if it has no known cost. */
double analysis_false_percent(const struct analysis *analysis);

/* "cpu_time" or "load_latency", and the same in words. */
const char *analysis_cost_basis(const struct analysis *analysis);
const char *analysis_cost_words(const struct analysis *analysis);

/* How many of COUNT rows to show, where USUAL is the table's default. */
static inline size_t analysis_top(const struct analysis *analysis, size_t count, size_t usual)
{
	return MINIMUM(count, analysis->options.top ? analysis->options.top : usual);
}

/* Visits the accesses to LINE that the filter leaves, judged at the analysis's line size. */
MUST_CHECK struct error *analysis_line_visit(struct analysis *analysis, const struct line *line,
                                             stored_access_visitor *visit, void *context);

/* Visits all that the filter leaves. It reads every sample, so the default report avoids it. */
MUST_CHECK struct error *analysis_scan(struct analysis *analysis, line_run_visitor *visit,
                                       void *context);

/* The same, but it may skip lines that are not shared, which have no contended sample. */
MUST_CHECK struct error *analysis_scan_shared(struct analysis *analysis, line_run_visitor *visit,
                                              void *context);
