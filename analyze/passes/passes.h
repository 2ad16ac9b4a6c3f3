/* The passes: each turns an analysis into one table, and prints nothing. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/table.h"

struct pass {
	const char *name; /* for --section, and its key in JSON */
	const char *title;
	/* The one line that says why this recording cannot fill it, or NULL. May itself be NULL. */
	const char *(*obstacle)(const struct analysis *analysis);
	/* Whether the default report has it. NULL means never. */
	bool (*is_default)(const struct analysis *analysis);
	/* One of these two is set. A line's pass describes one line, whose detail is filled. */
	struct error *(*run)(struct analysis *analysis, struct table **table);
	struct error *(*run_line)(struct analysis *analysis, const struct line *line,
	                          struct table **table);
};

extern const struct pass findings_pass, lines_pass, summary_pass, latency_pass, stalls_pass,
	accesses_pass, offsets_pass, layout_pass, callchains_pass, line_latency_pass,
	line_nodes_pass, functions_pass, pairs_pass, threads_pass, traffic_pass, timeline_pass,
	histogram_pass, extremes_pass, nodes_pass, node_matrix_pass, remote_mappings_pass,
	remote_pages_pass, totals_pass, recording_pass, folded_pass;

extern const struct pass wall_pass, sleep_pass, locks_pass;

/* Every pass, in the order of a full report; NULL ends the list. */
extern const struct pass *const passes[];

/* NULL if there is none of that name. */
const struct pass *pass_find(const char *name);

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
