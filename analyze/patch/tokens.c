#include "analyze/patch/tokens.h"

#include <ctype.h>

#include "c2cdb/text.h"

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

static const char *past(const char *at, const char *closing)
{
	const char *found = strstr(at, closing);
	return found ? found + strlen(closing) : strchr(at, '\0');
}

/* The end of the line, or of the last that a backslash joins to it. */
static const char *joined_line_end(const char *at)
{
	for (; *at && *at != '\n'; at++)
		if (*at == '\\' && at[1 + (at[1] == '\r')] == '\n')
			at += 1 + (at[1] == '\r');
	return at;
}

/* AT if no comment starts there. */
static const char *comment_end(const char *at, enum language language)
{
	if (text_starts_with(at, "//"))
		return language <= LANGUAGE_CXX ? joined_line_end(at) : strchrnul(at, '\n');
	if (!text_starts_with(at, "/*"))
		return at;
	if (language != LANGUAGE_RUST)
		return past(at + 2, "*/");
	size_t depth = 0;
	do {
		bool opens = text_starts_with(at, "/*"), closes = text_starts_with(at, "*/");
		depth = depth + opens - closes;
		at += 1 + (opens || closes);
	} while (depth && *at);
	return at;
}

static const char *quoted_end(const char *at, bool spans_lines)
{
	char quote = *at++;
	for (; *at && *at != quote && (spans_lines || *at != '\n'); at++)
		at += *at == '\\' && at[1];
	return at + (*at == quote);
}

/* AT follows a name from START on; AT itself unless that is the prefix of a raw string. */
static const char *raw_string_end(const char *start, const char *at, enum language language)
{
	size_t hashes = strspn(at, "#");
	if (language == LANGUAGE_RUST && at[-1] == 'r' && at - start <= 2 && at[hashes] == '"') {
		AUTO_FREE char *closing = string_format("\"%.*s", (int)hashes, at);
		return past(at + hashes + 1, closing);
	}
	if (language <= LANGUAGE_CXX && at[-1] == 'R' && at - start <= 3 && *at == '"') {
		AUTO_FREE char *closing =
			string_format(")%.*s\"", (int)strcspn(at + 1, "(\n"), at + 1);
		return past(at, closing);
	}
	return at;
}

static const char *directive_end(const char *at)
{
	while (*at && *at != '\n') {
		const char *next = *at == '"' ? quoted_end(at, false) : comment_end(at, LANGUAGE_C);
		if (*at == '\\' && at[1 + (at[1] == '\r')] == '\n')
			next = at + 2 + (at[1] == '\r');
		at = MAXIMUM(next, at + 1);
	}
	return at;
}

static const char *token_end(const char *at, enum language language, enum token_kind *kind)
{
	const char *start = at;
	*kind = TOKEN_STRING;
	bool is_lifetime = language == LANGUAGE_RUST && *at == '\'' && at[1] && at[1] != '\\' &&
	                   !(at[1] & 0x80) && at[2] != '\'';
	if (*at == '"' || (*at == '\'' && !is_lifetime))
		return quoted_end(at, language == LANGUAGE_RUST);
	if (*at == '`' && language == LANGUAGE_GO)
		return past(at + 1, "`");
	if (*at == '#' && language <= LANGUAGE_CXX) {
		*kind = TOKEN_DIRECTIVE;
		return directive_end(at);
	}
	if (is_name_byte(*at)) {
		bool is_number = isdigit((unsigned char)*at);
		while (is_name_byte(*at) || (is_number && *at == '\'' && is_name_byte(at[1])))
			at++;
		const char *end = raw_string_end(start, at, language);
		*kind = end != at ? TOKEN_STRING : is_number ? TOKEN_NUMBER : TOKEN_NAME;
		return end;
	}
	*kind = TOKEN_SYMBOL;
	static const char *const pairs[] = {
		"::", "->", "==", "!=", "<=", "+=", "-=", "&&", "..", "=>"};
	for (size_t i = 0; i < ARRAY_COUNT(pairs); i++)
		if (text_starts_with(at, pairs[i]))
			return at + 2;
	return at + 1;
}

struct nesting {
	size_t bracket;
	VECTOR(size_t) at_conditions; /* the bracket that was open at each #if */
};

/* Each branch of an #if starts inside the same bracket. */
static void directive_follow(struct nesting *nesting, const char *directive)
{
	const char *word = directive + 1 + strspn(directive + 1, " \t");
	if (text_starts_with(word, "if"))
		vector_push(&nesting->at_conditions, nesting->bracket);
	else if (nesting->at_conditions.count && text_starts_with(word, "el"))
		nesting->bracket = nesting->at_conditions.items[nesting->at_conditions.count - 1];
	else if (nesting->at_conditions.count && text_starts_with(word, "endif"))
		nesting->at_conditions.count--;
}

