/* The passes: each turns an analysis into one table, and prints nothing. */
#pragma once

#include "analyze/findings/analysis.h"
#include "analyze/table/table.h"

/* A pass that reads every sample. All those of one report share a single reading. */
struct survey {
	void *(*start)(const struct analysis *analysis); /* gives the state for the next two */
	line_run_visitor *visit;
	struct table *(*finish)(void *state); /* also frees the state */
	bool needs_only_shared_lines;
};

struct pass {
	const char *name; /* for --section, and its key in JSON */
	const char *title;
	/* The one line that says why this recording cannot fill it, or NULL. May itself be NULL. */
	const char *(*obstacle)(const struct analysis *analysis);
	/* Whether the default report has it. NULL means never. */
	bool (*is_default)(const struct analysis *analysis);
	/* One of these three is set. A line's pass describes one line, whose detail is filled. */
	struct error *(*run)(struct analysis *analysis, struct table **table);
	struct survey survey;
	struct error *(*run_line)(struct analysis *analysis, const struct line *line,
	                          struct table **table);
	const char *line_title; /* among the details of one line; NULL for the title */
	/* Optional, for a line's pass: how to read it, said once for all lines. Allocated. */
	char *(*legend)(const struct analysis *analysis);
};

extern const struct pass findings_pass, placement_pass, lines_pass, summary_pass, latency_pass,
	stalls_pass, events_pass, accesses_pass, offsets_pass, layout_pass, callchains_pass,
	line_latency_pass, line_nodes_pass, functions_pass, pairs_pass, threads_pass, traffic_pass,
	timeline_pass, histogram_pass, extremes_pass, nodes_pass, node_matrix_pass,
	remote_mappings_pass, remote_pages_pass, totals_pass, recording_pass, folded_pass;

extern const struct pass types_pass, wall_pass, sleep_pass, locks_pass, kernel_pass,
	kernel_calls_pass, kernel_sharing_pass;

enum {
	PASS_LIMIT = 64
};

/* Every pass, in the order of a full report; NULL ends the list. */
extern const struct pass *const passes[];

/* NULL if there is none of that name. */
const struct pass *pass_find(const char *name);

static inline const char *pass_line_title(const struct pass *pass)
{
	return pass->line_title ? pass->line_title : pass->title;
}

/* Why the recording cannot fill the pass, or NULL. */
const char *pass_obstacle(const struct pass *pass, const struct analysis *analysis);

/* Runs those of the COUNT passes that are surveys, and sets their TABLES and no others. */
MUST_CHECK struct error *surveys_run(const struct pass *const *chosen, size_t count,
                                     struct analysis *analysis, struct table **tables);

/* Runs a pass; LINE is for a line's pass, else NULL. An obstacle gives a table that states it. */
MUST_CHECK struct error *pass_run(const struct pass *pass, struct analysis *analysis,
                                  struct line *line, struct table **table);

/* Which sections a report has, and how much each line holds. */
struct report_plan {
	uint64_t sections; /* a bit for each place in passes[] */
	bool with_defaults;
	enum line_depth {
		LINES_FLAT,          /* for text, which reads no samples for them */
		LINES_WITH_ACCESSES, /* for programs */
		LINES_WITH_ALL,      /* to explore: every line's pass, each cut to a page or so */
	} depth;
};

/* Adds the sections in the comma-separated NAMES, where "all" is all but the folded stacks. */
MUST_CHECK struct error *report_plan_add(struct report_plan *plan, const char *names);

/* Every section that is not about one line, with LINES_WITH_ALL: for HTML and the browser. */
struct report_plan report_plan_to_explore(void);

/* The whole report, as one record. */
MUST_CHECK struct error *report_assemble(struct analysis *analysis, const struct report_plan *plan,
                                         struct table **report);
