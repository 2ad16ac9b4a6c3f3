#include "analyze/patch/sources.h"

#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>

#include "c2cdb/file.h"
#include "c2cdb/text.h"

enum {
	/* Several times the Linux tree. A larger folder is a home directory, given by mistake. */
	TREE_FILE_LIMIT = 500000,
	SOURCE_SIZE_LIMIT = 64 << 20,
};

static enum language path_language(const char *path)
{
	static const char *const patterns[LANGUAGE_COUNT] = {
		[LANGUAGE_C] = "*.@(c|h|inc)",
		[LANGUAGE_CXX] = "*.@(cpp|cc|cxx|c++|C|hpp|hh|hxx|h++|H|ipp|tcc|tpp|inl)",
		[LANGUAGE_RUST] = "*.rs",
		[LANGUAGE_GO] = "*.go",
	};
	for (enum language i = 0; i < LANGUAGE_COUNT; i++)
		if (patterns[i] && !fnmatch(patterns[i], path, FNM_EXTMATCH))
			return i;
	return LANGUAGE_UNKNOWN;
}

/* NULL unless it is a regular file that can be read: patch does not follow a link. */
static char *tree_file_text(const struct source_tree *tree, const char *path)
{
	AUTO_FREE char *whole = string_format("%s/%s", tree->directory, path);
	struct stat status;
	return !lstat(whole, &status) && S_ISREG(status.st_mode) &&
	                       status.st_size < SOURCE_SIZE_LIMIT
	               ? file_text(whole)
	               : NULL;
}

/* Takes TEXT. */
static struct source_text *source_add(struct source_tree *tree, const char *path, char *text)
{
	vector_for_each(known, &tree->opened)
		if (!strcmp((*known)->path, path)) {
			free(text);
			return *known;
		}
	struct source_text *source = memory_zeroed(1, sizeof(*source));
	*source = (struct source_text){string_copy(path), path_language(path), .text = text};
	tokens_read(&source->tokens, text, source->language);
	vector_push(&tree->opened, source);
	return source;
}

void source_tree_forget_edits(struct source_tree *tree)
{
	vector_for_each(source, &tree->opened) {
		vector_for_each(edit, &(*source)->edits)
			free(edit->text);
		vector_free(&(*source)->edits);
	}
}

void source_tree_free(struct source_tree *tree)
{
	source_tree_forget_edits(tree);
	vector_for_each(source, &tree->opened) {
		free((*source)->path);
		free((*source)->text);
		vector_free(&(*source)->tokens.all);
		free(*source);
	}
	vector_free(&tree->opened);
	string_list_free(&tree->paths);
}

static int entry_compare(const FTSENT **first, const FTSENT **second)
{
	return strcmp((*first)->fts_name, (*second)->fts_name);
}

static struct error *tree_list(struct source_tree *tree)
{
	if (tree->is_listed)
		return NULL;
	AUTO_FREE char *root = string_format("%s/.", tree->directory);
	FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, entry_compare);
	if (!walk)
		return error_errno("reading %s", tree->directory);
	size_t seen = 0;
	for (FTSENT *entry; seen < TREE_FILE_LIMIT && (entry = fts_read(walk)); seen++) {
		if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.')
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F && path_language(entry->fts_name))
			vector_push(&tree->paths, string_copy(entry->fts_path + strlen(root) + 1));
	}
	fts_close(walk);
	tree->is_listed = true;
	return seen < TREE_FILE_LIMIT
	               ? NULL
	               : error_new("%s holds over %d files; name the project's with --source-dir",
	                           tree->directory, TREE_FILE_LIMIT);
}

/* Without "." and "..", and relative. Allocated. */
static char *path_normalized(const char *path)
{
	char *plain = memory_zeroed(strlen(path) + 2, 1), *end = plain;
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length == 2 && text_starts_with(path, "..")) {
			char *slash = memrchr(plain, '/', (size_t)(end - plain));
			end = slash ? slash : plain;
		} else if (length > (*path == '.')) {
			end += sprintf(end, "%s%.*s", end > plain ? "/" : "", (int)length, path);
		}
	}
	*end = '\0';
	return plain;
}

