#include "analyze/patch/c_allocations.h"

#include <fnmatch.h>

#define ALIGNING_CALLS "aligned_alloc memalign posix_memalign"
#define PAGE_CALLS "mmap mmap64 mremap shmat valloc pvalloc numa_alloc_onnode numa_alloc_local"

/* The tokens of one call. */
struct call {
	struct source_text *source;
	size_t name, close;
};

static size_t argument_start(struct call call, size_t number)
{
	size_t start = call.name + 2;
	while (number-- && start < call.close)
		start = tokens_find(&call.source->tokens, start, call.close, ",") + 1;
	return start;
}

/* Its value if it is one number; else 0. */
static uint64_t argument_number(struct call call, size_t number)
{
	const struct tokens *tokens = &call.source->tokens;
	size_t start = argument_start(call, number);
	return token_at(tokens, start)->kind == TOKEN_NUMBER && token_in(tokens, start + 1, ", )")
	               ? strtoull(tokens->text + token_at(tokens, start)->start, NULL, 0)
	               : 0;
}

/* The last name of the expression that ends at INDEX, as in "a->b[i]". */
static size_t expression_name(const struct tokens *tokens, size_t index)
{
	while (token_is(tokens, index, "]"))
		index = token_at(tokens, index)->partner - 1;
	return index;
}

/* Whether the token is a sizeof of one of the types. */
static bool sizeof_is_ours(const struct c_uses *uses, const struct source_text *source,
                           size_t index)
{
	const struct tokens *tokens = &source->tokens;
	if (!token_is(tokens, index, "sizeof"))
		return false;
	bool has_parentheses = token_is(tokens, index + 1, "(");
	size_t first = index + 1 + has_parentheses;
	size_t end = has_parentheses ? token_skip(tokens, index + 1) - 1
	                             : tokens_find(tokens, first + 1, NO_TOKEN, "* + , ) ;");
	size_t name = expression_name(tokens, end - 1);
	if (c_uses_type_at(uses, source, name) && !token_is(tokens, first, "*"))
		return true;
	const struct c_variable *variable = c_uses_variable_at(uses, source, name);
	return variable &&
	       (!variable->is_pointer || token_is(tokens, first, "*") ||
	        (name != end - 1 && !token_is(&variable->source->tokens, variable->name + 1, "[")));
}

static bool call_has_our_size(const struct c_uses *uses, struct call call)
{
	for (size_t i = call.name; i < call.close; i++)
		if (sizeof_is_ours(uses, call.source, i))
			return true;
	return false;
}

/* Whether its result is cast or assigned to a pointer to one of the types. */
static bool call_gives_ours(const struct c_uses *uses, struct call call)
{
	const struct tokens *tokens = &call.source->tokens;
	size_t before = call.name - 1;
	before -= token_is(tokens, before, "::") ? 1U + token_is(tokens, before - 1, "std") : 0;
	size_t cast_end = token_is(tokens, before, "(") ? before - 1 : before;
	if (token_in(tokens, cast_end, ") >") &&
	    ((token_is(tokens, cast_end - 1, "*") &&
	      c_uses_type_at(uses, call.source, cast_end - 2)) ||
	     token_in(tokens, cast_end - 1, uses->pointer_types)))
		return true;
	const struct c_variable *variable =
		token_is(tokens, before, "=")
			? c_uses_variable_at(uses, call.source, expression_name(tokens, before - 1))
			: NULL;
	return variable && variable->is_pointer;
}

static bool call_allocates_ours(const struct c_uses *uses, struct call call)
{
	const struct tokens *tokens = &call.source->tokens;
	AUTO_FREE char *name = token_text(tokens, call.name);
	bool sounds_so =
		!fnmatch("*@(alloc|memalign|new|mmap)*", name, FNM_EXTMATCH | FNM_CASEFOLD);
	if (token_in(tokens, call.name, "sizeof if while return switch") ||
	    (!sounds_so && !tokens_have(tokens, call.name, call.close, "sizeof")))
		return false;
	/* A function that returns the type makes it, and what it calls allocates it. */
	vector_for_each(variable, &uses->variables)
		if (token_is(&variable->source->tokens, variable->name, name))
			return false;
	bool has_size = call_has_our_size(uses, call), gives = call_gives_ours(uses, call);
	return sounds_so ? has_size || gives : has_size && gives;
}

/* Where a function can be added for the token at INDEX: after the last #include before it. */
static size_t includes_end(const struct tokens *tokens, size_t index)
{
	uint32_t conditions = token_at(tokens, index)->conditions;
	size_t last = NO_TOKEN;
	for (size_t i = index; i-- > 0 && last == NO_TOKEN;) {
		const struct token *token = token_at(tokens, i);
		conditions = MINIMUM(conditions, token->conditions);
		if (token->kind == TOKEN_DIRECTIVE && token->parent == NO_TOKEN &&
		    token->conditions <= conditions &&
		    text_has_word(tokens->text + token->start, token->end - token->start,
		                  "include"))
			last = i;
	}
	return last;
}

