/* Runs the steps of an import into a draft, which becomes the database only when complete. */
#include "collect/import/import.h"

#include <sys/stat.h>

#include "c2cdb/file.h"
#include "c2cdb/message.h"
#include "collect/import/discounts.h"
#include "collect/import/draft.h"
#include "collect/import/importer.h"

void importer_warn(struct importer *importer, const char *warning)
{
	message_warn("%s", warning);
	vector_push(&importer->notes, string_copy(warning));
}

static void importer_free(struct importer *importer)
{
	if (importer->spool)
		spool_close(importer->spool);
	sleeps_free(&importer->sleeps);
	catalog_release(&importer->catalog);
	if (importer->tasks) {
		unwinder_free(importer->unwinder);
		tick_resolver_free(importer->resolver);
		binaries_free(importer->binaries);
		tasks_free(importer->tasks);
	}
	perf_reader_close_at_exit(&importer->reader);
	side_file_free(&importer->side);
	census_free(&importer->census);
	vector_free(&importer->events);
	string_list_free(&importer->notes);
	progress_clear();
}

static struct error *importer_open(struct importer *importer, const struct symbol_options *symbols)
{
	TRY(symbol_options_check(symbols));
	importer->quiet = symbols->quiet;
	TRY(perf_reader_open(importer->input, &importer->reader));
	TRY(side_file_read(importer->input, &importer->side));
	discounts_sort(&importer->side.discounts);
	importer->header = perf_reader_header(importer->reader);
	importer->tasks = tasks_new();
	importer->binaries = binaries_new(symbols, importer->header);
	importer->resolver = tick_resolver_new(importer->binaries, importer->tasks);
	tick_resolver_use_memory(importer->resolver, tick_memory_from(&importer->side.words));
	importer->unwinder = unwinder_new(importer->binaries, importer->tasks);
	importer->catalog = (struct catalog){.tasks = importer->tasks,
	                                     .binaries = importer->binaries,
	                                     .resolver = importer->resolver};
	return NULL;
}

static struct error *database_write(struct importer *importer, const struct draft *draft)
{
	AUTO_DB sqlite3 *db = NULL;
	TRY(db_create(draft->path, &db));
	TRY(importer_store_lines(importer, db, draft->descriptor));
	vector_for_each(warning, binaries_warnings(importer->binaries)) {
		if (!importer->quiet)
			message_warn("%s", *warning);
		vector_push(&importer->notes, string_copy(*warning));
	}
	return importer_store_facts(importer, db);
}

static struct error *draft_import(const char *input, const char *output,
                                  const struct symbol_options *symbols, struct draft *draft,
                                  struct import_result *result)
{
	CLEANUP(importer_free) struct importer importer = {.input = input, .output = output};
	TRY(importer_open(&importer, symbols));
	TRY(draft_create(output, draft));
	TRY(error_wrap(spool_open(draft->path, &importer.spool), "cannot write %s", output));
	TRY(importer_read_records(&importer));
	TRY(error_wrap(spool_seal(importer.spool), "cannot write %s", output));
	vector_for_each(warning, perf_reader_warnings(importer.reader))
		importer_warn(&importer, *warning);
	importer_check_events(&importer);
	TRY(error_wrap(database_write(&importer, draft), "cannot write %s", output));
	*result = (struct import_result){importer.tally.samples, importer_lost(&importer),
	                                 importer.tally.throttled};
	return NULL;
}

struct error *import_check_output(const char *output)
{
	struct stat status;
	if (!*output || (!stat(output, &status) && !S_ISREG(status.st_mode)))
		return error_new("cannot write a database to '%s': it is not a regular file",
		                 output);
	AUTO_DRAFT struct draft draft = {0};
	return draft_create(output, &draft);
}

static bool paths_are_one_file(const char *first, const char *second)
{
	struct stat a, b;
	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

struct error *import_recording(const char *input, const char *output,
                               const struct symbol_options *symbols, struct import_result *result)
{
	AUTO_FREE char *old = string_format("%s.old", output);
	if (!db_is_sqlite_file(input) &&
	    (paths_are_one_file(input, output) || paths_are_one_file(input, old)))
		return error_new(
			"writing %s would replace the recording %s; name another database with -o",
			output, input);
	TRY(import_check_output(output));
	AUTO_DRAFT struct draft draft = {0};
	TRY(draft_import(input, output, symbols, &draft, result));
	return draft_publish(&draft, output);
}

struct error *import_temporarily(const char *input, const struct symbol_options *symbols,
                                 sqlite3 **db)
{
	AUTO_FREE char *output = string_format("%s/%s", file_temporary_folder(), DEFAULT_DATABASE);
	AUTO_DRAFT struct draft draft = {0};
	TRY(draft_import(input, output, symbols, &draft, &(struct import_result){0}));
	return db_open(draft.path, db);
}