/* Finds it by the longest end of its path that is there, or else by its name and text. */
static struct error *compiled_find(struct source_tree *tree, const struct source_file *file,
                                   const char *path, struct source_text **source)
{
	for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL) {
		char *text = tree_file_text(tree, end);
		if (text) {
			*source = source_add(tree, end, text);
			return NULL;
		}
	}
	TRY(tree_list(tree));
	vector_for_each(other, &tree->paths) {
		AUTO_FREE char *text = strcmp(basename(*other), basename(path))
		                               ? NULL
		                               : tree_file_text(tree, *other);
		if (text && source_checksum(text) == file->checksum) {
			*source = source_add(tree, *other, TAKE(text));
			return NULL;
		}
	}
	return error_new("%s is not under %s; name its folder with --source-dir", file->path,
	                 strcmp(tree->directory, ".") ? tree->directory : "the current directory");
}

struct error *source_open_compiled(struct source_tree *tree, const struct source_file *file,
                                   struct source_text **source)
{
	if (!file)
		return error_new("the debug information does not say where it is declared, or an "
		                 "earlier release imported it");
	if (file->is_library)
		return error_new("it is declared in %s, which is a library's", file->path);
	AUTO_FREE char *path = path_normalized(file->path);
	TRY(compiled_find(tree, file, path, source));
	if (file->checksum == CHECKSUM_NEWER)
		return error_new(
			"%s was changed after the program was built; build and record again",
			(*source)->path);
	if (file->checksum && file->checksum != source_checksum((*source)->text))
		return error_new(
			"%s has changed since the program was built; build and record again",
			(*source)->path);
	return NULL;
}

struct error *sources_with_word(struct source_tree *tree, enum language language, const char *word,
                                source_list *found)
{
	TRY(tree_list(tree));
	vector_for_each(path, &tree->paths) {
		if (MAXIMUM(path_language(*path), LANGUAGE_CXX) != MAXIMUM(language, LANGUAGE_CXX))
			continue;
		AUTO_FREE char *text = tree_file_text(tree, *path);
		if (text && text_has_word(text, strlen(text), word))
			vector_push(found, source_add(tree, *path, TAKE(text)));
	}
	return NULL;
}

/* The names of the files that TEXT includes, each between two slashes. Allocated. */
static char *includes_list(const char *text)
{
	char *names = string_copy("/");
	for (const char *at = text; at && (at = strstr(at, "include")); at++) {
		const char *name = at + strlen("include");
		name += strspn(name, " \t");
		if (*name == '"' || *name == '<')
			string_append(&names, "%.*s/", (int)strcspn(name + 1, "\">\n"), name + 1);
	}
	return names;
}

struct error *sources_including(struct source_tree *tree, struct source_text *source,
                                source_list *found)
{
	vector_push(found, source);
	TRY(tree_list(tree));
	CLEANUP(string_list_free) string_list includes = {0};
	vector_for_each(path, &tree->paths) {
		AUTO_FREE char *text =
			path_language(*path) <= LANGUAGE_CXX && strcmp(*path, source->path) != 0
				? tree_file_text(tree, *path)
				: NULL;
		vector_push(&includes, includes_list(text));
	}
	for (size_t next = 0; next < found->count; next++) {
		AUTO_FREE char *name = string_format("/%s/", basename(found->items[next]->path));
		for (size_t i = 0; i < includes.count; i++) {
			char *text = strstr(includes.items[i], name)
			                     ? tree_file_text(tree, tree->paths.items[i])
			                     : NULL;
			if (!text)
				continue;
			includes.items[i][0] = '\0';
			vector_push(found, source_add(tree, tree->paths.items[i], text));
		}
	}
	return NULL;
}

void source_edit(struct source_text *source, size_t start, size_t end, char *text)
{
	vector_for_each(edit, &source->edits)
		if (edit->start == start && edit->end == end && !strcmp(edit->text, text)) {
			free(text);
			return;
		}
	vector_push(&source->edits, {start, end, text, source->edits.count});
}
