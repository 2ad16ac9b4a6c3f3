/* Statements and their errors. */
#include "c2cdb/db.h"

struct error *db_error(sqlite3 *db)
{
	int system_error = sqlite3_system_errno(db);
	int code = sqlite3_errcode(db);
	if (system_error && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
		return error_new("%s (%s)", sqlite3_errmsg(db), strerror(system_error));
	return error_new("%s", sqlite3_errmsg(db));
}

struct error *db_execute(sqlite3 *db, const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL : db_error(db);
}

struct error *db_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement)
{
	return sqlite3_prepare_v2(db, sql, -1, statement, NULL) == SQLITE_OK ? NULL : db_error(db);
}

struct error *db_prepare_insert(sqlite3 *db, const char *table, sqlite3_stmt **insert)
{
	AUTO_STMT sqlite3_stmt *columns = NULL;
	TRY(db_prepare(db, "SELECT name = 'id' FROM pragma_table_info(?) ORDER BY cid", &columns));
	db_bind(columns, "t", table);
	AUTO_FREE char *values = NULL;
	struct error *error = NULL;
	while (db_next(columns, &error))
		string_append(&values, "%s%s", values ? ", " : "",
		              db_u32(columns, 0) ? "NULL" : "?");
	TRY(error);
	if (!values)
		return error_new("no such table: %s", table);
	AUTO_FREE char *sql =
		string_format("INSERT INTO %s VALUES (%s) ON CONFLICT DO NOTHING", table, values);
	return db_prepare(db, sql, insert);
}

struct error *db_begin(sqlite3 *db)
{
	return db_execute(db, "BEGIN");
}

struct error *db_commit(sqlite3 *db)
{
	return db_execute(db, "COMMIT");
}

struct error *db_root_page(sqlite3 *db, const char *table, uint32_t *page)
{
	AUTO_STMT sqlite3_stmt *select = NULL;
	TRY(db_prepare(db, "SELECT rootpage FROM sqlite_schema WHERE name = ?", &select));
	db_bind(select, "t", table);
	struct error *error = NULL;
	if (!db_next(select, &error))
		return error ? error : error_new("no such table: %s", table);
	*page = db_u32(select, 0);
	return NULL;
}

bool db_next(sqlite3_stmt *statement, struct error **error)
{
	int result = *error ? SQLITE_DONE : sqlite3_step(statement);
	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		*error = db_error(sqlite3_db_handle(statement));
	sqlite3_reset(statement);
	return false;
}

static void bind_all(sqlite3_stmt *statement, const char *types, va_list values)
{
	sqlite3_reset(statement);
	for (int index = 1; *types; index++, types++) {
		if (*types == 't') {
			sqlite3_bind_text(statement, index, va_arg(values, const char *), -1,
			                  SQLITE_STATIC);
		} else if (*types == 'd') {
			sqlite3_bind_double(statement, index, va_arg(values, double));
		} else if (*types == 'u') {
			sqlite3_bind_int64(statement, index, va_arg(values, uint32_t));
		} else {
			int64_t value = va_arg(values, int64_t);
			if (*types == 'n' && value < 0)
				sqlite3_bind_null(statement, index);
			else
				sqlite3_bind_int64(statement, index, value);
		}
	}
}

void db_bind(sqlite3_stmt *statement, const char *types, ...)
{
	va_list values;
	va_start(values, types);
	bind_all(statement, types, values);
	va_end(values);
}

struct error *db_run(sqlite3_stmt *statement, const char *types, ...)
{
	va_list values;
	va_start(values, types);
	bind_all(statement, types, values);
	va_end(values);
	struct error *error = NULL;
	db_next(statement, &error);
	return error;
}
