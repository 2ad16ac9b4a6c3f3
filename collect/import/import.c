/* Runs the steps of an import into a draft, which becomes the database only when complete. */
#include "collect/import/import.h"

#include <sys/stat.h>

#include "c2cdb/file.h"
#include "c2cdb/message.h"
#include "collect/import/draft.h"
#include "collect/import/facts.h"
#include "collect/import/lines.h"

/* Prints the warnings unless QUIET, and keeps them for reports. */
static void notes_add(string_list *notes, const string_list *warnings, bool quiet)
{
	vector_for_each(warning, warnings) {
		if (!quiet)
			message_warn("%s", *warning);
		vector_push(notes, string_copy(*warning));
	}
}

struct import_request {
	const char *input, *output;
	const struct symbol_options *symbols;
	bool is_disposable;
};

static bool tally_lacks_most_code(const struct import_tally *tally)
{
	return 2 * tally->samples_lacking_file > tally->samples;
}

static struct error *database_write(struct import_input *input,
                                    const struct spooled_recording *spooled,
                                    const struct draft *draft, const struct import_request *request)
{
	CLEANUP(string_list_free) string_list notes = {0};
	CLEANUP(string_list_free) string_list event_warnings = {0};
	events_check(input->header, &event_warnings);
	notes_add(&notes, perf_reader_warnings(input->reader), false);
	notes_add(&notes, &event_warnings, false);

	AUTO_DB sqlite3 *db = NULL;
	TRY(db_create(draft->path, &db));
	CLEANUP(lines_result_free) struct lines_result lines = {0};
	TRY(lines_store(input, spooled, db, draft, &lines));
	notes_add(&notes, &lines.warnings, false);
	bool stays = !request->is_disposable || tally_lacks_most_code(&spooled->tally);
	notes_add(&notes, binaries_warnings(input->binaries, stays), request->symbols->quiet);
	return facts_store(input, spooled, &lines.census, &notes, db);
}

static struct error *steps_run(const struct import_request *request, struct draft *draft,
                               struct import_result *result)
{
	const char *output = request->output;
	CLEANUP(import_input_close) struct import_input input = {0};
	TRY(import_input_open(request->input, request->symbols, &input));
	TRY(draft_create(output, draft));
	CLEANUP(spooled_recording_free) struct spooled_recording spooled = {0};
	TRY(records_read(&input, output, &spooled));
	TRY(error_wrap(database_write(&input, &spooled, draft, request), "cannot write %s",
	               output));
	const struct import_tally *tally = &spooled.tally;
	*result = (struct import_result){tally->samples, tally->lost, tally->throttled,
	                                 tally_lacks_most_code(tally)};
	return NULL;
}

static struct error *draft_import(const struct import_request *request, struct draft *draft,
                                  struct import_result *result)
{
	struct error *error = steps_run(request, draft, result);
	progress_clear();
	return error;
}

struct error *import_check_output(const char *output)
{
	struct stat status;
	if (!*output || (!stat(output, &status) && !S_ISREG(status.st_mode)))
		return error_new("cannot write a database to '%s': it is not a regular file",
		                 output);
	/* With its output redirected it passes for one, and root could rename it. */
	if (text_starts_with(output, "/dev/std"))
		return error_new("cannot write a database to %s; name a file", output);
	AUTO_DRAFT struct draft draft = {0};
	return draft_create(output, &draft);
}

static bool paths_are_one_file(const char *first, const char *second)
{
	struct stat a, b;
	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static struct error *import_publish(const struct import_request *request,
                                    struct import_result *result)
{
	const char *input = request->input, *output = request->output;
	AUTO_FREE char *old = string_format("%s.old", output);
	if (!db_is_sqlite_file(input) &&
	    (paths_are_one_file(input, output) || paths_are_one_file(input, old)))
		return error_new(
			"writing %s would replace the recording %s; name another database with -o",
			output, input);
	TRY(import_check_output(output));
	AUTO_DRAFT struct draft draft = {0};
	TRY(draft_import(request, &draft, result));
	return draft_publish(&draft, output);
}

struct error *import_recording(const char *input, const char *output,
                               const struct symbol_options *symbols, struct import_result *result)
{
	return import_publish(&(struct import_request){input, output, symbols, false}, result);
}

struct error *import_disposable(const char *input, const char *output, struct import_result *result)
{
	return import_publish(
		&(struct import_request){input, output, &(struct symbol_options){0}, true}, result);
}

struct error *import_temporarily(const char *input, const struct symbol_options *symbols,
                                 sqlite3 **db)
{
	AUTO_FREE char *output = string_format("%s/%s", file_temporary_folder(), DEFAULT_DATABASE);
	AUTO_DRAFT struct draft draft = {0};
	TRY(draft_import(&(struct import_request){input, output, symbols, false}, &draft,
	                 &(struct import_result){0}));
	return db_open(draft.path, db);
}
