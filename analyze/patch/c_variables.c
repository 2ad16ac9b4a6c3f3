/* Parts C and C++ globals, heap blocks, and the elements of arrays that are not of a struct. */
#include <fnmatch.h>

#include "analyze/patch/c_allocations.h"
#include "analyze/patch/editors.h"

/* A variable's or member's declaration. */
struct declared {
	struct source_text *source;
	size_t first, name;
};

static struct error *global_find(struct editing *editing, const struct layout_object *object,
                                 struct declared *found)
{
	struct error *error =
		source_open_compiled(editing->tree, object->declaration.file, &found->source);
	TRY(error_wrap(error, "`%s`", layout_object_label(object)));
	const struct tokens *tokens = &found->source->tokens;
	const char *scope = object->name ? strrchr(object->name, ':') : NULL;
	found->name = NO_TOKEN;
	tokens_for_each(i, tokens) if (token_at(tokens, i)->line == object->declaration.line &&
	                               found->name == NO_TOKEN &&
	                               token_is(tokens, i, scope ? scope + 1 : object->name) &&
	                               !token_in(tokens, i - 1, "struct class union enum") &&
	                               !token_is(tokens, token_at(tokens, i)->parent, "("))
		found->name = i;
	found->first = found->name == NO_TOKEN ? NO_TOKEN : c_statement_start(tokens, found->name);
	/* A macro's call on a line before may be a statement of its own. */
	bool is_plain = found->first < found->name && tokens_find(tokens, found->first, found->name,
	                                                          "extern template") == found->name;
	for (size_t i = found->first; is_plain && i < found->name; i = token_skip(tokens, i)) {
		AUTO_FREE char *word = token_text(tokens, token_is(tokens, i, "(") ? i - 1 : i);
		is_plain = token_at(tokens, token_skip(tokens, i))->line ==
		                   token_at(tokens, i)->line ||
		           !fnmatch("*[a-z,{]*", word, 0);
	}
	return is_plain ? NULL
	                : error_new(
				  "%s:%u: `%s` is not plainly defined here; a macro may declare it",
				  found->source->path, object->declaration.line,
				  layout_object_label(object));
}

/* Each that is in use starts a line, so none of them can follow another in its line. */
struct error *c_globals_edit(struct editing *editing, const struct change *change)
{
	uint32_t line_size = editing->remedy->analysis->line_size;
	vector_for_each(field, &change->fields) {
		const struct layout_object *object = field_object(*field);
		if (object->alignment >= line_size)
			continue;
		struct declared found;
		TRY(global_find(editing, object, &found));
		const struct tokens *tokens = &found.source->tokens;
		size_t own = tokens_find(tokens, found.first, found.name, "alignas _Alignas");
		if (own < found.name &&
		    tokens_find(tokens, found.first, found.name, ",") == found.name &&
		    strtoull(tokens->text + token_at(tokens, own + 2)->start, NULL, 0) >= line_size)
			continue;
		AUTO_FREE char *alignment = c_alignment(editing, found.source);
		source_insert(found.source, token_at(tokens, found.first)->start,
		              string_format("%s ", alignment));
	}
	return NULL;
}

struct error *c_allocations_edit(struct editing *editing, const struct change *change)
{
	vector_for_each(field, &change->fields) {
		const struct layout_object *object = field_object(*field);
		if (field_is_read_mostly(field->usage))
			continue;
		const char *colon =
			object->allocated_at ? strrchr(object->allocated_at, ':') : NULL;
		if (!colon)
			return error_new(
				"where the blocks are allocated is unknown; record with --heap");
		AUTO_FREE char *path = string_format("%.*s", (int)(colon - object->allocated_at),
		                                     object->allocated_at);
		struct source_text *source = NULL;
		TRY(source_open_compiled(editing->tree, &(struct source_file){.path = path},
		                         &source));
		TRY(c_allocation_isolate(source, (uint32_t)strtoul(colon + 1, NULL, 10),
		                         editing->remedy->analysis->line_size));
	}
	return NULL;
}

