#include "collect/perfdata/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>

#include "c2cdb/text.h"
#include "collect/perfdata/file_header.h"
#include "collect/perfdata/scan.h"

enum {
	/* Beyond this many, the earliest record is given out without waiting for earlier ones. */
	WAITING_RUN_LIMIT = 1 << 18
};

struct perf_reader {
	char *name;
	struct scan scan;
	VECTOR(struct scanned_file) files;
	size_t current_file;
	int spool;
	VECTOR(int) descriptors;
	uint64_t skipped[DECODE_UNKNOWN_EVENT + 1];
	uint64_t last_forced_ns;
	struct perf_record record;
};

/* Takes DESCRIPTOR. */
static struct error *reader_add_file(struct perf_reader *reader, int descriptor)
{
	if (descriptor < 0 && errno == EACCES)
		return error_new(
			"%m; only the user who recorded it may read it, so after sudo perf, "
			"take it over with sudo chown");
	if (descriptor < 0 && errno == EMFILE)
		return error_new("%m; raise the limit with ulimit -n");
	if (descriptor < 0)
		return error_new("%m");
	vector_push(&reader->descriptors, descriptor);
	struct stat status;
	if (fstat(descriptor, &status))
		return error_new("%m");
	if (isatty(descriptor))
		return error_new("it is a terminal, not a perf.data recording");
	bool seekable = S_ISREG(status.st_mode);
	vector_add(&reader->files)->stream = (struct stream){
		.descriptor = descriptor,
		.seekable = seekable,
		.end_offset = seekable ? (uint64_t)status.st_size : UINT64_MAX,
	};
	return NULL;
}

static struct error *reader_open_main(struct perf_reader *reader, int descriptor)
{
	TRY(reader_add_file(reader, descriptor));
	return file_header_read(&reader->files.items->stream, &reader->scan.preamble,
	                        &reader->spool);
}

static int is_data_file(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");
	return text_starts_with(entry->d_name, "data.") && *number &&
	       !number[strspn(number, "0123456789")];
}

static struct error *reader_add_data_file(struct perf_reader *reader, const char *folder,
                                          const char *name)
{
	AUTO_FREE char *path = string_format("%s/%s", folder, name);
	TRY(error_wrap(reader_add_file(reader, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)), "%s",
	               name));
	reader->files.items[reader->files.count - 1].stream.unread.swapped =
		reader->scan.preamble.decoder.swapped;
	reader->scan.preamble.has_data_files = true;
	return NULL;
}

static struct error *reader_open_data_files(struct perf_reader *reader, const char *folder)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_data_file, versionsort);
	struct error *error = count < 0 ? error_new("%m") : NULL;
	for (int index = 0; index < count; index++) {
		AUTO_FREE char *due = string_format("data.%d", index);
		if (strcmp(entries[index]->d_name, due) != 0 && index == count - 1)
			preamble_warn(&reader->scan.preamble,
			              "some of the files from data.0 to %s are missing, with their "
			              "samples",
			              entries[index]->d_name);
		if (!error)
			error = reader_add_data_file(reader, folder, entries[index]->d_name);
		free(entries[index]);
	}
	return error;
}

/* Its data files are looked for even if an unfinished header names none. */
static struct error *reader_open_directory(struct perf_reader *reader, const char *folder)
{
	AUTO_FREE char *path = string_format("%s/data", folder);
	struct stat status;
	if (stat(path, &status) ? errno == ENOENT : !S_ISREG(status.st_mode))
		return error_new(
			"it is a directory, and not one from perf record --threads; name the "
			"perf.data in it");
	TRY(reader_open_main(reader, open(path, O_RDONLY | O_CLOEXEC)));
	return reader_open_data_files(reader, folder);
}

