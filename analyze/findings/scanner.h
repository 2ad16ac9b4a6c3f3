/*
 * Reads stored samples through the filter. It gives the stored verdicts wherever they apply, so
 * that every report agrees with the SQL views, and judges anew for a range of time or a line size
 * that was not stored.
 */
#pragma once

#include "analyze/findings/access_groups.h"
#include "analyze/findings/filter.h"
#include "c2cdb/stored.h"

struct scanner {
	sqlite3 *db;
	const struct recording *recording;
	uint32_t line_size;
	struct filter filter;
	struct stored_reader *reader;
	unsigned stored_mark; /* the bit of sample_rows.marks for "contended"; 0 to judge anew */
	struct judge *judge;
	judged_lines judged;
	VECTOR(struct access) chosen;
};

/*
 * The accesses to one line, or a batch of those with no address (line_id LINE_NONE). A line with
 * very many comes as several runs in a row.
 */
struct line_run {
	uint32_t line_id, mapping;
	uint64_t address;
	bool kernel;
	const struct access *accesses; /* by recorded line, then time */
	size_t count;
};

typedef void line_run_visitor(void *context, const struct line_run *run);

/* Sets *SCANNER, which scanner_close frees also after a failure. RECORDING must outlive it. */
MUST_CHECK struct error *scanner_open(sqlite3 *db, const struct recording *recording,
                                      uint32_t line_size, const struct filter_options *options,
                                      struct scanner **scanner);
void scanner_close(struct scanner *scanner);

/* Fills the empty CENSUS, and appends the shared lines, or with SHOW_ALL every line. */
MUST_CHECK struct error *scanner_survey(struct scanner *scanner, bool show_all,
                                        struct census *census, stored_lines *lines);

/* Visits all that the filter leaves. */
MUST_CHECK struct error *scanner_scan(struct scanner *scanner, line_run_visitor *visit,
                                      void *context);

/* Visits the accesses to LINE. EVERY_PARTY lifts all filters but the time range. */
MUST_CHECK struct error *scanner_line_visit(struct scanner *scanner, const struct stored_line *line,
                                            bool every_party, stored_access_visitor *visit,
                                            void *context);

/* Fills the empty GROUPS with those accesses, told apart by KEYS (enum coalesce_key). */
MUST_CHECK struct error *scanner_line_groups(struct scanner *scanner,
                                             const struct stored_line *line, bool every_party,
                                             unsigned keys, access_group_list *groups);
