/* The user's source files, read on demand, and the edits that are to be made to them. */
#pragma once

#include "analyze/patch/tokens.h"
#include "c2cdb/error.h"
#include "c2cdb/type.h"

struct edit {
	size_t start, end; /* of the text that it replaces */
	char *text;
	size_t number; /* keeps insertions at one place in order */
};

struct source_text {
	char *path;             /* from the source directory */
	enum language language; /* by its suffix; C for a .h file */
	char *text;
	struct tokens tokens;
	VECTOR(struct edit) edits;
};

typedef VECTOR(struct source_text *) source_list;

/* Set the directory; the rest starts as zeroes. */
struct source_tree {
	const char *directory;
	source_list opened;
	bool is_listed;
	string_list paths; /* of all its source files */
};

void source_tree_free(struct source_tree *tree);
void source_tree_forget_edits(struct source_tree *tree);

/* The file that was compiled as FILE, or why it is not there or has changed since. */
MUST_CHECK struct error *source_open_compiled(struct source_tree *tree,
                                              const struct source_file *file,
                                              struct source_text **source);

/* Appends the files of LANGUAGE that have WORD in them. C and C++ count as one. */
MUST_CHECK struct error *sources_with_word(struct source_tree *tree, enum language language,
                                           const char *word, source_list *found);

/* Fills the empty FOUND with SOURCE and the files that include it, however indirectly. */
MUST_CHECK struct error *sources_including(struct source_tree *tree, struct source_text *source,
                                           source_list *found);

/* Takes TEXT. An edit that is there already is not made twice. */
void source_edit(struct source_text *source, size_t start, size_t end, char *text);

static inline void source_insert(struct source_text *source, size_t at, char *text)
{
	source_edit(source, at, at, text);
}

/* Replaces the tokens from FIRST up to END. */
static inline void source_replace(struct source_text *source, size_t first, size_t end, char *text)
{
	source_edit(source, token_at(&source->tokens, first)->start,
	            token_at(&source->tokens, end - 1)->end, text);
}

/* "file.c:12: " and the reason. */
#define error_at(source, index, ...)                                                               \
	error_prefix(                                                                              \
		error_new(__VA_ARGS__),                                                            \
		string_format("%s:%u", (source)->path, token_at(&(source)->tokens, index)->line))

/* Sets *DIFF to the edits as a unified diff; empty if there are none. Allocated. */
MUST_CHECK struct error *source_tree_diff(struct source_tree *tree, char **diff);
