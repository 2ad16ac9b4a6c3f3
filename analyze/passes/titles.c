#include "analyze/passes/titles.h"

#include <ctype.h>

#include "c2cdb/text.h"

char *type_in_words(const char *type)
{
	size_t start = strlen(type);
	while (start && type[start - 1] == ']') {
		const char *open = memrchr(type, '[', start);
		if (!open)
			return string_copy(type);
		start = (size_t)(open - type);
	}
	/* After a parenthesis the subscripts are those of what a pointer points to. */
	if (!type[start] || !start || type[start - 1] == ')')
		return string_copy(type);
	const char *count = type + start + 1, *close = strchr(count, ']');
	return string_format("array of %.*s%s%.*s%s", (int)(close - count), count,
	                     close > count ? " " : "", (int)start, type, close + 1);
}

/* Go's symbols and types start with their package, as those of no other language do. */
static bool finding_is_go_runtimes(const struct finding *finding)
{
	return text_starts_with(finding->title, "runtime.") &&
	       isalpha((unsigned char)finding->title[strlen("runtime.")]);
}

char *finding_title_words(const struct finding *finding)
{
	char *title = string_copy(finding->title);
	vector_for_each(object, &finding->lines.items[0]->detail->layout.objects) {
		const char *place = object->type ? strstr(title, object->type) : NULL;
		if (!place || (place > title && place[-1] != '(' && place[-1] != ' '))
			continue;
		AUTO_FREE char *words = type_in_words(object->type);
		AUTO_FREE char *before = title;
		title = string_format("%.*s%s%s", (int)(place - before), before, words,
		                      place + strlen(object->type));
	}
	if (finding_is_go_runtimes(finding))
		string_append(&title, ", the Go runtime's own");
	return title;
}

id_set finding_threads(const struct finding *finding)
{
	id_set threads = {0};
	vector_for_each(part, &finding->parts) {
		id_set_merge(&threads, &part->reads.threads);
		id_set_merge(&threads, &part->writes.threads);
	}
	return threads;
}

size_t threads_count_processes(const struct recording *recording, const id_set *threads)
{
	AUTO_MAP struct map pids = {0};
	vector_for_each(id, threads)
		if (recording_thread(recording, *id)->pid >= 0)
			map_entry(&pids, (uint64_t)recording_thread(recording, *id)->pid)->value =
				true;
	return pids.count;
}

bool threads_are_processes(const struct recording *recording, const id_set *threads)
{
	return threads->count > 1 && threads_count_processes(recording, threads) == threads->count;
}

/* The kernel names memory that has no file after the one that it makes up for it. */
static char *mapping_in_words(const char *path)
{
	if (!path || !strcmp(path, "//anon") || text_starts_with(path, "/dev/zero") ||
	    text_starts_with(path, "/anon_hugepage"))
		return string_copy("anonymous memory");
	const char *deleted = strstr(path, " (deleted)");
	int length = (int)(deleted ? (size_t)(deleted - path) : strlen(path));
	if (text_starts_with(path, "/SYSV"))
		return string_format("the System V segment with key 0x%.*s", length - 5, path + 5);
	bool is_memfd = text_starts_with(path, "/memfd:");
	return string_format("%.*s", length - is_memfd, path + is_memfd);
}

struct cell cell_sharing_processes(const struct analysis *analysis, const struct finding *finding)
{
	const struct stored_line *line = &finding->lines.items[0]->stored;
	AUTO_VECTOR id_set threads = finding_threads(finding);
	size_t processes = threads_count_processes(&analysis->recording, &threads);
	if (processes < 2 || line->kernel)
		return cell_null();
	AUTO_FREE char *mapping =
		mapping_in_words(recording_mapping(&analysis->recording, line->mapping)->path);
	return cell_format("%zu processes share %s", processes, mapping);
}
