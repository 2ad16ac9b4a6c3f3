/* A series of "KEY VALUE" entries, each ended by a NUL so that text needs no escapes. */
#include "collect/perfdata/side_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "c2cdb/file.h"
#include "c2cdb/map.h"
#include "collect/perfdata/encode.h"

#define FIRST_ENTRY "c2cdb-side-file 1"

enum {
	SIZE_LIMIT = 256 << 20
};

char *side_file_path(const char *recording)
{
	return string_format("%s.c2cdb", recording);
}

/*
 * Of the first event and its first id, which record picks at random. Both are at the start from
 * the first moment, and stay as they are even in a cut file.
 */
uint64_t recording_fingerprint(const char *recording)
{
	struct {
		uint64_t attr[WRITTEN_ATTR_BYTES / sizeof(uint64_t)], ids_offset;
	} event = {0};
	uint64_t hash = 0;
	AUTO_CLOSE int file = open(recording, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (pread(file, &event, sizeof(event), FILE_HEADER_BYTES) < 0)
		return 0;
	error_free(file_read_at(file, &hash, sizeof(hash), event.ids_offset));
	for (size_t i = 0; i < ARRAY_COUNT(event.attr); i++)
		hash = hash_mix(hash + event.attr[i]);
	return hash;
}

/* Reads exactly COUNT decimal numbers. */
static bool numbers_parse(const char *text, uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end = NULL;
		numbers[i] = strtoull(text, &end, 10);
		if (end == text)
			return false;
		text = end;
	}
	return !*text;
}

static bool text_replace(char **field, const char *value)
{
	free(*field);
	*field = string_copy(value);
	return true;
}

static bool span_parse(time_spans *spans, const char *value)
{
	uint64_t times[2];
	if (!numbers_parse(value, times, 2) || times[1] < times[0] ||
	    (spans->count && times[0] < spans->items[spans->count - 1].start_ns))
		return false;
	vector_push(spans, (struct time_span){times[0], times[1]});
	return true;
}

static bool home_parse(struct side_file *side, const char *value)
{
	uint64_t fields[3];
	if (!numbers_parse(value, fields, 3) || fields[0] > INT32_MAX || fields[1] >= NODE_LIMIT)
		return false;
	vector_push(&side->page_nodes,
	            (struct page_home){(int32_t)fields[0], (uint16_t)fields[1], fields[2]});
	return true;
}

static bool word_parse(struct side_file *side, const char *value)
{
	uint64_t fields[6];
	if (!numbers_parse(value, fields, 6) || fields[0] > INT32_MAX || fields[1] > 8 ||
	    fields[5] < fields[4])
		return false;
	vector_push(&side->words, (struct steady_word){(int32_t)fields[0], (uint8_t)fields[1],
	                                               fields[2], fields[3], fields[4], fields[5]});
	return true;
}

static bool discount_parse(struct side_file *side, const char *value)
{
	uint64_t fields[5];
	if (!numbers_parse(value, fields, 5) || fields[0] > INT32_MAX ||
	    fields[1] > DISCOUNT_LIMIT || fields[4] < fields[3])
		return false;
	vector_push(&side->discounts, (struct discount){(int32_t)fields[0], (uint8_t)fields[1],
	                                                fields[2], fields[3], fields[4]});
	return true;
}

/* Keys of later versions are skipped. */
static bool entry_parse(struct side_file *side, char *entry, uint64_t *fingerprint)
{
	const char *key = strsep(&entry, " ");
	if (!entry)
		return false;
	if (!strcmp(key, "recording"))
		return numbers_parse(entry, fingerprint, 1);
	if (!strcmp(key, "command"))
		return text_replace(&side->command, entry);
	if (!strcmp(key, "source-reason"))
		return text_replace(&side->source_reason, entry);
	if (!strcmp(key, "label"))
		return text_replace(&side->label, entry);
	if (!strcmp(key, "cpu-time"))
		return numbers_parse(entry, &side->cpu_time_ns, 1);
	if (!strcmp(key, "windowed-cpu-time"))
		return numbers_parse(entry, &side->windowed_cpu_ns, 1);
	if (!strcmp(key, "burst"))
		return span_parse(&side->bursts, entry);
	if (!strcmp(key, "starved"))
		return span_parse(&side->starved, entry);
	if (!strcmp(key, "gap"))
		return text_replace(&side->gap_reason, entry);
	if (!strcmp(key, "home"))
		return home_parse(side, entry);
	if (!strcmp(key, "word"))
		return word_parse(side, entry);
	if (!strcmp(key, "discount"))
		return discount_parse(side, entry);
	side->unfinished |= !strcmp(key, "state") && !strcmp(entry, "unfinished");
	side->kernel_refused |= !strcmp(key, "refused") && !strcmp(entry, "kernel");
	if (!strcmp(key, "note"))
		vector_push(&side->notes, string_copy(entry));
	return true;
}

