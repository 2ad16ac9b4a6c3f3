#include "analyze/patch/member_text.h"

void member_texts_free(member_text_list *members)
{
	vector_for_each(member, members) {
		free(member->declaration);
		free(member->padding);
	}
	vector_free(members);
}

/* That of the members of the struct that the token is in. Allocated. */
static char *members_indentation(const struct tokens *tokens, size_t index)
{
	size_t body = token_at(tokens, index)->parent;
	while (index > body + 1 &&
	       token_at(tokens, index - 1)->line == token_at(tokens, index)->line)
		index--;
	char *indentation = token_indentation(tokens, index);
	if (token_at(tokens, index)->line == token_at(tokens, body)->line)
		string_append(&indentation, "%s",
		              strstr(tokens->text, "\n\t") || !strstr(tokens->text, "\n  ")
		                      ? "\t"
		                      : "    ");
	return indentation;
}

/* Adds the comments between the line of the token before and the member, without blank lines. */
static void comments_above_add(char **text, const struct tokens *tokens, size_t first,
                               const char *indentation)
{
	const char *start = tokens->text + token_comments_end(tokens, first - 1);
	const char *end = tokens->text + token_at(tokens, first)->start;
	start += strspn(start, " \t\r\n");
	while (end > start && strchr(" \t\r\n", end[-1]))
		end--;
	if (start < end)
		string_append(text, "\n%s%.*s", indentation, (int)(end - start), start);
}

static bool has_blank_line_above(const struct tokens *tokens, size_t first)
{
	const char *gap = tokens->text + token_comments_end(tokens, first - 1);
	gap += strspn(gap, "\r");
	return *gap == '\n' && gap[1 + strspn(gap + 1, " \t\r")] == '\n';
}

/* What followed on the line of LAST must not come to stand behind a comment. */
static void line_finish(char **text, const struct tokens *tokens, size_t last,
                        const char *indentation)
{
	size_t body = token_at(tokens, last)->parent;
	AUTO_FREE char *outer = token_indentation(tokens, body);
	if (!strchr("\r\n", tokens->text[token_comments_end(tokens, last)]))
		string_append(text, "\n%s",
		              last + 1 == token_at(tokens, body)->partner ? outer : indentation);
}

void members_rewrite(struct source_text *source, const member_text_list *members,
                     const char *ending)
{
	const struct tokens *tokens = &source->tokens;
	size_t first = NO_TOKEN, last = 0;
	vector_for_each(member, members) {
		first = MINIMUM(first, member->first);
		last = MAXIMUM(last, member->last);
	}
	AUTO_FREE char *indentation = members_indentation(tokens, first);
	char *text = string_copy("");
	vector_for_each(member, members) {
		if (member->padding)
			string_append(&text, "\n%s%s", indentation, member->padding);
		if (member == members->items ? has_blank_line_above(tokens, first)
		                             : member->starts_group)
			string_append(&text, "\n");
		comments_above_add(&text, tokens, member->first, indentation);
		size_t end = token_at(tokens, member->last)->end;
		string_append(&text, "\n%s%s%.*s", indentation, member->declaration,
		              (int)(token_comments_end(tokens, member->last) - end),
		              tokens->text + end);
	}
	if (ending)
		string_append(&text, "\n%s%s", indentation, ending);
	line_finish(&text, tokens, last, indentation);
	size_t end = token_comments_end(tokens, last);
	source_edit(source, token_comments_end(tokens, first - 1),
	            end + strspn(tokens->text + end, " \t"), text);
}