static struct error *calloc_align(struct call call, uint32_t line)
{
	struct source_text *source = call.source;
	const struct tokens *tokens = &source->tokens;
	size_t first_call = 0;
	while (!token_is(tokens, first_call, "calloc"))
		first_call++;
	size_t include = includes_end(tokens, first_call);
	if (include == NO_TOKEN || strstr(source->text, "calloc_aligned") ||
	    token_at(tokens, include)->conditions > token_at(tokens, call.name)->conditions)
		return error_at(source, call.name, "this calloc cannot be aligned");
	size_t at = token_at(tokens, include)->end;
	source_insert(
		source, at - (source->text[at - 1] == '\r'),
		string_format("%s\n\n/* As calloc, but in whole cachelines. */\n"
	                      "static inline void *calloc_aligned(size_t count, size_t size)\n{\n"
	                      "\tsize_t bytes = (count * size + %u) / %u * %u;\n"
	                      "\tint fits = !size || count <= (size_t)-%u / size;\n"
	                      "\tvoid *memory = fits ? aligned_alloc(%u, bytes) : NULL;\n"
	                      "\treturn memory ? memset(memory, 0, bytes) : NULL;\n}",
	                      memmem(source->text, at, "<string.h>", strlen("<string.h>"))
	                              ? ""
	                              : "\n#include <string.h>",
	                      line - 1, line, line, line, line));
	source_replace(source,
	               call.name - (token_is(tokens, call.name - 1, "::")
	                                    ? 1U + token_is(tokens, call.name - 2, "std")
	                                    : 0),
	               call.name + 1, string_copy("calloc_aligned"));
	return NULL;
}

/* The size must be a multiple of the alignment. USES is NULL if no type is being aligned. */
static void malloc_align(const struct c_uses *uses, struct call call, uint32_t line)
{
	const struct tokens *tokens = &call.source->tokens;
	size_t first = call.name + 2;
	bool is_sum = tokens_find(tokens, first, call.close, "+ - / ? % | & < > ^") < call.close;
	bool is_multiple = false;
	for (size_t i = first; uses && !is_sum && i < call.close; i = token_skip(tokens, i))
		is_multiple |= sizeof_is_ours(uses, call.source, i);
	AUTO_FREE char *size = tokens_text(tokens, first, call.close);
	bool binds_weakly = tokens_find(tokens, first, call.close, "? | & < > ^ =") < call.close;
	uint64_t number = argument_number(call, 0);
	source_replace(call.source, call.name, call.close + 1,
	               is_multiple ? string_format("aligned_alloc(%u, %s)", line, size)
	               : number    ? string_format("aligned_alloc(%u, %ju)", line,
	                                           (uintmax_t)((number + line - 1) / line * line))
	                        : string_format("aligned_alloc(%u, (%s%s%s + %u) / %u * %u)", line,
	                                        binds_weakly ? "(" : "", size,
	                                        binds_weakly ? ")" : "", line - 1, line, line));
}

/* A program that redefines these frees through its own allocator, too. */
static bool allocator_is_redefined(const source_list *sources)
{
	vector_for_each(source, sources)
		if (strstr((*source)->text, "define malloc") ||
		    strstr((*source)->text, "define free") ||
		    strstr((*source)->text, "define calloc"))
			return true;
	return false;
}

static struct error *call_align(const struct c_uses *uses, struct call call,
                                struct allocation_need need)
{
	const struct tokens *tokens = &call.source->tokens;
	bool is_standard =
		!token_in(tokens, call.name - 1, ". ->") && !allocator_is_redefined(&uses->sources);
	if (is_standard && token_is(tokens, call.name, "malloc")) {
		malloc_align(uses, call, need.line_size);
		return NULL;
	}
	if (is_standard && token_is(tokens, call.name, "calloc"))
		return calloc_align(call, need.line_size);
	if (token_in(tokens, call.name, ALIGNING_CALLS)) {
		size_t number = token_is(tokens, call.name, "posix_memalign");
		size_t start = argument_start(call, number);
		uint64_t alignment = argument_number(call, number);
		if (alignment && alignment < need.line_size)
			source_replace(call.source, start, start + 1,
			               string_format("%u", need.line_size));
		if (alignment || token_in(tokens, start, "alignof _Alignof __alignof__"))
			return NULL;
	}
	if (token_in(tokens, call.name, PAGE_CALLS) || need.started_pages)
		return NULL;
	AUTO_FREE char *name = token_text(tokens, call.name);
	return error_at(call.source, call.name, "%s may not honour an alignment", name);
}

