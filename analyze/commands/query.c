/* c2cdb query */
#include "analyze/render/render.h"
#include "c2cdb/command.h"
#include "c2cdb/db.h"
#include "c2cdb/named_queries.h"

enum {
	OPTION_FORMAT = 256,
	OPTION_LIST
};

static const struct option long_options[] = {
	{"input", required_argument, NULL, 'i'},
	{"format", required_argument, NULL, OPTION_FORMAT},
	{"list", no_argument, NULL, OPTION_LIST},
	{0},
};

static struct error *queries_list(const named_queries *queries, const struct render_options *output)
{
	static const struct column columns[] = {
		COLUMN("name", NULL, COLUMN_HEADLINE),
		COLUMN("summary", NULL, COLUMN_PARAGRAPH),
		COLUMN("parameters", NULL, COLUMN_PARAGRAPH),
	};
	AUTO_TABLE struct table *table = table_new(columns);
	vector_for_each(query, queries)
		table_add(table, cell_toned(TONE_STRONG, cell_text(query->name)),
		          cell_text(query->summary),
		          cell_texts(query->parameters.items, query->parameters.count));
	return render(table, output);
}

static const char *named_sql(const named_queries *queries, const char *name)
{
	vector_for_each(query, queries)
		if (!strcmp(query->name, name))
			return query->sql;
	return NULL;
}

static struct error *statement_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement)
{
	/* Pasted text has them, and SQLite takes them for letters. */
	if (strstr(sql, "\u00a0"))
		return error_usage("the SQL holds a no-break space; type a space, or char(160)");
	const char *rest = NULL;
	if (sqlite3_prepare_v2(db, sql, -1, statement, &rest) != SQLITE_OK)
		return error_wrap(db_error(db), "bad SQL");
	if (!*statement)
		return error_usage("the SQL holds no statement");
	AUTO_STMT sqlite3_stmt *second = NULL;
	if (sqlite3_prepare_v2(db, rest, -1, &second, NULL) != SQLITE_OK || second)
		return error_usage("query runs one statement at a time");
	if (!sqlite3_stmt_readonly(*statement))
		return error_new(
			"the database is opened read-only, and this statement would write");
	return NULL;
}

/* A value is a number if it is a decimal one; addresses are text in the views. */
static void value_bind(sqlite3_stmt *statement, int index, const char *value)
{
	char *integer_end = NULL, *real_end = NULL;
	errno = 0;
	int64_t integer = strtoll(value, &integer_end, 10);
	double real = strtod(value, &real_end);
	if (*value && !*integer_end && !errno)
		sqlite3_bind_int64(statement, index, integer);
	else if (*value && !*real_end && !value[strspn(value, "-.0123456789")])
		sqlite3_bind_double(statement, index, real);
	else
		sqlite3_bind_text(statement, index, value, -1, SQLITE_STATIC);
}

/* Users of perf know a line by its address. */
static struct error *line_bind(sqlite3_stmt *statement, int index, const char *value)
{
	uint64_t number = 0;
	TRY(option_integer("line", value, 1, UINT64_MAX, &number));
	AUTO_STMT sqlite3_stmt *lines = NULL;
	TRY(db_prepare(sqlite3_db_handle(statement),
	               strncasecmp(value, "0x", 2)
	                       ? "SELECT line_id FROM cachelines WHERE line_id = ?"
	                       : "SELECT line_id FROM cachelines WHERE address = printf('0x%x', ? "
	                         "& -(SELECT line_size FROM recording))",
	               &lines));
	db_bind(lines, "i", number);
	struct error *error = NULL;
	if (!db_next(lines, &error))
		return error ? error : error_new("no sampled line has the id or address %s", value);
	sqlite3_bind_int64(statement, index, sqlite3_column_int64(lines, 0));
	if (db_next(lines, &error))
		return error_new("several processes have a line at %s; give its line_id", value);
	return error;
}

/* A named query's parameters have defaults; in the user's own SQL, one left out is a slip. */
static struct error *parameters_bind(sqlite3_stmt *statement, char *const *settings, bool is_named)
{
	int count = sqlite3_bind_parameter_count(statement);
	AUTO_FREE bool *bound = memory_zeroed((size_t)count + 1, sizeof(*bound));
	for (; *settings; settings++) {
		int length = (int)strcspn(*settings, "=");

		AUTO_FREE char *name = string_format(":%.*s", length, *settings);
		int index = sqlite3_bind_parameter_index(statement, name);
		if (!index)
			return error_usage("the query has no parameter '%s'", name + 1);
		if (is_named && !strcmp(name, ":line"))
			TRY(line_bind(statement, index, *settings + length + 1));
		else
			value_bind(statement, index, *settings + length + 1);
		bound[index] = true;
	}
	for (int index = 1; !is_named && index <= count; index++) {
		const char *name = sqlite3_bind_parameter_name(statement, index);
		if (!bound[index])
			return error_usage(
				"%s has no value; write :NAME in the SQL and NAME=VALUE after it",
				name ? name : "?");
	}
	return NULL;
}

