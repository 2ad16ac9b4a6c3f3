/* The second step of an import: each page's samples are judged, named and stored. */
#pragma once

#include "c2cdb/census.h"
#include "collect/import/draft.h"
#include "collect/import/records.h"

struct lines_result {
	struct census census;
	string_list warnings;
};

/*
 * Fills the tables of samples, lines, summaries and layouts. DB is open on DRAFT.
 * RESULT starts as zeroes; free it also after an error.
 */
MUST_CHECK struct error *lines_store(struct import_input *input,
                                     const struct spooled_recording *spooled, sqlite3 *db,
                                     const struct draft *draft, struct lines_result *result);
void lines_result_free(struct lines_result *result);