static struct error *reader_open_files(struct perf_reader *reader, const char *path)
{
	struct stat status;
	if (!strcmp(path, "-"))
		return reader_open_main(reader, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return reader_open_directory(reader, path);
	TRY(reader_open_main(reader, open(path, O_RDONLY | O_CLOEXEC)));
	/* The main file of a directory stands for all of it. */
	AUTO_FREE char *copy = string_copy(path);
	if (reader->scan.preamble.has_data_files && !strcmp(basename(copy), "data"))
		return reader_open_data_files(reader, dirname(copy));
	return NULL;
}

static bool reader_has_input(const struct perf_reader *reader)
{
	return reader->current_file < reader->files.count;
}

static struct error *reader_scan(struct perf_reader *reader)
{
	struct scanned_file *file = &reader->files.items[reader->current_file];
	TRY(scan_step(&reader->scan, file));
	if (file->ended) {
		scanned_file_free(file);
		reader->current_file++;
	}
	return NULL;
}

static struct error *reader_start(struct perf_reader *reader, const char *path)
{
	struct scan *scan = &reader->scan;
	TRY(reader_open_files(reader, path));
	if (scan->preamble.has_data_files && reader->files.count == 1)
		preamble_warn(&scan->preamble,
		              "the recording's samples are in the files data.0, "
		              "data.1 and so on; name the directory that holds them");
	/* A pipe describes itself before its first record from the kernel. */
	while (reader_has_input(reader) && !scan->merge.heap.count)
		TRY(reader_scan(reader));
	if (!scan->preamble.header.events.count)
		return error_new(
			"it is cut short or damaged inside its header, and describes no event");
	return NULL;
}

struct error *perf_reader_open(const char *path, struct perf_reader **reader)
{
	CLEANUP(perf_reader_close_at_exit)
	struct perf_reader *opened = memory_zeroed(1, sizeof(*opened));
	opened->name = string_copy(strcmp(path, "-") ? path : "standard input");
	opened->spool = -1;
	opened->scan.merge.decoder = &opened->scan.preamble.decoder;
	TRY(error_wrap(reader_start(opened, path), "cannot read %s", opened->name));
	*reader = TAKE(opened);
	return NULL;
}

void perf_reader_close(struct perf_reader *reader)
{
	vector_for_each(file, &reader->files)
		scanned_file_free(file);
	vector_for_each(descriptor, &reader->descriptors)
		close(*descriptor);
	close_at_exit(&reader->spool);
	merge_free(&reader->scan.merge);
	spe_trace_free(&reader->scan.spe);
	preamble_free(&reader->scan.preamble);
	vector_free(&reader->files);
	vector_free(&reader->descriptors);
	free(reader->name);
	free(reader);
}

const struct perf_header *perf_reader_header(const struct perf_reader *reader)
{
	return &reader->scan.preamble.header;
}

/* Scans until the earliest waiting record cannot be overtaken, or the input ends. */
static struct error *reader_settle(struct perf_reader *reader)
{
	const struct merge *merge = &reader->scan.merge;
	while (reader_has_input(reader) &&
	       (!merge->heap.count || merge->heap.items->time_ns > reader->scan.settled_ns)) {
		if (merge->heap.count >= WAITING_RUN_LIMIT) {
			if (merge->heap.items->time_ns < reader->last_forced_ns)
				preamble_warn(
					&reader->scan.preamble,
					"the recording is too disordered to sort; some samples "
					"may be matched to the wrong mapping");
			reader->last_forced_ns = merge->heap.items->time_ns;
			break;
		}
		TRY(reader_scan(reader));
	}
	return NULL;
}

static enum decode_result reader_decode(struct perf_reader *reader, const uint8_t *bytes,
                                        size_t size)
{
	struct scan *scan = &reader->scan;
	struct cursor start = {bytes, size, .swapped = scan->preamble.decoder.swapped};
	if (scan->spe.present && cursor_u32(&start) == RECORD_SPE_SAMPLE)
		return spe_trace_decode(&scan->spe, &scan->preamble, bytes, size, &reader->record);
	enum decode_result result =
		record_decode(&scan->preamble.decoder, bytes, size, &reader->record);
	if (scan->spe.present && result == DECODE_DONE)
		spe_trace_follow(&scan->spe, &reader->record);
	return result;
}

static void reader_warn_of_losses(struct perf_reader *reader)
{
	static const char *const causes[] = {
		[DECODE_MALFORMED] = "too short for the fields that the header promises",
		[DECODE_UNKNOWN_EVENT] = "from an event that the header does not list",
	};
	for (size_t result = DECODE_MALFORMED; result < ARRAY_COUNT(causes); result++) {
		uint64_t count = reader->skipped[result];
		if (count)
			preamble_warn(&reader->scan.preamble, "left out %" PRIu64 " record%s %s",
			              count, text_plural(count), causes[result]);
	}
	uint64_t overflows = reader->scan.spe.overflows;
	if (overflows)
		preamble_warn(&reader->scan.preamble,
		              "the SPE buffer overflowed %" PRIu64
		              " time%s, and an unknown number of "
		              "samples was lost; record with a longer period (-c)",
		              overflows, text_plural(overflows));
}

static struct error *reader_advance(struct perf_reader *reader, const struct perf_record **record)
{
	struct merge *merge = &reader->scan.merge;
	for (*record = NULL;;) {
		TRY(merge_release(merge));
		TRY(reader_settle(reader));
		if (!merge->heap.count) {
			reader_warn_of_losses(reader);
			return NULL;
		}
		const uint8_t *bytes = NULL;
		size_t size = 0;
		TRY(merge_take(merge, &bytes, &size));
		enum decode_result result = reader_decode(reader, bytes, size);
		if (result == DECODE_DONE) {
			*record = &reader->record;
			return NULL;
		}
		reader->skipped[result]++;
	}
}

struct error *perf_reader_next(struct perf_reader *reader, const struct perf_record **record)
{
	return error_wrap(reader_advance(reader, record), "cannot read %s", reader->name);
}

const string_list *perf_reader_warnings(const struct perf_reader *reader)
{
	return &reader->scan.preamble.warnings;
}

double perf_reader_progress(const struct perf_reader *reader)
{
	double scanned = 0, total = 0;
	vector_for_each(file, &reader->files) {
		if (!file->stream.seekable)
			return -1;
		scanned += (double)file->stream.next_offset;
		total += (double)file->stream.end_offset;
	}
	const struct merge *merge = &reader->scan.merge;
	if (!merge->bytes_added)
		return 0;
	return scanned / total * (double)merge->bytes_taken / (double)merge->bytes_added;
}
