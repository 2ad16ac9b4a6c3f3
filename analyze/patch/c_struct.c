#include "analyze/patch/c_struct.h"

static bool token_ends_statement(const struct tokens *tokens, size_t index)
{
	return token_in(tokens, index, "; {") || token_at(tokens, index)->kind == TOKEN_DIRECTIVE ||
	       (token_is(tokens, index, ":") &&
	        token_in(tokens, index - 1, "public private protected"));
}

size_t c_body_keyword(const struct tokens *tokens, size_t body)
{
	if (!token_is(tokens, body, "{"))
		return NO_TOKEN;
	bool after_call = false;
	for (size_t i = body;
	     i-- > 0 && !token_ends_statement(tokens, i) && !token_in(tokens, i, "} = ( [");) {
		if (token_in(tokens, i, "struct class union") &&
		    !token_in(tokens, i - 1, "enum < ,"))
			return after_call ? NO_TOKEN : i;
		/* "struct s *make(void) {" is a function, but "struct ALIGNED(8) s {" is not. */
		if (token_in(tokens, i, ") ]") && token_at(tokens, i)->partner < i) {
			i = token_at(tokens, i)->partner;
			after_call |=
				!token_in(tokens, i - 1, C_ATTRIBUTES " decltype struct class") &&
				!token_in(tokens, i - 2, "struct class union");
		}
	}
	return NO_TOKEN;
}

size_t c_body_tag(const struct tokens *tokens, size_t body)
{
	size_t keyword = c_body_keyword(tokens, body), tag = NO_TOKEN;
	for (size_t i = keyword + 1; keyword != NO_TOKEN && i < body && !token_in(tokens, i, ": <");
	     i = token_skip(tokens, i))
		if (token_is_name(tokens, i) && !token_is(tokens, i, "final") &&
		    !token_is(tokens, i + 1, "("))
			tag = i;
	return tag;
}

size_t c_statement_start(const struct tokens *tokens, size_t index)
{
	while (index && !token_ends_statement(tokens, index - 1) &&
	       !token_opens(tokens, index - 1)) {
		size_t partner = token_at(tokens, index - 1)->partner;
		bool is_block = token_is(tokens, index - 1, "}") && !token_is(tokens, index, ",") &&
		                c_body_keyword(tokens, partner) == NO_TOKEN;
		if (is_block)
			break;
		index = MINIMUM(partner, index - 1);
	}
	return index;
}

size_t c_declarator_start(const struct tokens *tokens, size_t name)
{
	size_t start = name;
	for (size_t i = name; i-- > 0 && token_in(tokens, i, "* & && ( " C_QUALIFIERS);)
		start = token_is_name(tokens, i) ? start : i;
	return start;
}

/* The last token of the declaration that starts at FIRST: a ';', or the '}' of a function. */
static size_t declaration_last(const struct tokens *tokens, size_t first, size_t end)
{
	bool is_function = false, has_value = false;
	for (size_t i = first; i < end; i = token_skip(tokens, i)) {
		if (token_is(tokens, i, ";"))
			return i;
		has_value |= token_is(tokens, i, "=") &&
		             !tokens_have(tokens, first, i, "operator template");
		is_function |= token_is(tokens, i, "(") && !has_value &&
		               !token_in(tokens, i - 1, C_ATTRIBUTES " _Atomic decltype typeof");
		if (token_is(tokens, i, "{") && is_function &&
		    c_body_keyword(tokens, i) == NO_TOKEN &&
		    !token_in(tokens, token_skip(tokens, i), ", ; {"))
			return token_skip(tokens, i) - 1;
	}
	return end - 1;
}

/* The ',' or ';' that ends the declarator from FIRST on. */
static size_t declarator_end(const struct tokens *tokens, size_t first, size_t last)
{
	size_t i = first;
	while (i < last && !token_is(tokens, i, ",")) {
		size_t past_angles = token_skip_angles(tokens, i);
		i = past_angles > i ? past_angles : token_skip(tokens, i);
	}
	return MINIMUM(i, last);
}

/* The token that declares NAME among those from FIRST up to END, also as in "(*name)(void)". */
static size_t declarator_name(const struct tokens *tokens, size_t first, size_t end,
                              const struct type_member *member)
{
	size_t found = NO_TOKEN;
	end = tokens_find(tokens, first, end, "= :");
	for (size_t i = first; i < end;) {
		if (token_is(tokens, i, member->name) && !token_in(tokens, i + 1, "( ::") &&
		    token_at(tokens, i)->line == member->declaration.line)
			found = i;
		bool enters = token_is(tokens, i, "(") && token_in(tokens, i + 1, "* &");
		i = enters ? i + 1 : MAXIMUM(token_skip(tokens, i), token_skip_angles(tokens, i));
	}
	return found;
}

/* Matches the declarators of one declaration with the members from *NEXT on. */
static void declaration_read(struct c_struct *found, const struct type *type, size_t first,
                             size_t last, size_t *next)
{
	const struct tokens *tokens = &found->source->tokens;
	size_t declarators = NO_TOKEN;
	for (size_t own = first, end; own < last; own = end + 1) {
		end = declarator_end(tokens, own, last);
		size_t index = *next, name = NO_TOKEN;
		for (; index < type->members.count && name == NO_TOKEN; index++)
			name = declarator_name(tokens, own, end, &type->members.items[index]);
		if (name == NO_TOKEN)
			return;
		if (own == first)
			own = declarators = MAXIMUM(c_declarator_start(tokens, name), first);
		found->members[index - 1] =
			(struct c_member){name, first, last, declarators, own, end};
		*next = index;
	}
}

