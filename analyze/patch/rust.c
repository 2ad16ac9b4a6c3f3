/* Aligns a Rust struct, or wraps its fields. Its debug information has no places either. */
#include "analyze/patch/editors.h"

#define WRAPPER "CachePadded"
#define WRAPPER_TRAITS "Clone Copy Debug Default Eq PartialEq"

struct rust_struct {
	struct source_text *source;
	size_t first, keyword, body; /* FIRST is that of its attributes */
	char *name;
};

static void rust_struct_free(struct rust_struct *found)
{
	free(found->name);
}

/* The name of a field in the braces at BODY, of a struct or of its literal; else NO_TOKEN. */
static size_t field_find(const struct tokens *tokens, size_t body, const char *name)
{
	size_t close = token_skip(tokens, body) - 1;
	for (size_t i = body + 1; i < close; i = token_skip(tokens, i))
		if (token_is(tokens, i, name) && token_in(tokens, i + 1, ": , }") &&
		    token_in(tokens, i - 1, "{ , ] ) pub"))
			return i;
	return NO_TOKEN;
}

/* The ',' or '}' after the type or value from FIRST on. */
static size_t field_end(const struct tokens *tokens, size_t first, bool is_type)
{
	while (first < tokens->all.count && !token_in(tokens, first, ", }")) {
		bool has_arguments = is_type || token_is(tokens, first - 1, "::");
		first = MAXIMUM(token_skip(tokens, first),
		                has_arguments ? token_skip_angles(tokens, first) : 0);
	}
	return first;
}

static bool body_matches(const struct tokens *tokens, size_t body, const struct type *type)
{
	size_t count = 0;
	for (size_t i = body + 1; i < token_skip(tokens, body); i = token_skip(tokens, i))
		count += token_is(tokens, i, ":");
	vector_for_each(member, &type->members)
		if (token_is(tokens, body, "{") &&
		    field_find(tokens, body, member->name) == NO_TOKEN)
			return false;
	return token_is(tokens, body, "(") ? token_is(tokens, token_skip(tokens, body), ";")
	                                   : count == type->members.count;
}

static size_t item_first(const struct tokens *tokens, size_t keyword)
{
	size_t first = keyword;
	while (token_in(tokens, first - 1, ") ] pub #") &&
	       !token_is(tokens, token_at(tokens, first - 1)->partner - 1, "!"))
		first = MINIMUM(token_at(tokens, first - 1)->partner, first - 1);
	return first;
}

static struct error *struct_find(struct source_tree *tree, const struct type *type,
                                 struct rust_struct *found)
{
	found->name = type_plain_name(type);
	AUTO_VECTOR source_list sources = {0};
	TRY(sources_with_word(tree, LANGUAGE_RUST, found->name, &sources));
	vector_for_each(source, &sources)
		tokens_for_each(i, &(*source)->tokens)
		{
			const struct tokens *tokens = &(*source)->tokens;
			if (!token_is(tokens, i, "struct") || !token_is(tokens, i + 1, found->name))
				continue;
			size_t body = tokens_find(tokens, token_skip_angles(tokens, i + 2),
			                          NO_TOKEN, "{ ( ;");
			if (!body_matches(tokens, body, type))
				continue;
			if (found->source)
				return error_at(*source, i,
				                "%s is declared alike in %s; narrow --source-dir",
				                found->name, found->source->path);
			found->source = *source;
			found->keyword = i;
			found->body = body;
			found->first = item_first(tokens, i);
		}
	if (!found->source)
		return error_new(
			"no .rs file here declares %s with the fields that were recorded; name "
			"the folder with --source-dir, or build and record again",
			found->name);
	return tokens_have(&found->source->tokens, found->first, found->keyword,
	                   "packed transparent")
	               ? error_at(found->source, found->keyword,
	                          "the repr of %s allows no alignment", found->name)
	               : NULL;
}

/* Whether the braces at OPEN are those of a literal or pattern of the struct. */
static bool braces_are_ours(const struct rust_struct *found, const struct tokens *tokens,
                            size_t open)
{
	if (!token_is(tokens, open, "{") || token_in(tokens, open - 2, "struct impl for -> &"))
		return token_is(tokens, open - 2, "&") && token_is(tokens, open - 1, found->name) &&
		       token_in(tokens, open - 3, "= (");
	if (!token_is(tokens, open - 1, "Self"))
		return token_is(tokens, open - 1, found->name);
	size_t block = open;
	while (token_at(tokens, block)->parent != NO_TOKEN) {
		block = token_at(tokens, block)->parent;
		size_t head = block;
		while (head && !token_in(tokens, head - 1, "; { } impl"))
			head--;
		if (token_is(tokens, head - 1, "impl"))
			return tokens_have(tokens, head, block, found->name);
	}
	return false;
}