static void token_nest(struct tokens *tokens, struct nesting *nesting)
{
	size_t index = tokens->all.count - 1;
	struct token *token = &tokens->all.items[index];
	char byte = tokens->text[token->start];
	if (token->kind == TOKEN_DIRECTIVE)
		directive_follow(nesting, tokens->text + token->start);
	if (strchr(")]}", byte) && nesting->bracket != NO_TOKEN) {
		token->partner = nesting->bracket;
		tokens->all.items[token->partner].partner = index;
		nesting->bracket = tokens->all.items[token->partner].parent;
	}
	token->parent = nesting->bracket;
	token->conditions = (uint32_t)nesting->at_conditions.count;
	if (strchr("([{", byte))
		nesting->bracket = index;
}

void tokens_read(struct tokens *tokens, const char *text, enum language language)
{
	tokens->text = text;
	struct nesting nesting = {.bracket = NO_TOKEN};
	uint32_t line = 1;
	for (const char *at = text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0); *at;) {
		const char *end = isspace((unsigned char)*at) ? at + 1 : comment_end(at, language);
		if (end == at) {
			enum token_kind kind;
			end = token_end(at, language, &kind);
			vector_push(&tokens->all, {kind, (size_t)(at - text), (size_t)(end - text),
			                           line, .partner = NO_TOKEN});
			token_nest(tokens, &nesting);
		}
		for (; at < end; at++)
			line += *at == '\n';
	}
	vector_free(&nesting.at_conditions);
}

const struct token *token_at(const struct tokens *tokens, size_t index)
{
	static const struct token end = {.partner = NO_TOKEN, .parent = NO_TOKEN};
	return index < tokens->all.count ? &tokens->all.items[index] : &end;
}

static bool token_equals(const struct tokens *tokens, size_t index, const char *text, size_t length)
{
	const struct token *token = token_at(tokens, index);
	return token->kind != TOKEN_END && token->end - token->start == length &&
	       !memcmp(tokens->text + token->start, text, length);
}

bool token_is(const struct tokens *tokens, size_t index, const char *text)
{
	return text && token_equals(tokens, index, text, strlen(text));
}

bool token_in(const struct tokens *tokens, size_t index, const char *words)
{
	while (words && *words) {
		size_t length = strcspn(words, " ");
		if (token_equals(tokens, index, words, length))
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

bool token_opens(const struct tokens *tokens, size_t index)
{
	return token_in(tokens, index, "( [ {");
}

size_t token_skip(const struct tokens *tokens, size_t index)
{
	size_t last = token_opens(tokens, index) ? token_at(tokens, index)->partner : index;
	return last < tokens->all.count ? last + 1 : tokens->all.count;
}

size_t token_skip_angles(const struct tokens *tokens, size_t index)
{
	size_t depth = 0;
	for (size_t i = index; token_is(tokens, index, "<") && i < tokens->all.count &&
	                       !token_in(tokens, i, "; { } ) ]");
	     i = token_skip(tokens, i)) {
		depth = depth + token_is(tokens, i, "<") - token_is(tokens, i, ">");
		if (!depth)
			return i + 1;
	}
	return index;
}

size_t tokens_find(const struct tokens *tokens, size_t first, size_t end, const char *words)
{
	for (size_t i = first; i < MINIMUM(end, tokens->all.count); i = token_skip(tokens, i))
		if (token_in(tokens, i, words))
			return i;
	return end;
}

bool tokens_have(const struct tokens *tokens, size_t first, size_t end, const char *words)
{
	for (size_t i = first; i < MINIMUM(end, tokens->all.count); i++)
		if (token_in(tokens, i, words))
			return true;
	return false;
}

char *tokens_text(const struct tokens *tokens, size_t first, size_t end)
{
	end = MINIMUM(end, tokens->all.count);
	if (first >= end)
		return string_copy("");
	size_t start = token_at(tokens, first)->start;
	return memory_checked(
		strndup(tokens->text + start, token_at(tokens, end - 1)->end - start));
}

char *token_indentation(const struct tokens *tokens, size_t index)
{
	const char *newline = memrchr(tokens->text, '\n', token_at(tokens, index)->start);
	const char *line = newline ? newline + 1 : tokens->text;
	return memory_checked(strndup(line, strspn(line, " \t")));
}

size_t token_comments_end(const struct tokens *tokens, size_t index)
{
	const char *at = tokens->text + token_at(tokens, index)->end, *end = at;
	for (;;) {
		at += strspn(at, " \t");
		const char *next = comment_end(at, LANGUAGE_C);
		if (next == at)
			return (size_t)((*at == '\r' || *at == '\n' ? at : end) - tokens->text);
		at = end = next - (next[-1] == '\r');
	}
}

bool text_has_word(const char *text, size_t length, const char *word)
{
	size_t size = strlen(word);
	for (const char *at = text;
	     size && (at = memmem(at, length - (size_t)(at - text), word, size)); at++)
		if ((at == text || !is_name_byte(at[-1])) && !is_name_byte(at[size]))
			return true;
	return false;
}