/* Whether the element whose address is taken at AMPERSAND may be used to reach its neighbours. */
static bool address_may_walk(const struct tokens *tokens, size_t ampersand, size_t end)
{
	if (!token_in(tokens, end, ", ) ;"))
		return true;
	size_t parent = token_at(tokens, ampersand)->parent;
	if (token_is(tokens, parent, "(")) {
		AUTO_FREE char *callee = token_text(tokens, parent - 1);
		return fnmatch("@(*atomic*|__sync_*|pthread_*|thrd_create|mtx_*|sem_*|*lock)",
		               callee, FNM_EXTMATCH | FNM_CASEFOLD);
	}
	if (!token_is(tokens, ampersand - 1, "=") || !token_is(tokens, ampersand - 3, "*"))
		return true;
	AUTO_FREE char *pointer = token_text(tokens, ampersand - 2);
	for (size_t i = end; i < MINIMUM(token_at(tokens, parent)->partner, tokens->all.count);
	     i++) {
		if (!token_is(tokens, i, pointer) || token_is(tokens, i + 1, "->"))
			continue;
		bool is_followed = token_is(tokens, i - 1, "*") ||
		                   (token_is(tokens, i - 1, "(") && token_is(tokens, i - 2, "*"));
		if (token_in(tokens, i + 1, "[ +") && !token_is(tokens, i + 2, "+") && !is_followed)
			return true;
		if (is_followed ? token_is(tokens, i + 1, "+") && token_is(tokens, i + 2, "+")
		                : !token_is(tokens, token_at(tokens, i)->parent, "(") ||
		                          address_may_walk(tokens, i, i + 1))
			return true;
	}
	return false;
}

static bool token_is_sized(const struct tokens *tokens, size_t index)
{
	while (token_in(tokens, index - 1, ". -> ::"))
		index -= 2;
	index -= token_is(tokens, index - 1, "*");
	return token_is(tokens, index - 1 - token_is(tokens, index - 1, "("), "sizeof");
}

/* Makes one use of the array, with SUBSCRIPTS that lead to an element, reach the value in that. */
static struct error *use_edit(struct source_text *source, size_t index, size_t subscripts)
{
	const struct tokens *tokens = &source->tokens;
	AUTO_FREE char *name = token_text(tokens, index);
	size_t end = index + 1, first = index;
	for (; subscripts && token_is(tokens, end, "["); subscripts--)
		end = token_skip(tokens, end);
	while (token_in(tokens, first - 1, ". -> ::"))
		first = token_is(tokens, first - 2, "]") ? token_at(tokens, first - 2)->partner - 1
		                                         : first - 2;
	size_t parent = token_at(tokens, index)->parent;
	bool is_cleared = token_is(tokens, parent - 1, "memset") &&
	                  token_is(tokens, end + 1, "0") && token_is(tokens, end + 3, "sizeof") &&
	                  tokens_have(tokens, end + 3, token_skip(tokens, parent), name) &&
	                  !tokens_have(tokens, end, token_skip(tokens, parent), "[ *");
	if (token_is_sized(tokens, index) || (end == index + 1 && is_cleared))
		return NULL;
	bool is_declared = token_is_name(tokens, first - 1) &&
	                   !token_in(tokens, first - 1, "return else do case");
	bool is_address = token_is(tokens, first - 1, "&") &&
	                  token_in(tokens, first - 2, "( , = return ) ? :");
	if (subscripts || is_declared ||
	    (is_address && !token_in(tokens, end, "[ .") &&
	     address_may_walk(tokens, first - 1, end)))
		return error_at(source, index,
		                "this use of `%s` may need its elements side by side", name);
	source_insert(source, token_at(tokens, end - 1)->end, string_copy(".value"));
	return NULL;
}

static struct error *uses_edit(const source_list *sources, struct declared array, bool is_member,
                               size_t subscripts)
{
	AUTO_FREE char *name = token_text(&array.source->tokens, array.name);
	vector_for_each(source, sources) {
		const struct tokens *tokens = &(*source)->tokens;
		tokens_for_each(i, tokens)
		{
			const struct token *token = token_at(tokens, i);
			if (token->kind == TOKEN_DIRECTIVE &&
			    text_has_word(tokens->text + token->start, token->end - token->start,
			                  name) &&
			    !text_has_word(tokens->text + token->start, token->end - token->start,
			                   "include"))
				return error_at(*source, i, "this macro or pragma uses `%s`", name);
			if (token_is(tokens, i, name) &&
			    !(*source == array.source && i == array.name) &&
			    (is_member || !token_in(tokens, i - 1, ". ->")))
				TRY(use_edit(*source, i, subscripts));
		}
	}
	return NULL;
}

