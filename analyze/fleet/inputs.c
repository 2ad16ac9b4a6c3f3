#include "analyze/fleet/inputs.h"

#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>

#include "c2cdb/dictionary.h"

DEFINE_CLEANUP(FTS, fts_close)

bool input_is_folder(const char *path)
{
	struct stat status;
	AUTO_FREE char *header = string_format("%s/data", path);
	return !stat(path, &status) && S_ISDIR(status.st_mode) &&
	       (stat(header, &status) || !S_ISREG(status.st_mode));
}

static void file_add(const char *path, struct dictionary *seen, string_list *files)
{
	AUTO_FREE char *real = realpath(path, NULL);
	bool added = false;
	dictionary_number_text(seen, real ? real : path, &added);
	if (added)
		vector_push(files, string_copy(path));
}

static int entry_compare(const FTSENT **first, const FTSENT **second)
{
	return strverscmp((*first)->fts_name, (*second)->fts_name);
}

/* What cannot be read is listed too, so that it is named and not silently left out. */
static struct error *folder_list(char *path, struct dictionary *seen, string_list *files)
{
	CLEANUP(fts_close_at_exit)
	FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL, entry_compare);
	if (!walk)
		return error_errno("%s", path);
	size_t found = 0;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		bool is_folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DP ||
		                 entry->fts_info == FTS_DC;
		if (entry->fts_level && entry->fts_name[0] == '.') {
			fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR ||
		           (!is_folder && !fnmatch("*.db", entry->fts_name, FNM_CASEFOLD))) {
			file_add(entry->fts_path, seen, files);
			found++;
		}
	}
	return found ? NULL
	             : error_new("cannot read %s: it is a folder with no file named *.db; name the "
	                         "perf.data in it",
	                         path);
}

struct error *inputs_list(const string_list *paths, string_list *files)
{
	AUTO_DICTIONARY struct dictionary seen = {0};
	vector_for_each(path, paths) {
		if (input_is_folder(*path))
			TRY(folder_list(*path, &seen, files));
		else
			file_add(*path, &seen, files);
	}
	return NULL;
}