static struct error *entries_parse(FILE *file, struct side_file *side, uint64_t *fingerprint)
{
	AUTO_FREE char *entry = NULL;
	size_t capacity = 0;
	if (getdelim(&entry, &capacity, '\0', file) < 0 || strcmp(entry, FIRST_ENTRY) != 0)
		return error_new("not a side file of this version of c2cdb");
	for (size_t number = 2; getdelim(&entry, &capacity, '\0', file) >= 0; number++)
		/* An append may have been cut short. */
		if (!(side->unfinished && feof(file)) && !entry_parse(side, entry, fingerprint))
			return error_new("entry %zu is damaged", number);
	return ferror(file) ? error_errno("reading") : NULL;
}

struct error *side_file_read(const char *recording, struct side_file *side)
{
	AUTO_FREE char *path = side_file_path(recording);
	struct stat status;
	if (stat(path, &status))
		return NULL;
	if (!S_ISREG(status.st_mode) || status.st_size > SIZE_LIMIT)
		return error_new("%s: not a regular file of at most %d MiB", path,
		                 SIZE_LIMIT >> 20);
	AUTO_FILE FILE *file = fopen(path, "re");
	if (!file)
		return error_errno("%s", path);
	uint64_t fingerprint = 0;
	struct error *error = entries_parse(file, side, &fingerprint);
	if (error || (fingerprint && fingerprint != recording_fingerprint(recording)))
		side_file_free(side);
	if (error)
		string_append(&error->message, "; move it away to import the recording without it");
	return error_wrap(error, "%s", path);
}

static void text_print(FILE *file, const char *key, const char *value)
{
	if (value)
		fprintf(file, "%s %s%c", key, value, '\0');
}

static void spans_print(FILE *file, const char *key, const time_spans *spans, size_t first)
{
	for (size_t i = first; i < spans->count; i++)
		fprintf(file, "%s %" PRIu64 " %" PRIu64 "%c", key, spans->items[i].start_ns,
		        spans->items[i].end_ns, '\0');
}

static void entries_print(FILE *file, const struct side_file *side, uint64_t fingerprint)
{
	fprintf(file, FIRST_ENTRY "%crecording %" PRIu64 "%c", '\0', fingerprint, '\0');
	text_print(file, "command", side->command);
	text_print(file, "source-reason", side->source_reason);
	text_print(file, "label", side->label);
	text_print(file, "gap", side->gap_reason);
	fprintf(file, "cpu-time %" PRIu64 "%c", side->cpu_time_ns, '\0');
	fprintf(file, "windowed-cpu-time %" PRIu64 "%c", side->windowed_cpu_ns, '\0');
	text_print(file, "state", side->unfinished ? "unfinished" : NULL);
	text_print(file, "refused", side->kernel_refused ? "kernel" : NULL);
	vector_for_each(note, &side->notes)
		text_print(file, "note", *note);
	spans_print(file, "burst", &side->bursts, 0);
	spans_print(file, "starved", &side->starved, 0);
	vector_for_each(home, &side->page_nodes)
		fprintf(file, "home %d %u %" PRIu64 "%c", home->pid, home->node, home->address,
		        '\0');
	vector_for_each(word, &side->words)
		fprintf(file, "word %d %u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "%c",
		        word->pid, word->size, word->address, word->value, word->first_ns,
		        word->last_ns, '\0');
	vector_for_each(discount, &side->discounts)
		fprintf(file, "discount %d %u %" PRIu64 " %" PRIu64 " %" PRIu64 "%c", discount->tid,
		        discount->percent, discount->ip, discount->start_ns, discount->end_ns,
		        '\0');
}

struct error *side_file_write(const char *recording, const struct side_file *side)
{
	AUTO_FREE char *path = side_file_path(recording);
	AUTO_FREE char *temporary = string_format("%s.XXXXXX", path);
	int descriptor = mkostemp(temporary, O_CLOEXEC);
	if (descriptor < 0)
		return error_errno("%s", path);
	AUTO_FILE FILE *file = memory_checked(fdopen(descriptor, "w"));
	entries_print(file, side, recording_fingerprint(recording));
	if (!fflush(file) && !ferror(file) && !rename(temporary, path))
		return NULL;
	struct error *error = error_errno("%s", path);
	unlink(temporary);
	return error;
}

void side_file_append(const char *recording, const struct side_file *side,
                      struct side_file_progress *progress)
{
	uint64_t starved_ns =
		side->starved.count ? side->starved.items[side->starved.count - 1].end_ns : 0;
	if (progress->bursts == side->bursts.count && progress->starved_until_ns == starved_ns)
		return;
	AUTO_FREE char *path = side_file_path(recording);
	int descriptor = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (descriptor < 0)
		return;
	AUTO_FILE FILE *file = memory_checked(fdopen(descriptor, "a"));
	spans_print(file, "burst", &side->bursts, progress->bursts);
	/* A starved span is written again each time that it has grown. */
	if (progress->starved_until_ns != starved_ns)
		spans_print(file, "starved", &side->starved, side->starved.count - 1);
	*progress = (struct side_file_progress){side->bursts.count, starved_ns};
}

void side_file_free(struct side_file *side)
{
	free(side->command);
	free(side->source_reason);
	free(side->label);
	free(side->gap_reason);
	vector_free(&side->starved);
	string_list_free(&side->notes);
	vector_free(&side->bursts);
	vector_free(&side->page_nodes);
	vector_free(&side->words);
	vector_free(&side->discounts);
	*side = (struct side_file){0};
}
