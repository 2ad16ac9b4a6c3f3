/* Finds a C or C++ struct, and each of its members, in the source. */
#pragma once

#include "analyze/patch/sources.h"

/* The tokens of one member. Its declaration may declare others too, as in "long a, b;". */
struct c_member {
	size_t name;         /* NO_TOKEN if the source does not show it; then the rest is 0 */
	size_t first, last;  /* of the declaration, whose last is its ';' */
	size_t declarators;  /* the first after the specifiers */
	size_t own, own_end; /* its declarator, and the ',' or ';' after that */
};

struct c_struct {
	struct source_text *source;
	size_t body;              /* its '{' */
	struct c_member *members; /* one for each of the type's */
};

/* Fills FOUND, which is to be freed also after a failure. */
MUST_CHECK struct error *c_struct_find(struct source_tree *tree, const struct type *type,
                                       struct c_struct *found);

static inline void c_struct_free(struct c_struct *found)
{
	free(found->members);
}

static inline bool c_member_is_alone(const struct c_member *member)
{
	return member->own == member->declarators && member->own_end == member->last;
}

/* Why the member's declaration cannot safely be edited, or NULL. */
MUST_CHECK struct error *c_member_check(const struct c_struct *found, const struct type *type,
                                        size_t index);

/* The "struct", "class" or "union" of which BODY is the '{'; else NO_TOKEN. */
size_t c_body_keyword(const struct tokens *tokens, size_t body);

/* The name that follows that keyword; NO_TOKEN if it has none. */
size_t c_body_tag(const struct tokens *tokens, size_t body);

/* The first token of the declaration or statement that holds the token at INDEX. */
size_t c_statement_start(const struct tokens *tokens, size_t index);

/* The first token of the declarator of NAME, which is the first that its declaration declares. */
size_t c_declarator_start(const struct tokens *tokens, size_t name);

/* Words whose parentheses are no call, and no function's parameters. */
#define C_ATTRIBUTES "alignas _Alignas __attribute__ __attribute __declspec"
#define C_QUALIFIERS "const volatile restrict __restrict __restrict__ _Atomic"