/* Gives how many members it found. */
static size_t body_read(struct c_struct *found, const struct type *type)
{
	const struct tokens *tokens = &found->source->tokens;
	for (size_t i = 0; i < type->members.count; i++)
		found->members[i] = (struct c_member){.name = NO_TOKEN};
	size_t end = token_at(tokens, found->body)->partner, next = 0, count = 0;
	for (size_t i = found->body + 1; end != NO_TOKEN && i < end; i++) {
		if (token_at(tokens, i)->kind == TOKEN_DIRECTIVE ||
		    token_in(tokens, i, "public private protected :"))
			continue;
		size_t last = declaration_last(tokens, i, end);
		if (token_is(tokens, last, ";") &&
		    tokens_find(tokens, i, last, "static typedef using friend") == last)
			declaration_read(found, type, i, last, &next);
		i = last;
	}
	for (size_t i = 0; i < type->members.count; i++)
		count += found->members[i].name != NO_TOKEN;
	return count;
}

static struct error *packing_check(const struct c_struct *found, const struct type *type)
{
	const struct tokens *tokens = &found->source->tokens;
	size_t close = token_at(tokens, found->body)->partner;
	static const char packed[] = "packed __packed__ __packed PACKED";
	bool is_packed =
		tokens_have(tokens, c_body_keyword(tokens, found->body), found->body, packed) ||
		tokens_have(tokens, close, tokens_find(tokens, close + 1, NO_TOKEN, ";"), packed);
	bool under_pragma = false;
	for (size_t i = 0; i < close; i++) {
		AUTO_FREE char *text =
			token_at(tokens, i)->kind == TOKEN_DIRECTIVE ? token_text(tokens, i) : NULL;
		if (text && strstr(text, "pragma") && text_has_word(text, strlen(text), "pack"))
			under_pragma = !strstr(text, "pop") && !strstr(text, "()");
	}
	return is_packed || under_pragma
	               ? error_at(found->source, found->body,
	                          "%s is packed, so its layout is meant to stay", type->name)
	               : NULL;
}

struct error *c_struct_find(struct source_tree *tree, const struct type *type,
                            struct c_struct *found)
{
	*found = (struct c_struct){.body = NO_TOKEN};
	struct declaration place = type->declaration;
	vector_for_each(member, &type->members)
		if (member->name && !member->is_implicit && member->declaration.file)
			place = member->declaration;
	TRY(source_open_compiled(tree, place.file, &found->source));
	found->members = memory_zeroed(type->members.count, sizeof(*found->members));
	const struct tokens *tokens = &found->source->tokens;
	size_t best = NO_TOKEN, most = 0, ties = 0;
	tokens_for_each(i, tokens)
	{
		const struct token *token = token_at(tokens, i);
		if (token->line > place.line ||
		    token_at(tokens, token->partner)->line < place.line ||
		    c_body_keyword(tokens, i) == NO_TOKEN)
			continue;
		found->body = i;
		size_t count = body_read(found, type);
		ties = count > most ? 0 : ties + (count == most);
		best = count > most ? i : best;
		most = MAXIMUM(most, count);
	}
	if (!most || ties)
		return error_new(
			"%s:%u: the members of %s are not plain to see here; a macro declares "
			"them, or the file has changed since the build",
			found->source->path, place.line, type->name);
	found->body = best;
	body_read(found, type);
	return packing_check(found, type);
}

struct error *c_member_check(const struct c_struct *found, const struct type *type, size_t index)
{
	const struct source_text *source = found->source;
	const struct tokens *tokens = &source->tokens;
	const struct type_member *member = &type->members.items[index];
	const struct c_member *own = &found->members[index];
	if (!member->name || member->is_implicit)
		return error_at(source, found->body,
		                "a base class or unnamed member would have to move");
	if (member->bit_size)
		return error_at(source, own->name, "`%s` is a bitfield, which takes no alignment",
		                member->name);
	/* A macro with no ';' after it would be taken for a part of this declaration. */
	bool follows_macro = index && member[-1].name && !member[-1].is_implicit &&
	                     own[-1].name == NO_TOKEN &&
	                     member[-1].declaration.line >= token_at(tokens, own->first)->line;
	if (own->name == NO_TOKEN || follows_macro || own->declarators == own->first)
		return error_new(
			"%s:%u: a macro declares `%s` or its neighbour, or the file has changed "
			"since the build",
			source->path, member->declaration.line, member->name);
	for (size_t i = own->first; i <= own->last; i++)
		if (token_at(tokens, i)->kind == TOKEN_DIRECTIVE ||
		    token_at(tokens, i)->conditions != token_at(tokens, found->body)->conditions)
			return error_at(source, own->name, "`%s` depends on an #if", member->name);
	if (!c_member_is_alone(own) && tokens_have(tokens, own->first, own->declarators, "{"))
		return error_at(source, own->name,
		                "`%s` is declared together with its type and others", member->name);
	return NULL;
}
