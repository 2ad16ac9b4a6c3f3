/* The thin layer over SQLite. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/error.h"

DEFINE_CLEANUP(sqlite3, sqlite3_close)
DEFINE_CLEANUP(sqlite3_stmt, sqlite3_finalize)
#define AUTO_DB CLEANUP(sqlite3_close_at_exit)
#define AUTO_STMT CLEANUP(sqlite3_finalize_at_exit)

/* Opens one of our databases, read-only and trusting nothing in it. */
MUST_CHECK struct error *db_open(const char *path, sqlite3 **db);

/* Whether PATH is a regular file that starts as an SQLite database does. */
bool db_is_sqlite_file(const char *path);

enum {
	DB_PAGE_BYTES = 16384
};

/* Makes the empty file PATH a database with our schema, and no journal. */
MUST_CHECK struct error *db_create(const char *path, sqlite3 **db);

/* The connection's last failure. */
struct error *db_error(sqlite3 *db);

MUST_CHECK struct error *db_execute(sqlite3 *db, const char *sql);
MUST_CHECK struct error *db_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement);

/*
 * Prepares the insertion of a row into TABLE, with a parameter for each column of sql/tables.sql in
 * its order, except one named id, which counts up by itself. A row whose key is taken is left out.
 */
MUST_CHECK struct error *db_prepare_insert(sqlite3 *db, const char *table, sqlite3_stmt **insert);

MUST_CHECK struct error *db_begin(sqlite3 *db);
MUST_CHECK struct error *db_commit(sqlite3 *db);

/* The number of the first page of TABLE's b-tree. */
MUST_CHECK struct error *db_root_page(sqlite3 *db, const char *table, uint32_t *page);

/* Steps to the next row. At the end, on a failure that it puts in *error, or if that is already
 * set, resets and is false. */
bool db_next(sqlite3_stmt *statement, struct error **error);

/*
 * Binds the parameters in order, one letter of TYPES for each: i int64_t, u uint32_t or anything
 * narrower, n as i but NULL if negative, d double (NULL if NAN), t text or NULL, which must
 * outlive the statement's run.
 */
void db_bind(sqlite3_stmt *statement, const char *types, ...);

/* Binds as db_bind does, and runs a statement that returns no rows. */
MUST_CHECK struct error *db_run(sqlite3_stmt *statement, const char *types, ...);

/* Valid until the next step; NULL for NULL. */
static inline const char *db_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}

static inline uint64_t db_u64(sqlite3_stmt *statement, int column)
{
	return (uint64_t)sqlite3_column_int64(statement, column);
}

static inline uint32_t db_u32(sqlite3_stmt *statement, int column)
{
	return (uint32_t)sqlite3_column_int64(statement, column);
}

static inline bool db_is_null(sqlite3_stmt *statement, int column)
{
	return sqlite3_column_type(statement, column) == SQLITE_NULL;
}

/* A value below COUNT; one that is out of range, in a damaged file, reads as 0. */
static inline uint8_t db_enum(sqlite3_stmt *statement, int column, unsigned count)
{
	uint64_t value = db_u64(statement, column);
	return value < count ? (uint8_t)value : 0;
}
