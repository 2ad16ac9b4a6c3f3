/* Prints the edits to source files as patch and git apply read them. */
#include "analyze/patch/sources.h"
#include "c2cdb/text.h"

enum {
	CONTEXT_LINES = 3
};

/* Whole lines of the file, and what replaces them. */
struct replacement {
	size_t start, end;
	char *text;
};

typedef VECTOR(struct replacement) replacement_list;

static void replacements_free(replacement_list *replacements)
{
	vector_for_each(each, replacements)
		free(each->text);
	vector_free(replacements);
}

static int edit_compare(const void *left, const void *right)
{
	const struct edit *first = left, *second = right;
	int order = COMPARE(first->start, second->start);
	order = order ? order : COMPARE(first->end, second->end);
	return order ? order : COMPARE(first->number, second->number);
}

static size_t line_start(const char *text, size_t at)
{
	const char *newline = memrchr(text, '\n', at);
	return newline ? (size_t)(newline - text) + 1 : 0;
}

static size_t line_end(const char *text, size_t at)
{
	const char *newline = strchrnul(text + at, '\n');
	return (size_t)(newline - text) + (*newline != '\0');
}

static size_t lines_count(const char *text, size_t start, size_t end)
{
	size_t count = 0;
	for (; start < end; start = line_end(text, start))
		count++;
	return count;
}

/* New lines end as the file's do. */
static void text_append_lines(char **text, const char *added, bool has_returns)
{
	for (size_t length; *added; added += length + (added[length] == '\n')) {
		length = strcspn(added, "\n");
		bool needs_return = has_returns && (!length || added[length - 1] != '\r');
		string_append(text, "%.*s%s", (int)length, added,
		              !added[length] ? ""
		              : needs_return ? "\r\n"
		                             : "\n");
	}
}

/* Leaves out the lines at either end that stay as they are. */
static void replacement_trim(struct replacement *replacement, const char *old)
{
	char *text = replacement->text;
	for (size_t length; *text && replacement->start < replacement->end &&
	                    (length = line_end(text, 0)) ==
	                            line_end(old, replacement->start) - replacement->start &&
	                    !memcmp(text, old + replacement->start, length);) {
		memmove(text, text + length, strlen(text + length) + 1);
		replacement->start += length;
	}
	while (*text && replacement->start < replacement->end) {
		size_t last = line_start(old, replacement->end - 1);
		char *own = text + line_start(text, strlen(text) - 1);
		if (strlen(own) != replacement->end - last ||
		    memcmp(own, old + last, strlen(own)) != 0)
			break;
		*own = '\0';
		replacement->end = last;
	}
}

static struct error *replacements_make(struct source_text *source, replacement_list *replacements)
{
	vector_sort(&source->edits, edit_compare);
	const char *old = source->text;
	bool has_returns = strstr(old, "\r\n");
	for (size_t i = 0; i < source->edits.count;) {
		struct replacement *replacement = vector_add(replacements);
		size_t done = replacement->start = line_start(old, source->edits.items[i].start);
		do {
			const struct edit *edit = &source->edits.items[i++];
			if (edit->start < done)
				return error_new(
					"%s:%zu: two changes meet here; take one finding at a "
					"time with --finding",
					source->path, lines_count(old, 0, edit->start + 1));
			string_append(&replacement->text, "%.*s", (int)(edit->start - done),
			              old + done);
			text_append_lines(&replacement->text, edit->text, has_returns);
			done = edit->end;
			replacement->end = line_end(old, done);
		} while (i < source->edits.count &&
		         line_start(old, source->edits.items[i].start) <= done);
		string_append(&replacement->text, "%.*s", (int)(replacement->end - done),
		              old + done);
		replacement_trim(replacement, old);
		if (replacement->start == replacement->end && !*replacement->text)
			free(replacements->items[--replacements->count].text);
	}
	return NULL;
}

static void lines_write(FILE *stream, char mark, const char *text, size_t start, size_t end)
{
	for (size_t at = start, next; at < end; at = next) {
		next = line_end(text, at);
		fprintf(stream, "%c%.*s%s", mark, (int)(next - at), text + at,
		        text[next - 1] == '\n' ? "" : "\n\\ No newline at end of file\n");
	}
}

/* Writes the replacements from FIRST to LAST. *GROWTH is the lines that earlier hunks added. */
static void hunk_write(FILE *stream, const char *old, const struct replacement *first,
                       const struct replacement *last, size_t *growth)
{
	size_t start = first->start, end = last->end;
	for (int i = 0; i < CONTEXT_LINES; i++) {
		start = start ? line_start(old, start - 1) : 0;
		end = line_end(old, end);
	}
	size_t number = lines_count(old, 0, start) + 1, count = lines_count(old, start, end),
	       added = 0;
	for (const struct replacement *each = first; each <= last; each++)
		added += lines_count(each->text, 0, strlen(each->text)) -
		         lines_count(old, each->start, each->end);
	fprintf(stream, "@@ -%zu,%zu +%zu,%zu @@\n", number, count, number + *growth,
	        count + added);
	*growth += added;
	for (const struct replacement *each = first; each <= last; start = each++->end) {
		lines_write(stream, ' ', old, start, each->start);
		lines_write(stream, '-', old, each->start, each->end);
		lines_write(stream, '+', each->text, 0, strlen(each->text));
	}
	lines_write(stream, ' ', old, start, end);
}

static struct error *source_diff_write(FILE *stream, struct source_text *source)
{
	CLEANUP(replacements_free) replacement_list all = {0};
	TRY(replacements_make(source, &all));
	if (!all.count)
		return NULL;
	AUTO_FREE char *printable = text_printable(source->path);
	if (strcmp(printable, source->path) != 0)
		return error_new("%s: a patch cannot name this file", source->path);
	/* A tab tells patch where a name with spaces ends. */
	const char *tab = strchr(source->path, ' ') ? "\t" : "";
	fprintf(stream, "--- a/%s%s\n+++ b/%s%s\n", source->path, tab, source->path, tab);
	size_t growth = 0;
	for (size_t first = 0, last = 0; first < all.count; first = ++last) {
		while (last + 1 < all.count &&
		       lines_count(source->text, all.items[last].end, all.items[last + 1].start) <=
		               2UL * CONTEXT_LINES)
			last++;
		hunk_write(stream, source->text, &all.items[first], &all.items[last], &growth);
	}
	return NULL;
}

struct error *source_tree_diff(struct source_tree *tree, char **diff)
{
	size_t size = 0;
	FILE *stream = memory_checked(open_memstream(diff, &size));
	struct error *error = NULL;
	vector_for_each(source, &tree->opened)
		error = error ? error : source_diff_write(stream, *source);
	fclose(stream);
	return error;
}
