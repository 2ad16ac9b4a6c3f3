#include "sql/migration.h"

#include "c2cdb/embed.h"

EMBED(from_format_1, "sql/migrations/1.sql");

/* Appends ", DEFAULT AS name" for each column that TABLE has TODAY and not in DB. */
static struct error *added_columns_list(sqlite3 *db, sqlite3 *today, const char *table, char **list)
{
	AUTO_STMT sqlite3_stmt *columns = NULL;
	TRY(db_prepare(today, "SELECT name, coalesce(dflt_value, 'NULL') FROM pragma_table_info(?)",
	               &columns));
	db_bind(columns, "t", table);
	struct error *error = NULL;
	while (db_next(columns, &error)) {
		const char *name = db_text(columns, 0);
		if (sqlite3_table_column_metadata(db, "main", table, name, NULL, NULL, NULL, NULL,
		                                  NULL) != SQLITE_OK)
			string_append(list, ", %s AS %s", db_text(columns, 1), name);
	}
	return error;
}

/* IF NOT EXISTS leaves alone what a step has made already. */
static struct error *table_complete(sqlite3 *db, sqlite3 *today, const char *table,
                                    const char *definition)
{
	AUTO_FREE char *added = NULL, *create = NULL;
	if (sqlite3_table_column_metadata(db, "main", table, NULL, NULL, NULL, NULL, NULL, NULL) !=
	    SQLITE_OK) {
		create = string_format("CREATE TEMP TABLE IF NOT EXISTS%s",
		                       definition + strlen("CREATE TABLE"));
		return db_execute(db, create);
	}
	TRY(added_columns_list(db, today, table, &added));
	if (!added)
		return NULL;
	create = string_format("CREATE TEMP VIEW IF NOT EXISTS %s AS SELECT *%s FROM main.%s",
	                       table, added, table);
	return db_execute(db, create);
}

struct error *migration_apply(sqlite3 *db, int64_t version, const char *tables_sql)
{
	static const char *const steps[] = {[1] = from_format_1};
	TRY(db_execute(db, steps[version]));

	AUTO_DB sqlite3 *today = NULL;
	if (sqlite3_open(":memory:", &today) != SQLITE_OK)
		return db_error(today);
	TRY(db_execute(today, tables_sql));
	AUTO_STMT sqlite3_stmt *tables = NULL;
	TRY(db_prepare(today, "SELECT name, sql FROM sqlite_master WHERE type = 'table'", &tables));
	struct error *error = NULL;
	while (db_next(tables, &error))
		error = table_complete(db, today, db_text(tables, 0), db_text(tables, 1));
	return error;
}
