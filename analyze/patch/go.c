/* Pads a Go struct. Go's debug information has no places, so its fields identify it. */
#include <inttypes.h>

#include "analyze/patch/editors.h"
#include "analyze/patch/member_text.h"

/* Of "a, b int64", each name is a field. An embedded field has a type alone. */
struct go_field {
	size_t name, first, last; /* as in struct member_text */
	size_t type, end;         /* of its declaration */
	bool is_embedded;
};

struct go_struct {
	struct source_text *source;
	VECTOR(struct go_field) fields;
};

static void go_struct_free(struct go_struct *found)
{
	vector_free(&found->fields);
}

static void declaration_read(struct go_struct *found, size_t first, size_t end)
{
	const struct tokens *tokens = &found->source->tokens;
	size_t type = first + 1, last = end - !token_is(tokens, end, ";");
	while (token_is(tokens, type, ","))
		type += 2;
	if (token_is(tokens, first, "*") || token_is(tokens, type, ".") || type >= end ||
	    token_at(tokens, type)->kind == TOKEN_STRING) {
		size_t name = first + token_is(tokens, first, "*");
		name += token_is(tokens, name + 1, ".") ? 2 : 0;
		vector_push(&found->fields, {name, first, last, first, end, true});
		return;
	}
	for (size_t name = first; name < type; name += 2)
		vector_push(&found->fields,
		            {name, name, name + 1 < type ? name + 1 : last, type, end, false});
}

static bool body_matches(struct go_struct *found, size_t body, const struct type *type)
{
	const struct tokens *tokens = &found->source->tokens;
	size_t close = token_at(tokens, body)->partner;
	found->fields.count = 0;
	for (size_t first = body + 1, end; close != NO_TOKEN && first < close;
	     first = end + token_is(tokens, end, ";")) {
		end = token_skip(tokens, first);
		while (end < close && !token_is(tokens, end, ";") &&
		       (token_at(tokens, end)->line == token_at(tokens, end - 1)->line ||
		        token_is(tokens, end - 1, ",")))
			end = token_skip(tokens, end);
		declaration_read(found, first, end);
	}
	bool matches = found->fields.count == type->members.count;
	for (size_t i = 0; matches && i < found->fields.count; i++)
		matches =
			token_is(tokens, found->fields.items[i].name, type->members.items[i].name);
	return matches;
}

static struct error *struct_find(const source_list *sources, const char *name,
                                 const struct type *type, struct go_struct *found)
{
	struct source_text *home = NULL;
	size_t body = 0;
	vector_for_each(source, sources)
		tokens_for_each(i, &(*source)->tokens)
		{
			const struct tokens *tokens = &(*source)->tokens;
			size_t keyword =
				token_is(tokens, i + 1, "[") ? token_skip(tokens, i + 1) : i + 1;
			found->source = *source;
			if (!token_is(tokens, i, name) || !token_is(tokens, keyword, "struct") ||
			    !body_matches(found, keyword + 1, type))
				continue;
			if (home)
				return error_at(*source, i,
				                "%s is declared alike in %s; narrow --source-dir",
				                name, home->path);
			home = *source;
			body = keyword + 1;
		}
	found->source = home;
	return home && body_matches(found, body, type)
	               ? NULL
	               : error_new(
				 "no .go file here declares %s with the fields that were recorded; "
				 "name the folder with --source-dir, or build and record again",
				 name);
}

static bool literal_is_unkeyed(const struct tokens *tokens, size_t open)
{
	size_t close = token_skip(tokens, open) - 1;
	return token_is(tokens, open, "{") && close > open + 1 &&
	       tokens_find(tokens, open + 1, close, ":") == close;
}

/* After "[]T" or "map[K]*T", the braces inside are the values of T. */
static struct error *literals_check(const source_list *sources, const char *name)
{
	vector_for_each(source, sources) {
		const struct tokens *tokens = &(*source)->tokens;
		tokens_for_each(i, tokens)
		{
			if (!token_is(tokens, i, name) || !token_is(tokens, i + 1, "{"))
				continue;
			size_t before = i - 1 - (token_is(tokens, i - 1, ".") ? 2 : 0);
			before -= token_is(tokens, before, "*");
			bool is_list = token_is(tokens, before, "]");
			bool is_unkeyed = !is_list && !token_in(tokens, before, ") range") &&
			                  !token_is(tokens, i - 1, "*") &&
			                  literal_is_unkeyed(tokens, i + 1);
			for (size_t j = i + 2; is_list && j < token_skip(tokens, i + 1);
			     j = token_skip(tokens, j))
				is_unkeyed |= token_in(tokens, j - 1, "{ , :") &&
				              literal_is_unkeyed(tokens, j);
			if (is_unkeyed)
				return error_at(*source, i,
				                "this literal gives the fields of %s by position; "
				                "name them first",
				                name);
		}
	}
	return NULL;
}

static struct member_text field_text(const struct go_struct *found,
                                     const struct placed_member *placed, bool is_reordered)
{
	const struct tokens *tokens = &found->source->tokens;
	const struct go_field *field = &found->fields.items[placed->index];
	AUTO_FREE char *name = token_text(tokens, field->name);
	AUTO_FREE char *type = tokens_text(tokens, field->type, field->end);
	bool is_alone = field->is_embedded ||
	                (field->name + 1 == field->type && !token_is(tokens, field->name - 1, ","));
	return (struct member_text){
		field->first, field->last,
		is_alone ? tokens_text(tokens, field->first, field->end)
			 : string_format("%s %s", name, type),
		placed->padding ? string_format("_ [%" PRIu64 "]byte", placed->padding) : NULL,
		placed->is_separated && is_reordered};
}

struct error *go_struct_edit(struct editing *editing, const struct change *change)
{
	const struct arrangement *arrangement = &change->arrangement;
	AUTO_FREE char *name = type_plain_name(change->type);
	AUTO_VECTOR source_list sources = {0};
	TRY(sources_with_word(editing->tree, LANGUAGE_GO, name, &sources));
	CLEANUP(go_struct_free) struct go_struct found = {0};
	TRY(struct_find(&sources, name, change->type, &found));
	if (!found.fields.items)
		return error_new("%s has no fields", name);
	TRY(literals_check(&sources, name));
	CLEANUP(member_texts_free) member_text_list texts = {0};
	vector_for_each(placed, &arrangement->members)
		vector_push(&texts, field_text(&found, placed, arrangement->is_reordered));
	AUTO_FREE char *ending = string_format("_ [%" PRIu64 "]byte", arrangement->end_padding);
	members_rewrite(found.source, &texts, arrangement->end_padding ? ending : NULL);
	return NULL;
}
