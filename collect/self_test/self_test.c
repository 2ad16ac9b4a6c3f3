#include "collect/self_test/self_test.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>

#include "c2cdb/text.h"
#include "collect/import/import.h"
#include "collect/record/diagnosis.h"
#include "collect/record/output/machine.h"
#include "collect/record/session.h"
#include "collect/self_test/answers.h"

#define RECORDING_NS (500 * MILLISECOND_NS)

static const struct {
	const char *file, *title;
} subject_names[SUBJECT_KIND_COUNT] = {
	[SUBJECT_FALSE] = {"false", "false sharing"},
	[SUBJECT_TRUE] = {"true", "true sharing"},
	[SUBJECT_PADDED] = {"padded", "no sharing"},
	[SUBJECT_REMOTE] = {"remote", "remote memory"},
};

struct self_test {
	const struct host *host;
	const char *folder;
	FILE *stream;
	struct perf_header machine;
	size_t passed, failed;
	bool timer_passed;
};

/* What an earlier self-test left at PATH, and beside it. */
static void recording_remove(const char *path)
{
	AUTO_FREE char *pattern = string_format("%s*", path);
	glob_t found;
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
}

static struct error *subject_record(const struct self_test *test, const struct plan *plan,
                                    struct subject *subject, const char *path)
{
	recording_remove(path);
	TRY(subject_start(subject));
	struct record_request request = {.pids = {&subject->pid, 1, 1},
	                                 .duration_ns = RECORDING_NS};
	struct session_result result = {0};
	uint64_t start_ns = test->host->now_ns();
	struct error *error = session_record(test->host, &request, plan, path, &result);
	free(result.moved_to);
	TRY(error);
	/* The session takes Ctrl-C as the end of one recording; here it must end them all. */
	if (test->host->now_ns() - start_ns < RECORDING_NS)
		raise(SIGINT);
	return NULL;
}

static struct error *subject_try(const struct self_test *test, const struct plan *plan,
                                 struct subject *subject, char **evidence)
{
	AUTO_FREE char *path =
		string_format("%s/%s-%s.data", test->folder, source_names[plan->source],
	                      subject_names[subject->kind].file);
	struct error *error = subject_record(test, plan, subject, path);
	subject_stop(subject);
	TRY(error);
	AUTO_DB sqlite3 *db = NULL;
	TRY(import_temporarily(path, &(struct symbol_options){.offline = true, .quiet = true},
	                       &db));
	return answer_check(db, subject, evidence);
}

static void source_try(struct self_test *test, const struct plan *plan)
{
	size_t failed_before = test->failed;
	fprintf(test->stream, "\nSelf-test of the %s source\n", source_names[plan->source]);
	for (enum subject_kind kind = 0; kind < SUBJECT_KIND_COUNT; kind++) {
		fflush(test->stream);
		struct subject subject;
		AUTO_FREE char *evidence = NULL;
		struct error *obstacle = subject_plan(&test->machine, kind, &subject);
		struct error *error = obstacle ?: subject_try(test, plan, &subject, &evidence);
		diagnosis_row_print(test->stream, subject_names[kind].title,
		                    obstacle ? "skip"
		                    : error  ? "FAIL"
		                             : "pass",
		                    error ? error->message : evidence);
		test->passed += !error;
		test->failed += error && !obstacle;
		error_free(error);
	}
	test->timer_passed |= plan->source == SOURCE_TIMER && test->failed == failed_before;
}

static struct error *folder_prepare(const char *folder)
{
	struct stat status;
	if (mkdir(folder, 0700) && errno != EEXIST)
		return error_errno("cannot create %s for the recordings", folder);
	if (lstat(folder, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		return error_new("%s is not a folder of yours; remove it, or run this elsewhere",
		                 folder);
	return NULL;
}

static void self_test_free(struct self_test *test)
{
	perf_header_free(&test->machine);
}

struct error *self_test_run(const struct host *host, const char *folder, FILE *stream)
{
	TRY(folder_prepare(folder));
	CLEANUP(self_test_free) struct self_test test = {host, folder, .stream = stream};
	machine_describe(host, &test.machine);
	for (enum source source = SOURCE_PEBS; source < SOURCE_COUNT; source++) {
		CLEANUP(plan_free) struct plan plan = {0};
		struct error *obstacle =
			plan_make(host, &(struct sampling){.source = source}, &plan);
		bool finds_addresses =
			source != SOURCE_TIMER || !strcmp(test.machine.architecture, "x86_64");
		if (!obstacle && finds_addresses)
			source_try(&test, &plan);
		error_free(obstacle);
	}
	fflush(stream);
	if (!test.passed && !test.failed) {
		rmdir(folder);
		return error_new("nothing could be tested here");
	}
	if (test.failed)
		return error_new(
			"%zu of %zu checks failed. If that happens on an idle machine too, do "
			"not trust that source%s; send this output and %s/ with a bug report",
			test.failed, test.failed + test.passed,
			test.timer_passed ? ", and record with --source timer" : "", folder);
	fprintf(stream, "\nAll %zu checks passed. The recordings are in %s/.\n", test.passed,
	        folder);
	return NULL;
}
