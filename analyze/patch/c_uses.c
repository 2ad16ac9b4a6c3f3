#include "analyze/patch/c_uses.h"

#include "c2cdb/text.h"

static void words_add(char **words, const struct tokens *tokens, size_t index)
{
	if (!token_is_name(tokens, index) || token_in(tokens, index, *words))
		return;
	AUTO_FREE char *word = token_text(tokens, index);
	string_append(words, "%s%s", *words ? " " : "", word);
}

static void body_add(struct c_uses *uses, const struct source_text *source, size_t open,
                     bool is_cxx)
{
	vector_for_each(body, &uses->bodies)
		if (body->source == source && body->open == open)
			return;
	vector_push(&uses->bodies, {source, open});
	size_t tag = c_body_tag(&source->tokens, open);
	words_add(&uses->types, &source->tokens, tag);
	if (is_cxx)
		words_add(&uses->bare_types, &source->tokens, tag);
}

bool c_uses_type_at(const struct c_uses *uses, const struct source_text *source, size_t index)
{
	const struct tokens *tokens = &source->tokens;
	if (token_is_name(tokens, index))
		return token_in(tokens, index,
		                token_in(tokens, index - 1, "struct class union")
		                        ? uses->types
		                        : uses->bare_types) &&
		       !token_in(tokens, index - 1, ". ->");
	vector_for_each(body, &uses->bodies)
		if (body->source == source && token_at(tokens, body->open)->partner == index)
			return true;
	return false;
}

static size_t attributes_skip(const struct tokens *tokens, size_t index)
{
	while (token_in(tokens, index, C_ATTRIBUTES " " C_QUALIFIERS))
		index = token_in(tokens, index, C_ATTRIBUTES) ? token_skip(tokens, index + 1)
		                                              : index + 1;
	return index;
}

/* Notes what the declarators after the type at INDEX declare. */
static void declarators_note(struct c_uses *uses, const struct source_text *source, size_t index,
                             size_t stars_of_type, bool is_cxx)
{
	const struct tokens *tokens = &source->tokens;
	size_t start = c_statement_start(tokens, index + 1),
	       parent = token_at(tokens, index)->parent;
	bool is_typedef = tokens_have(tokens, start, index, "typedef");
	if (token_is(tokens, start, "using") && token_is(tokens, start + 2, "="))
		words_add(&uses->bare_types, tokens, start + 1);
	for (size_t i = token_skip_angles(tokens, index + 1);; i++) {
		size_t stars = stars_of_type;
		for (i = attributes_skip(tokens, i); token_in(tokens, i, "* &");
		     i = attributes_skip(tokens, i + 1))
			stars++;
		if (!token_is_name(tokens, i))
			return;
		if (is_typedef && stars < 2)
			words_add(stars ? &uses->pointer_types : &uses->bare_types, tokens, i);
		else if (stars < 2)
			vector_push(&uses->variables, {source, i, stars});
		if (!is_typedef && !stars && !token_is(tokens, i + 1, "(") &&
		    c_body_keyword(tokens, parent) != NO_TOKEN)
			body_add(uses, source, parent, is_cxx);
		i = tokens_find(tokens, i, NO_TOKEN, ", ; ) }");
		if (!token_is(tokens, i, ",") || token_is(tokens, parent, "("))
			return;
	}
}

static void source_scan(struct c_uses *uses, const struct source_text *source, bool is_cxx)
{
	const struct tokens *tokens = &source->tokens;
	tokens_for_each(i, tokens)
	{
		bool is_pointer =
			token_is_name(tokens, i) && token_in(tokens, i, uses->pointer_types);
		if (!is_pointer && !c_uses_type_at(uses, source, i))
			continue;
		declarators_note(uses, source, i, is_pointer, is_cxx);
		size_t next = is_cxx ? tokens_find(tokens, i, NO_TOKEN, "{ ; ) }") : NO_TOKEN;
		size_t keyword = c_body_keyword(tokens, next);
		if (keyword < i && tokens_have(tokens, keyword, i, ":"))
			body_add(uses, source, next, is_cxx);
	}
}

