/* Shows a database of an earlier format as today's tables, without writing to the file. */
#pragma once

#include "c2cdb/db.h"

/*
 * Runs the steps of sql/migrations/ for VERSION. Then each table of TABLES_SQL that the file lacks
 * appears empty, and each column that it lacks holds its DEFAULT. All of it is TEMP.
 */
MUST_CHECK struct error *migration_apply(sqlite3 *db, int64_t version, const char *tables_sql);
