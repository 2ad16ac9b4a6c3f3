#include "analyze/fleet/accepted.h"

#include <ctype.h>

#include "analyze/findings/finding_id.h"
#include "analyze/findings/sets.h"
#include "c2cdb/file.h"
#include "c2cdb/text.h"

enum {
	FILE_LIMIT = 1 << 20
};

/* Besides blanks: the byte order mark and no-break space of editors, and the quotes of JSON. */
static const char separators[] = " \t\"',:;\xef\xbb\xbf\xc2\xa0";

static struct error *line_read(char *line, string_list *ids)
{
	line[strcspn(line, "#")] = '\0';
	char *rest = NULL, *id = strtok_r(line, separators, &rest);
	/* As copied from a report. */
	if (id && !strcmp(id, "id"))
		id = strtok_r(NULL, separators, &rest);
	if (!id)
		return NULL;
	for (char *digit = id; *digit; digit++)
		*digit = (char)tolower((unsigned char)*digit);
	if (strlen(id) != FINDING_ID_DIGITS || id[strspn(id, "0123456789abcdef")])
		return error_new("'%.40s' is not a finding's id, which is %d hexadecimal digits",
		                 id, FINDING_ID_DIGITS);
	name_set_add(ids, id);
	return NULL;
}

struct error *accepted_read(const char *path, string_list *ids)
{
	AUTO_FILE FILE *file = fopen(path, "re");
	AUTO_FREE char *text = memory_zeroed(FILE_LIMIT + 2, 1);
	size_t size = file ? fread(text, 1, FILE_LIMIT + 1, file) : 0;
	if (!file || ferror(file))
		return error_errno("%s", path);
	if (size > FILE_LIMIT)
		return error_new("%s: over 1 MiB, which is too much for a list of ids", path);
	if (strlen(text) < size)
		return error_new("%s: it has NUL bytes, as UTF-16 does; save it as UTF-8", path);
	size_t number = 1;
	for (char *line = text; *line;) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
		*end = '\0';
		TRY(error_wrap(line_read(line, ids), "%s:%zu", path, number));
		line = next;
		number++;
	}
	return NULL;
}