static bool call_at(struct source_text *source, size_t index, struct call *call)
{
	*call = (struct call){source, index, token_at(&source->tokens, index + 1)->partner};
	return token_is_name(&source->tokens, index) && token_is(&source->tokens, index + 1, "(") &&
	       call->close != NO_TOKEN;
}

/* An alignment that is asked for may not be less than the type's. */
static struct error *variables_check(const struct c_uses *uses, uint32_t line_size)
{
	vector_for_each(variable, &uses->variables) {
		struct source_text *source = (struct source_text *)variable->source;
		struct call call;
		for (size_t i = c_statement_start(&source->tokens, variable->name);
		     !variable->is_pointer && i < variable->name;
		     i = token_skip(&source->tokens, i))
			if (token_in(&source->tokens, i, "alignas _Alignas") &&
			    call_at(source, i, &call) && argument_number(call, 0) &&
			    argument_number(call, 0) < line_size)
				return error_at(source, i,
				                "this asks for less than a line's alignment");
	}
	return NULL;
}

/* Whether C++'s new, or a container, makes one here; both honour its alignment. */
static bool is_made_by_new(const struct c_uses *uses, const struct source_text *source,
                           size_t index)
{
	if (!fnmatch("*.c", source->path, 0))
		return false;
	size_t first = index;
	while (token_in(&source->tokens, first - 1, ":: struct"))
		first -= 1U + token_is(&source->tokens, first - 1, "::");
	return token_in(&source->tokens, first - 1, "new < ,") &&
	       !token_is(&source->tokens, index + 1, "*") && c_uses_type_at(uses, source, index);
}

struct error *c_allocations_align(const struct c_uses *uses, struct allocation_need need)
{
	TRY(variables_check(uses, need.line_size));
	bool is_found = false;
	vector_for_each(source, &uses->sources) {
		const struct tokens *tokens = &(*source)->tokens;
		tokens_for_each(i, tokens)
		{
			struct call call;
			is_found |= is_made_by_new(uses, *source, i);
			if (token_is(tokens, i, "new") &&
			    (token_is(tokens, i - 1, "operator") ||
			     (token_is(tokens, i + 1, "(") &&
			      !tokens_have(tokens, i, token_skip(tokens, i + 1), "nothrow") &&
			      c_uses_type_at(uses, *source, token_skip(tokens, i + 1)))))
				return error_at(*source, i, "this new may not honour an alignment");
			if (token_is(tokens, i, "new") || !call_at(*source, i, &call) ||
			    !call_allocates_ours(uses, call))
				continue;
			TRY(call_align(uses, call, need));
			is_found = true;
		}
	}
	return is_found || !need.was_on_heap
	               ? NULL
	               : error_new("the source does not show where it is allocated");
}

struct error *c_allocations_check_sizes(const struct c_uses *uses, uint64_t old_size, uint64_t size)
{
	vector_for_each(source, &uses->sources)
		tokens_for_each(i, &(*source)->tokens)
		{
			struct call call;
			if (!call_at(*source, i, &call) || !call_allocates_ours(uses, call) ||
			    call_has_our_size(uses, call))
				continue;
			const struct tokens *tokens = &(*source)->tokens;
			uint64_t bytes = argument_number(call, !token_is(tokens, i, "malloc"));
			/* It may be room for one value, or for an array of any length that fits. */
			const struct c_variable *pointer = c_uses_variable_at(uses, *source, i - 2);
			bool is_indexed = !pointer;
			tokens_for_each(j, tokens) is_indexed |=
				token_in(tokens, j + 1, "[ +") &&
				c_uses_variable_at(uses, *source, j) == pointer;
			bool is_constant = true;
			for (size_t j = i + 2; j < call.close; j++)
				is_constant &= !token_is_name(tokens, j);
			bool is_fixed = bytes || is_constant ||
			                tokens_have(tokens, i, call.close, "sizeof") ||
			                tokens_find(tokens, i + 2, call.close, "*") < call.close;
			if (size > old_size && is_fixed && call.close > i + 2 &&
			    (is_indexed || bytes < size))
				return error_at(*source, i,
				                "this allocates a size that would not grow with "
				                "the struct");
		}
	return NULL;
}

struct error *c_allocation_isolate(struct source_text *source, uint32_t line, uint32_t line_size)
{
	struct call found = {0}, call;
	size_t count = 0;
	tokens_for_each(i, &source->tokens) if (token_at(&source->tokens, i)->line == line &&
	                                        token_in(&source->tokens, i, "malloc calloc") &&
	                                        call_at(source, i, &call))
	{
		found = call;
		count++;
	}
	if (count != 1 || allocator_is_redefined(&(source_list){&source, 1, 1}))
		return error_new("%s:%u: this is not one plain call of malloc or calloc",
		                 source->path, line);
	if (token_is(&source->tokens, found.name, "calloc"))
		return calloc_align(found, line_size);
	malloc_align(NULL, found, line_size);
	return NULL;
}
