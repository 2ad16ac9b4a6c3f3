/* What report and diff print of many recordings. */
#pragma once

#include "analyze/fleet/spread.h"
#include "analyze/table/table.h"

/* People are shown TOP findings; SIZE_MAX gives all. */
struct table *fleet_report(const struct fleet *fleet, size_t top);

struct table *fleet_comparison(const struct fleet *old, const struct fleet *new);

/* A row for each recording. */
struct table *fleet_recordings_table(const struct fleet *fleet);

/* Appends a sentence for each skipped file, and one for the recordings that could hide contention.
 */
void fleet_notes_add(const struct fleet *fleet, const char *adjective, string_list *notes);

/* "31% to 44%, median 38%, in 5 recordings"; NULL if no recording has costs. Allocated. */
char *spread_words(const struct spread *spread);
