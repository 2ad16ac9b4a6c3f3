/* The last step of an import: the small tables that describe the recording and its machine. */
#pragma once

#include "c2cdb/census.h"
#include "collect/import/records.h"

MUST_CHECK struct error *facts_store(const struct import_input *input,
                                     const struct spooled_recording *spooled,
                                     const struct census *census, const string_list *notes,
                                     sqlite3 *db);