static struct cell cell_of_column(sqlite3_stmt *statement, int column)
{
	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_INTEGER:
		return cell_integer(sqlite3_column_int64(statement, column));
	case SQLITE_FLOAT:
		return cell_exact(sqlite3_column_double(statement, column));
	case SQLITE_BLOB:
		return cell_blob(sqlite3_column_blob(statement, column),
		                 (size_t)sqlite3_column_bytes(statement, column));
	default:
		return cell_text(db_text(statement, column));
	}
}

static struct error *row_add(void *statement, struct table *table)
{
	struct error *error = NULL;
	if (!db_next(statement, &error))
		return error_wrap(error, "the query failed");
	struct cell *cells = table_add(table, cell_null());
	for (size_t i = 0; i < table->column_count; i++)
		cells[i] = cell_of_column(statement, (int)i);
	return NULL;
}

/* A repeated name would lose a column in JSON. */
static void columns_add(struct table *table, sqlite3_stmt *statement)
{
	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		AUTO_FREE char *key = string_copy(sqlite3_column_name(statement, i));
		while (table_find(table, key) < table->column_count)
			string_append(&key, ":%d", i + 1);
		table_add_column(table, (struct column){.key = key, .heading = key});
	}
}

static struct error *sql_run(struct invocation *invocation, const char *input,
                             const named_queries *queries, const struct render_options *output)
{
	const char *wanted = invocation->argv[optind], *sql = named_sql(queries, wanted);
	AUTO_FREE char *typed = NULL;
	if (!strcmp(wanted, "-"))
		wanted = getdelim(&typed, &(size_t){0}, '\0', stdin) < 0 ? "" : typed;
	else if (!sql && *wanted && !strpbrk(wanted, " \t\n(*") &&
	         strcasecmp(wanted, "select") != 0)
		return error_new("no query is named '%s'; 'c2cdb query --list' shows them", wanted);

	for (char **setting = &invocation->argv[optind + 1]; *setting; setting++)
		if (!strchr(*setting, '='))
			return error_usage("'%s' is not PARAMETER=VALUE; put SQL in quotes",
			                   *setting);

	AUTO_DB sqlite3 *db = NULL;
	TRY(invocation->open_input(input, NULL, &db));
	AUTO_STMT sqlite3_stmt *statement = NULL;
	TRY(statement_prepare(db, sql ? sql : wanted, &statement));
	TRY(parameters_bind(statement, &invocation->argv[optind + 1], sql != NULL));
	AUTO_TABLE struct table *table = table_create(NULL, 0);
	columns_add(table, statement);
	return render_rows(table, row_add, statement, output);
}

static struct error *query_run(struct invocation *invocation)
{
	const char *input = NULL;
	struct render_options output = {0};
	bool list = false;
	int option = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, ":i:", long_options,
	                             NULL)) != -1) {
		if (option == 'i')
			option_one_input(&input);
		else if (option == OPTION_FORMAT)
			TRY(format_parse(optarg, FORMAT_CSV, &output.format));
		else if (option == OPTION_LIST)
			list = true;
		else
			return option_error(option, invocation->argv);
	}
	if (list == (optind < invocation->argc))
		return error_usage("query takes one of SQL, a query's name and --list");
	CLEANUP(named_queries_free) named_queries queries = named_queries_load();
	return list ? queries_list(&queries, &output)
	            : sql_run(invocation, input, &queries, &output);
}

const struct command query_command = {
	.name = "query",
	.summary = "ask a database anything in SQL, or run a named query",
	.help = "usage: c2cdb query [OPTIONS] (SQL | NAME | -) [PARAMETER=VALUE...]\n"
		"       c2cdb query --list\n\n"
		"Runs one statement, read-only; - reads it from standard input. The views are\n"
		"samples, sightings, cachelines, hottest_line, fields, types, type_members, "
		"stacks,\n"
		"mappings, threads, cpus, nodes and recording: see 'man c2cdb-schema'.\n\n"
		"  -i, --input FILE     a database or a perf.data (default: c2c.db, then "
		"perf.data)\n"
		"      --format FORMAT  text, json or csv\n"
		"      --list           the named queries and their parameters\n\n"
		"Examples:\n"
		"  c2cdb query hot-lines\n"
		"  c2cdb query line-writers line=12\n"
		"  c2cdb query 'SELECT function, count(*) FROM samples WHERE contended GROUP BY "
		"1'\n"
		"  c2cdb query --format csv 'SELECT * FROM samples WHERE tid = :tid' tid=4242\n",
	.run = query_run,
};
