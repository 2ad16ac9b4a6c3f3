/* Creating, recognising and opening database files. */
#include <fcntl.h>
#include <sys/stat.h>

#include "c2cdb/contention.h"
#include "c2cdb/db.h"
#include "c2cdb/embed.h"
#include "c2cdb/layout.h"
#include "sql/migration.h"

enum {
	APPLICATION_ID = 0x63326364, /* "c2cd" */
	/* The first change to sql/tables.sql after a release raises this; see sql/migration.h. */
	FORMAT_VERSION = 2,
};

EMBED(tables_sql, "sql/tables.sql");
EMBED(views_sql, "sql/views.sql");

bool db_is_sqlite_file(const char *path)
{
	static const char magic[] = "SQLite format 3";
	char start[sizeof(magic)];
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	return read(descriptor, start, sizeof(start)) == (ssize_t)sizeof(start) &&
	       !memcmp(start, magic, sizeof(magic));
}

static struct error *connection_open(const char *path, int flags, sqlite3 **db)
{
	/* SQLite gives names such as ":memory:" and "file:x" a meaning; a user does not. */
	AUTO_FREE char *literal = string_format("%s%s", path[0] == '/' ? "" : "./", path);
	if (sqlite3_open_v2(literal, db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
		return db_error(*db);
	return NULL;
}

static struct error *words_insert(sqlite3 *db)
{
	static const struct {
		const char *name;
		const char *const *words;
		uint32_t count;
	} topics[] = {
		{"kind", kind_names, KIND_COUNT},
		{"op", op_names, OP_COUNT},
		{"level", level_names, LEVEL_COUNT},
		{"verdict", verdict_names, VERDICT_COUNT},
		{"evidence", evidence_names, EVIDENCE_COUNT},
		{"object", object_kind_names, OBJECT_KIND_COUNT},
		{"type", type_kind_names, TYPE_KIND_COUNT},
		{"language", language_names, LANGUAGE_COUNT},
	};
	AUTO_STMT sqlite3_stmt *insert = NULL;
	TRY(db_prepare(db, "INSERT INTO word_rows VALUES (?, ?, ?)", &insert));
	for (size_t i = 0; i < ARRAY_COUNT(topics); i++)
		for (uint32_t number = 0; number < topics[i].count; number++)
			TRY(db_run(insert, "tut", topics[i].name, number, topics[i].words[number]));
	return NULL;
}

struct error *db_create(const char *path, sqlite3 **db)
{
	TRY(connection_open(path, SQLITE_OPEN_READWRITE, db));
	/* No journal: the file gets its name only when it is complete. */
	AUTO_FREE char *settings = string_format(
		"PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = OFF;"
		"PRAGMA synchronous = OFF; BEGIN;"
		"PRAGMA application_id = %d; PRAGMA user_version = %d",
		DB_PAGE_BYTES, APPLICATION_ID, FORMAT_VERSION);
	TRY(db_execute(*db, settings));
	TRY(db_execute(*db, tables_sql));
	TRY(db_execute(*db, views_sql));
	TRY(words_insert(*db));
	return db_execute(*db, "COMMIT");
}

static struct error *integer_select(sqlite3 *db, const char *sql, int64_t *value)
{
	AUTO_STMT sqlite3_stmt *select = NULL;
	TRY(db_prepare(db, sql, &select));
	struct error *error = NULL;
	while (db_next(select, &error))
		*value = sqlite3_column_int64(select, 0);
	return error;
}

static struct error *format_check(sqlite3 *db, int64_t version)
{
	int64_t application = 0, disguised = 0;
	TRY(integer_select(db, "PRAGMA application_id", &application));
	if (application != APPLICATION_ID || version < 1)
		return error_new("an SQLite database, but not one of c2cdb's");
	if (version > FORMAT_VERSION)
		return error_new("written by a newer c2cdb (format %lld; this one reads up to %d): "
		                 "upgrade c2cdb",
		                 (long long)version, FORMAT_VERSION);
	/* A view or a virtual table in a table's place could run for ever. */
	TRY(integer_select(
		db,
		"SELECT count(*) FROM sqlite_master WHERE (type <> 'table' OR NOT rootpage) AND "
		"(name LIKE '%\\_row' ESCAPE '\\' OR name LIKE '%\\_rows' ESCAPE '\\')",
		&disguised));
	return disguised ? error_new("damaged: one of its tables is not a table") : NULL;
}

/* Ours hide the file's, which may be an older release's or not to be trusted. */
static struct error *views_renew(sqlite3 *db)
{
	static const char create[] = "\nCREATE ";
	AUTO_FREE char *temporary = NULL;
	const char *rest = views_sql;
	for (const char *next; (next = strstr(rest, create)); rest = next + strlen(create))
		string_append(&temporary, "%.*s%sTEMP ", (int)(next - rest), rest, create);
	string_append(&temporary, "%s", rest);
	return db_execute(db, temporary);
}

static struct error *connection_open_defensively(const char *path, sqlite3 **db)
{
	TRY(connection_open(path, SQLITE_OPEN_READONLY, db));
	sqlite3_db_config(*db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(*db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(*db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	TRY(db_execute(*db, "PRAGMA cell_size_check = ON"));
	int64_t version = 0;
	TRY(integer_select(*db, "PRAGMA user_version", &version));
	TRY(format_check(*db, version));
	if (version < FORMAT_VERSION)
		TRY(migration_apply(*db, version, tables_sql));
	TRY(views_renew(*db));
	return db_execute(*db, "PRAGMA query_only = ON");
}

struct error *db_open(const char *path, sqlite3 **db)
{
	AUTO_DB sqlite3 *opened = NULL;
	TRY(error_wrap(connection_open_defensively(path, &opened), "%s", path));
	*db = TAKE(opened);
	return NULL;
}
