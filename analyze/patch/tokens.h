/* Source text of C, C++, Go or Rust as tokens, with their brackets paired. Comments are left out.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "c2cdb/language.h"
#include "c2cdb/vector.h"

enum token_kind {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_SYMBOL,
	TOKEN_DIRECTIVE, /* all of a preprocessor line */
};

#define NO_TOKEN SIZE_MAX

struct token {
	enum token_kind kind;
	size_t start, end; /* in the text */
	uint32_t line;
	uint32_t conditions; /* how many #if it is inside */
	size_t partner;      /* of a bracket; else, or if it has none, NO_TOKEN */
	size_t parent;       /* the bracket that it is inside */
};

struct tokens {
	const char *text; /* not owned */
	VECTOR(struct token) all;
};

void tokens_read(struct tokens *tokens, const char *text, enum language language);

/* These take any index; outside the text there is only TOKEN_END. */
const struct token *token_at(const struct tokens *tokens, size_t index);
bool token_is(const struct tokens *tokens, size_t index, const char *text);
/* WORDS are separated by spaces. */
bool token_in(const struct tokens *tokens, size_t index, const char *words);
bool token_opens(const struct tokens *tokens, size_t index);

static inline bool token_is_name(const struct tokens *tokens, size_t index)
{
	return token_at(tokens, index)->kind == TOKEN_NAME;
}

/* The token after this one or, if it opens a bracket, after its partner. */
size_t token_skip(const struct tokens *tokens, size_t index);

/* The token after the template arguments that start at INDEX; INDEX if none do. */
size_t token_skip_angles(const struct tokens *tokens, size_t index);

/* The first of WORDS from FIRST up to END, outside of brackets; else END. */
size_t tokens_find(const struct tokens *tokens, size_t first, size_t end, const char *words);

/* Whether one of WORDS is there, inside brackets too. */
bool tokens_have(const struct tokens *tokens, size_t first, size_t end, const char *words);

/* The text from FIRST up to END, with any comments between. Allocated. */
char *tokens_text(const struct tokens *tokens, size_t first, size_t end);

static inline char *token_text(const struct tokens *tokens, size_t index)
{
	return tokens_text(tokens, index, index + 1);
}

/* The spaces that start the token's line. Allocated. */
char *token_indentation(const struct tokens *tokens, size_t index);

/* Where the comments that follow the token on its own line end: at the line's end, or a token. */
size_t token_comments_end(const struct tokens *tokens, size_t index);

/* Whether WORD stands in TEXT other than as part of a longer name. */
bool text_has_word(const char *text, size_t length, const char *word);

#define tokens_for_each(index, tokens)                                                             \
	for (size_t index = 0; (index) < (tokens)->all.count; (index)++)