static struct error *literal_field_edit(const struct rust_struct *found, struct source_text *source,
                                        size_t index)
{
	const struct tokens *tokens = &source->tokens;
	size_t after = token_skip(tokens, token_at(tokens, index)->parent);
	AUTO_FREE char *name = token_text(tokens, index);
	if (source != found->source || token_in(tokens, after, "= => : if | in") ||
	    token_is(tokens, after - 2, "..") || token_is(tokens, after + 1, "=>"))
		return error_at(
			source, index,
			"`%s` is matched, or given a value, where the wrapper cannot be added",
			name);
	if (!token_is(tokens, index + 1, ":")) {
		source_insert(source, token_at(tokens, index)->end,
		              string_format(": " WRAPPER "(%s)", name));
		return NULL;
	}
	source_insert(source, token_at(tokens, index + 2)->start, string_copy(WRAPPER "("));
	source_insert(source, token_at(tokens, field_end(tokens, index + 2, false) - 1)->end,
	              string_copy(")"));
	return NULL;
}

/* Types are not known here, so a field of this name in another struct makes every use doubtful. */
static struct error *field_uses_edit(struct source_tree *tree, const struct rust_struct *found,
                                     size_t field)
{
	AUTO_FREE char *name = token_text(&found->source->tokens, field);
	AUTO_VECTOR source_list sources = {0};
	TRY(sources_with_word(tree, LANGUAGE_RUST, name, &sources));
	vector_for_each(source, &sources) {
		const struct tokens *tokens = &(*source)->tokens;
		tokens_for_each(i, tokens)
		{
			size_t parent = token_at(tokens, i)->parent;
			if (!token_is(tokens, i, name) || (*source == found->source && i == field))
				continue;
			if (token_is(tokens, i - 1, ".") && !token_in(tokens, i + 1, "( ::"))
				source_insert(*source, token_at(tokens, i)->end, string_copy(".0"));
			else if (!token_is(tokens, parent, "{") ||
			         field_find(tokens, parent, name) != i)
				continue;
			else if (braces_are_ours(found, tokens, parent))
				TRY(literal_field_edit(found, *source, i));
			else if (token_is(tokens, i + 1, ":") || token_is_name(tokens, parent - 1))
				return error_at(*source, i,
				                "another type may have a field `%s`, whose uses "
				                "look the same",
				                name);
		}
	}
	return NULL;
}

static struct error *wrapper_add(const struct rust_struct *found, uint32_t line_size)
{
	struct source_text *source = found->source;
	const struct tokens *tokens = &source->tokens;
	bool is_debug = false;
	for (size_t i = found->first; i < found->keyword; i++) {
		if (!token_is(tokens, token_at(tokens, i)->parent - 1, "derive") ||
		    !token_is_name(tokens, i))
			continue;
		AUTO_FREE char *trait = token_text(tokens, i);
		if (!token_in(tokens, i, WRAPPER_TRAITS))
			return error_at(source, i, "the wrapper of a field would have to derive %s",
			                trait);
		is_debug |= token_is(tokens, i, "Debug");
	}
	if (strstr(source->text, WRAPPER) || token_at(tokens, found->keyword)->parent != NO_TOKEN)
		return error_at(source, found->keyword, "no " WRAPPER " can be declared beside %s",
		                found->name);
	/* The same text whatever is derived, so that two structs of one file share it. */
	source_insert(
		source, strlen(source->text),
		string_format("\n/// Gives a value cachelines of its own.\n"
	                      "#[derive(Clone, Copy, Default, Eq, PartialEq)]\n#[repr(align(%u))]\n"
	                      "pub struct " WRAPPER "<T>(pub T);\n",
	                      line_size));
	if (is_debug)
		source_insert(
			source, strlen(source->text),
			string_copy("\nimpl<T: core::fmt::Debug> core::fmt::Debug for " WRAPPER
		                    "<T> {\n"
		                    "    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> "
		                    "core::fmt::Result {\n"
		                    "        self.0.fmt(f)\n    }\n}\n"));
	return NULL;
}

static struct error *fields_wrap(struct editing *editing, const struct change *change,
                                 const struct rust_struct *found)
{
	struct source_text *source = found->source;
	const struct tokens *tokens = &source->tokens;
	if (!token_is(tokens, found->body, "{"))
		return error_at(source, found->keyword,
		                "the uses of a tuple's fields cannot be told from others");
	TRY(wrapper_add(found, editing->remedy->analysis->line_size));
	vector_for_each(placed, &change->arrangement.members) {
		if (!placed->is_separated)
			continue;
		size_t field = field_find(tokens, found->body,
		                          change->type->members.items[placed->index].name);
		source_insert(source, token_at(tokens, field + 2)->start, string_copy(WRAPPER "<"));
		source_insert(source, token_at(tokens, field_end(tokens, field + 2, true) - 1)->end,
		              string_copy(">"));
		TRY(field_uses_edit(editing->tree, found, field));
	}
	return NULL;
}

struct error *rust_struct_edit(struct editing *editing, const struct change *change)
{
	CLEANUP(rust_struct_free) struct rust_struct found = {0};
	TRY(struct_find(editing->tree, change->type, &found));
	if (!change->arrangement.is_aligned)
		return fields_wrap(editing, change, &found);
	const struct tokens *tokens = &found.source->tokens;
	AUTO_FREE char *indentation = token_indentation(tokens, found.first);
	source_insert(found.source, token_at(tokens, found.first)->start,
	              string_format("#[repr(align(%u))]\n%s", editing->remedy->analysis->line_size,
	                            indentation));
	return NULL;
}