/* "static long a[4][2]" becomes "static struct { alignas(64) long value[2]; } a[4]". */
static struct error *declaration_wrap(struct editing *editing, struct declared array,
                                      size_t subscripts)
{
	const struct tokens *tokens = &array.source->tokens;
	AUTO_FREE char *name = token_text(tokens, array.name);
	size_t type = array.first, inner = array.name + 1;
	while (token_in(tokens, type, "static inline " C_ATTRIBUTES))
		type = token_in(tokens, type, C_ATTRIBUTES) ? token_skip(tokens, type + 1)
		                                            : type + 1;
	for (; subscripts && token_is(tokens, inner, "["); subscripts--)
		inner = token_skip(tokens, inner);
	size_t end = inner;
	while (token_is(tokens, end, "["))
		end = token_skip(tokens, end);
	size_t value = end + token_is(tokens, end, "=");
	bool is_zeroed = token_is(tokens, value, "{") &&
	                 token_is(tokens, value + 1 + token_is(tokens, value + 1, "0"), "}");
	size_t own = tokens_find(tokens, array.first, type, "alignas _Alignas");
	if (subscripts || !token_is(tokens, is_zeroed ? token_skip(tokens, value) : end, ";") ||
	    tokens_find(tokens, type, array.name, ", { static mutable") < array.name ||
	    token_is(tokens, array.name - 1, "::") ||
	    (own < type && strtoull(tokens->text + token_at(tokens, own + 2)->start, NULL, 0) <
	                           editing->remedy->analysis->line_size))
		return error_at(array.source, array.name,
		                "`%s` is not declared as a plain array, alone and with no values",
		                name);
	AUTO_FREE char *alignment = c_alignment(editing, array.source);
	AUTO_FREE char *element = tokens_text(tokens, type, array.name);
	AUTO_FREE char *outer_bounds = tokens_text(tokens, array.name, inner);
	AUTO_FREE char *inner_bounds = tokens_text(tokens, inner, end);
	source_replace(array.source, type, end,
	               string_format("struct padded_%s { %s %s value%s; } %s", name, alignment,
	                             element, inner_bounds, outer_bounds));
	return NULL;
}

static struct error *member_array_edit(struct editing *editing, const struct change *change)
{
	const struct shared_array *array = &change->array;
	CLEANUP(c_struct_free) struct c_struct holder = {0};
	TRY(c_struct_find(editing->tree, array->holder, &holder));
	TRY(c_member_check(&holder, array->holder, array->member));
	const struct c_member *member = &holder.members[array->member];
	struct declared declared = {holder.source, member->first, member->name};
	CLEANUP(c_uses_free) struct c_uses uses = {0};
	TRY(c_uses_find(editing->tree, &holder, &uses));
	TRY(c_assertions_check(&uses));
	TRY(c_initializers_check(&uses, false));
	TRY(c_allocations_check_sizes(&uses, array->holder->size, SIZE_UNBOUNDED));
	TRY(declaration_wrap(editing, declared, array->dimension + 1));
	TRY(uses_edit(&uses.sources, declared, true, array->dimension + 1));
	return c_holders_align(editing, change, &uses);
}

struct error *c_elements_edit(struct editing *editing, const struct change *change)
{
	const struct shared_array *array = &change->array;
	if (array->holder && !array->holder->is_library)
		return member_array_edit(editing, change);
	if (array->holder || !array->object || array->object->kind != OBJECT_GLOBAL)
		return error_new(
			"`%s` is not an array that the source declares with its elements, so "
			"not all uses of them can be found",
			array->pattern);
	struct declared declared;
	TRY(global_find(editing, array->object, &declared));
	TRY(declaration_wrap(editing, declared, array->dimension + 1));
	AUTO_VECTOR source_list sources = {0};
	TRY(sources_including(editing->tree, declared.source, &sources));
	TRY(uses_edit(&sources, declared, false, array->dimension + 1));
	const struct tokens *tokens = &declared.source->tokens;
	AUTO_FREE char *name = token_text(tokens, declared.name);
	AUTO_VECTOR source_list others = {0};
	if (!tokens_have(tokens, declared.first, declared.name, "static"))
		TRY(sources_with_word(editing->tree, LANGUAGE_C, name, &others));
	vector_for_each(other, &others)
		tokens_for_each(i, &(*other)->tokens) if (
			token_is(&(*other)->tokens, i, name) &&
			tokens_have(&(*other)->tokens, c_statement_start(&(*other)->tokens, i), i,
		                    "extern")) return error_at(*other, i,
		                                               "`%s` is declared here too", name);
	return NULL;
}