static size_t uses_extent(const struct c_uses *uses)
{
	return uses->bodies.count + (uses->bare_types ? strlen(uses->bare_types) : 0) +
	       (uses->pointer_types ? strlen(uses->pointer_types) : 0);
}

struct error *c_uses_find(struct source_tree *tree, const struct c_struct *found,
                          struct c_uses *uses)
{
	TRY(sources_including(tree, found->source, &uses->sources));
	bool is_cxx = false;
	vector_for_each(source, &uses->sources)
		is_cxx |= (*source)->language == LANGUAGE_CXX;
	body_add(uses, found->source, found->body, is_cxx);
	/* An anonymous member is part of its holder without a declarator. */
	size_t outer = token_at(&found->source->tokens, found->body)->parent;
	if (c_body_keyword(&found->source->tokens, outer) != NO_TOKEN && !uses->types)
		body_add(uses, found->source, outer, is_cxx);
	/* A typedef often comes first, in a header that this file includes. */
	AUTO_VECTOR source_list naming = {0};
	if (uses->types && !is_cxx)
		TRY(sources_with_word(tree, LANGUAGE_C, uses->types, &naming));
	vector_for_each(source, &naming)
		tokens_for_each(
			i, &(*source)->tokens) if (token_is(&(*source)->tokens, i - 2, "typedef") &&
		                                   !token_is(&(*source)->tokens, i + 1, "{") &&
		                                   c_uses_type_at(uses, *source, i))
			declarators_note(uses, *source, i, 0, false);
	for (size_t before = 0; before != uses_extent(uses);) {
		before = uses_extent(uses);
		uses->variables.count = 0;
		vector_for_each(source, &uses->sources)
			source_scan(uses, *source, is_cxx);
	}
	return NULL;
}

void c_uses_free(struct c_uses *uses)
{
	vector_free(&uses->sources);
	free(uses->types);
	free(uses->bare_types);
	free(uses->pointer_types);
	vector_free(&uses->bodies);
	vector_free(&uses->variables);
}

static bool token_is_declared_here(const struct tokens *tokens, size_t index)
{
	size_t type = c_declarator_start(tokens, index) - 1;
	return token_in(tokens, index + 1, "= ; , ) [") && !token_is(tokens, type + 1, "(") &&
	       token_is_name(tokens, type) && !token_in(tokens, type, "return sizeof else case");
}

/* The nearest declaration before it decides. Without one, and for a member, the name does. */
const struct c_variable *c_uses_variable_at(const struct c_uses *uses,
                                            const struct source_text *source, size_t index)
{
	const struct tokens *tokens = &source->tokens;
	AUTO_FREE char *name = token_text(tokens, index);
	const struct c_variable *named = NULL;
	vector_for_each(variable, &uses->variables)
		if (token_is(&variable->source->tokens, variable->name, name))
			named = variable;
	for (size_t i = index + 1; named && !token_in(tokens, index - 1, ". ->") && i-- > 0;) {
		if (!token_is(tokens, i, name))
			continue;
		vector_for_each(variable, &uses->variables)
			if (variable->source == source && variable->name == i)
				return variable;
		size_t scope = token_at(tokens, i)->parent;
		bool is_in_scope =
			!token_is(tokens, scope, "{") || token_at(tokens, scope)->partner > index;
		if (is_in_scope && token_is_declared_here(tokens, i))
			return NULL;
	}
	return named;
}

struct error *c_assertions_check(const struct c_uses *uses)
{
	vector_for_each(source, &uses->sources) {
		const struct tokens *tokens = &(*source)->tokens;
		tokens_for_each(i, tokens)
		{
			AUTO_FREE char *name =
				token_is_name(tokens, i) && token_is(tokens, i + 1, "(")
					? token_text(tokens, i)
					: NULL;
			if (!name ||
			    !(strcasestr(name, "assert") || text_starts_with(name, "BUILD_BUG")))
				continue;
			for (size_t j = i; j < token_skip(tokens, i + 1); j++)
				if (c_uses_type_at(uses, *source, j) &&
				    !token_is(tokens, j + 1, "*") &&
				    token_in(tokens, token_at(tokens, j)->parent - 1,
				             "sizeof offsetof alignof _Alignof __builtin_offsetof"))
					return error_at(
						*source, i,
						"this asserts the layout that would change");
		}
	}
	return NULL;
}

