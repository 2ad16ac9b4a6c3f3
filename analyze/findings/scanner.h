/* Reads stored samples through the filter, and judges them anew where the stored verdicts do not
 * apply. */
#pragma once

#include "analyze/findings/filter.h"

struct scanner {
	struct stored_reader *reader;
	struct filter filter;
	struct judge *judge;
	judged_lines judged;
	VECTOR(struct access) chosen;
};

/* Sets analysis->scanner, which scanner_close frees also after a failure. */
MUST_CHECK struct error *scanner_open(struct analysis *analysis);
void scanner_close(struct scanner *scanner);

/* Fills the census, and appends the lines that the options ask for. */
MUST_CHECK struct error *scanner_survey(struct analysis *analysis, stored_lines *lines);

/* As analysis_line_touches; EVERY_PARTY lifts all filters but the time range. */
MUST_CHECK struct error *scanner_line_groups(struct analysis *analysis, const struct line *line,
                                             bool every_party, unsigned keys,
                                             access_group_list *groups);
