#include "tests/support/harness.h"

#include <linux/perf_event.h>
#include <locale.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static string_list kept_texts;
static char *scratch;

static const char *text_keep(char *made)
{
	vector_push(&kept_texts, made);
	return made;
}

#define FORMATTED(format)                                                                          \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		const char *formatted = text_keep(string_vformat(format, arguments));              \
		va_end(arguments);                                                                 \
		formatted;                                                                         \
	})

const char *text(const char *format, ...)
{
	return FORMATTED(format);
}

static void variable_make_absolute(const char *name, const char *path)
{
	AUTO_FREE char *absolute = path && *path ? realpath(path, NULL) : NULL;
	if (absolute)
		setenv(name, absolute, 1);
}

void harness_start(int argc, char **argv)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	variable_make_absolute("SOURCE", ".");
	variable_make_absolute("BUILD", BUILD_DIRECTORY);
	variable_make_absolute("RECORDINGS", getenv("RECORDINGS"));
	setenv("PATH", text("%s:%s", getenv("BUILD"), getenv("PATH")), 1);
	unsetenv("DEBUGINFOD_URLS");
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
}

int harness_setup(void **state __attribute__((unused)))
{
	scratch = string_copy("/tmp/c2cdb-test-XXXXXX");
	if (!mkdtemp(scratch) || chdir(scratch) || system("mkdir test"))
		return -1;
	return chdir("test");
}

int harness_teardown(void **state __attribute__((unused)))
{
	int failed = chdir("/") || system(text("rm -rf %s", scratch));
	free(scratch);
	string_list_free(&kept_texts);
	return failed;
}

const char *file_read(const char *path)
{
	AUTO_FILE FILE *file = fopen(path, "r");
	if (!file)
		fail_msg("%s: %s", path, strerror(errno));
	char *contents = NULL;
	size_t size = 0;
	if (getdelim(&contents, &size, '\0', file) >= 0)
		return text_keep(contents);
	free(contents);
	return "";
}

void file_write(const char *path, const void *bytes, size_t size)
{
	AUTO_FILE FILE *file = fopen(path, "w");
	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
}

struct run run(const char *format, ...)
{
	int status = system(
		text("{ %s\n} </dev/null >%s/out 2>%s/err", FORMATTED(format), scratch, scratch));
	struct run result = {
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.out = file_read(text("%s/out", scratch)),
		.err = file_read(text("%s/err", scratch)),
	};
	/* A sanitizer's report must not pass for the failure that a test expects. */
	assert_lacks(result.err, "Sanitizer");
	return result;
}

const char *run_ok(const char *format, ...)
{
	const char *command = FORMATTED(format);
	struct run result = run("%s", command);
	if (result.status)
		fail_msg("status %d from: %s\n%s", result.status, command, result.err);
	return result.out;
}

static const char *rows_list(sqlite3_stmt *select)
{
	sqlite3_str *rows = sqlite3_str_new(NULL);
	struct error *error = NULL;
	for (const char *separator = ""; db_next(select, &error); separator = "\n")
		for (int i = 0; i < sqlite3_column_count(select); i++)
			sqlite3_str_appendf(rows, "%s%s", i ? "|" : separator,
			                    db_is_null(select, i) ? "NULL" : db_text(select, i));
	assert_ok(error);
	const char *listed = text("%s", sqlite3_str_length(rows) ? sqlite3_str_value(rows) : "");
	sqlite3_free(sqlite3_str_finish(rows));
	return listed;
}

const char *sql(const char *database, const char *format, ...)
{
	AUTO_DB sqlite3 *db = NULL;
	assert_int_equal(sqlite3_open_v2(database, &db, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
	AUTO_STMT sqlite3_stmt *select = NULL;
	assert_ok(db_prepare(db, FORMATTED(format), &select));
	return rows_list(select);
}

const char *json(const char *document, const char *path)
{
	AUTO_DB sqlite3 *db = NULL;
	assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
	AUTO_STMT sqlite3_stmt *select = NULL;
	assert_ok(db_prepare(db, "SELECT json_extract(?, ?)", &select));
	db_bind(select, "tt", document, path);
	return rows_list(select);
}

void skip_because(const char *reason)
{
	print_message("skipped: %s\n", reason);
	skip();
	abort();
}

void need_live_sampling(void)
{
#ifndef __x86_64__
	skip_because("the timer source needs x86-64");
#endif
	cpu_set_t cpus;
	if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) < 2)
		skip_because("live sampling needs two CPUs");
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(clock), .exclude_kernel = 1};
	AUTO_CLOSE int event = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
	if (event < 0)
		skip_because(text("perf_event_open: %m; 'c2cdb doctor' gives the remedy"));
}

void need_library(const char *name)
{
	if (*run("LD_PRELOAD=%s env true", name).err)
		skip_because(text("%s is not installed", name));
}

void need_program(const char *program)
{
	if (run("command -v %s", program).status)
		skip_because(text("%s is not installed", program));
}

const char *need_recordings(void)
{
	const char *folder = getenv("RECORDINGS");
	if (!folder || !*folder)
		skip_because("RECORDINGS does not name the folder of public recordings");
	return folder;
}

void check_contains(const char *haystack, const char *needle, bool wanted, const char *file,
                    int line)
{
	if ((strstr(haystack, needle) != NULL) == wanted)
		return;
	fprintf(stderr, "'%s' %s:\n%s\n", needle, wanted ? "is not in" : "must not be in",
	        haystack);
	_fail(file, line);
}

void check_error(struct error *error, const char *needle, const char *file, int line)
{
	const char *message = error ? text("%s", error->message) : NULL;
	error_free(error);
	if (message && needle) {
		check_contains(message, needle, true, file, line);
	} else if (message || needle) {
		print_error("%s\n", message ? message : "no error, where one was due");
		_fail(file, line);
	}
}