/* Whether the braces at OPEN, or any inside, give a value by its position. Zero fits anything. */
static bool braces_are_positional(const struct tokens *tokens, size_t open, bool counts_names)
{
	size_t close = MINIMUM(token_at(tokens, open)->partner, tokens->all.count);
	for (size_t i = open + 1; i < close; i++) {
		bool starts_value = token_in(tokens, i - 1, "{ ,") &&
		                    token_is(tokens, token_at(tokens, i)->parent, "{");
		bool is_lone_zero = token_is(tokens, i - 1, "{") && token_in(tokens, i, "0 NULL") &&
		                    token_is(tokens, i + 1, "}");
		if (starts_value && !is_lone_zero &&
		    !token_in(tokens, i, counts_names ? "{ }" : "{ } . ["))
			return true;
	}
	return false;
}

/* The '{' of an initializer for the type or variable at INDEX; else NO_TOKEN. */
static size_t initializer_of(const struct c_uses *uses, const struct source_text *source,
                             size_t index)
{
	const struct tokens *tokens = &source->tokens;
	size_t next = index + 1;
	if (c_uses_type_at(uses, source, index)) {
		/* As in "(struct s){", "S{" and "std::vector<S> all = {". */
		next = token_skip_angles(tokens, next);
		next += token_is(tokens, next, ">") ? 1 + token_is_name(tokens, next + 1) : 0;
	} else if (!token_is_name(tokens, index) || !token_in(tokens, next, "= { [") ||
	           !c_uses_variable_at(uses, source, index)) {
		return NO_TOKEN;
	}
	while (token_is(tokens, next, "["))
		next = token_skip(tokens, next);
	size_t cast = token_at(tokens, next)->partner;
	bool is_literal =
		token_is(tokens, next, ")") && !token_is(tokens, index, "}") &&
		(!token_is_name(tokens, cast - 1) || token_is(tokens, cast - 1, "return"));
	next += is_literal || token_is(tokens, next, "=");
	return c_body_keyword(tokens, next) == NO_TOKEN && token_is(tokens, next, "{") ? next
	                                                                               : NO_TOKEN;
}

/* A variable whose value is a macro may get any initializer. */
static bool variable_has_macro_value(const struct c_variable *variable)
{
	const struct tokens *tokens = &variable->source->tokens;
	AUTO_FREE char *value = token_text(tokens, variable->name + 2);
	return !variable->is_pointer && token_is(tokens, variable->name + 1, "=") &&
	       token_is_name(tokens, variable->name + 2) &&
	       !strpbrk(value, "abcdefghijklmnopqrstuvwxyz");
}

struct error *c_initializers_check(const struct c_uses *uses, bool is_reordered)
{
	static const char reason[] = "this initializer depends on the order of the members";
	vector_for_each(variable, &uses->variables)
		if (variable_has_macro_value(variable))
			return error_at(variable->source, variable->name,
			                "this macro may hide an initializer by position");
	vector_for_each(source, &uses->sources) {
		const struct tokens *tokens = &(*source)->tokens;
		bool is_cxx = (*source)->language == LANGUAGE_CXX;
		tokens_for_each(i, tokens)
		{
			size_t open = initializer_of(uses, *source, i);
			/* In C++, braces alone can make a value, and so can names be bound by
			 * position. */
			if (is_cxx && token_is(tokens, i, "{") &&
			    (token_in(tokens, i - 1, "return (") ||
			     (token_is(tokens, i - 1, ",") &&
			      token_is(tokens, token_at(tokens, i)->parent, "("))) &&
			    tokens_find(tokens, i + 1, token_skip(tokens, i), ",") <
			            token_skip(tokens, i))
				open = i;
			bool binds = is_cxx && token_is(tokens, i, "auto") &&
			             token_is(tokens, i + 1 + token_in(tokens, i + 1, "& &&"), "[");
			if (binds || (open != NO_TOKEN &&
			              braces_are_positional(tokens, open, is_cxx && is_reordered)))
				return error_at(*source, i, "%s", reason);
		}
	}
	return NULL;
}
