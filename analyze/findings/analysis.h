/* One look at a database, shared by report, browse and diff: its lines, findings and outcome. */
#pragma once

#include <math.h>

#include "analyze/findings/access_groups.h"
#include "analyze/findings/field_usage.h"
#include "analyze/findings/recording.h"
#include "c2cdb/stored.h"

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

/*
 * Which samples count. Text is a comma-separated list, or NULL for all: numbers and ranges for the
 * first three, shell patterns for the rest. Only the time range hides samples from the verdict,
 * which would otherwise lose the other side of every line.
 */
struct filter_options {
	const char *pids, *tids, *cpus, *comms, *objects, *functions;
	uint64_t from_ns, to_ns; /* since the recording's start; to_ns 0 is its end */
};

/* All zeroes gives the defaults. */
struct analysis_options {
	uint32_t line_size; /* 0 for the recorded machine's */
	bool double_line;   /* twice that */
	enum sort_key sort;
	size_t top; /* how many lines and rows tables show; 0 for their default, SIZE_MAX for all */
	bool show_all; /* also list lines that are not shared */
	struct filter_options filter;
	unsigned coalesce;    /* enum coalesce_key bits; 0 for COALESCE_CODE */
	unsigned node_detail; /* 0 node ids, 1 each node's shares, 2 each node's CPUs */
	bool no_source;       /* leave source lines out */
};

/* What takes a reading of the line's samples. */
struct line_detail {
	struct layout layout;
	access_group_list groups; /* by offset, instruction and operation; offsets rise */
};

struct line {
	struct stored_line stored;
	struct line_detail *detail; /* NULL until analysis_line_detail */
	uint32_t finding;           /* its index in findings plus 1; 0 if it is not significant */
};

/* Lines with one cause, worth acting on. Its text holds no addresses, if the code has names. */
struct finding {
	struct line_summary summary; /* the lines' sum: verdict, false share, cost and counts */
	double cost_percent;         /* NAN if unknown */
	double access_percent;       /* the same, before what trials took off */
	uint64_t cost_samples;       /* about how many samples that rests on */
	VECTOR(struct line *) lines; /* costliest first */
	char *identity; /* its fields, or else its sites, or else its functions, joined */
	char *title;    /* "stats (struct stats, global)" */
	/* Sorted and distinct, from the contended accesses of its costliest lines. */
	string_list fields;    /* patterns, such as "pool.workers[].completed" */
	string_list sites;     /* where its heap blocks were allocated */
	string_list functions; /* recorded_code.name */
	char *advice;
	/* The contended bytes of its first line, whatever the filter. */
	field_usage_list parts;
	access_group_list
		groups; /* what parts points into, if a filter keeps the line's own from serving */
};

enum outcome {
	OUTCOME_CLEAN,
	OUTCOME_CONTENDED,
	OUTCOME_INCONCLUSIVE,
	OUTCOME_COUNT
};

static const char *const outcome_names[OUTCOME_COUNT] = {"clean", "contended", "inconclusive"};

/* Sums of the census; only hardware samples and ticks count. */
struct totals {
	uint64_t samples, with_address, loads, stores;
	uint64_t load_levels[LEVEL_COUNT];
	uint64_t watch_hits; /* which are no samples */
	uint64_t costed;     /* samples that carry a cost */
	double cost;
	bool has_levels; /* if not, HITM and level counts were not measured */
};

struct analysis {
	sqlite3 *db; /* not owned */
	struct analysis_options options;
	uint32_t line_size;
	struct recording recording;
	struct census census; /* of what the filter leaves */
	struct totals totals;
	VECTOR(struct line *) lines;     /* in the order of options.sort */
	VECTOR(struct finding) findings; /* costliest first */
	enum outcome outcome;
	/* Why the recording could hide contention. Empty for clean; also contended can have some.
	 */
	string_list doubts;
	string_list caveats; /* the other notes */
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

/* Fills the empty TOUCHES with the line's accesses, told apart by KEYS (enum coalesce_key). */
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

/* The accesses to one line, or a batch of those with no address (line_id LINE_NONE). */
struct line_run {
	uint32_t line_id, mapping;
	uint64_t address;
	bool kernel;
	const struct access *accesses; /* by recorded line, then time */
	size_t count;
};

typedef void line_run_visitor(void *context, const struct line_run *run);

/* Visits all that the filter leaves. It reads every sample, so the default report avoids it. */
MUST_CHECK struct error *analysis_scan(struct analysis *analysis, line_run_visitor *visit,
                                       void *context);

/* The same, but it may skip lines that are not shared, which have no contended sample. */
MUST_CHECK struct error *analysis_scan_shared(struct analysis *analysis, line_run_visitor *visit,
                                              void *context);
