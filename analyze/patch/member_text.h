/* Writes a run of a struct's members anew, one a line, each with its own comments. */
#pragma once

#include "analyze/patch/sources.h"

struct member_text {
	size_t first, last; /* the tokens that it stands on, with the ',' or ';' after it */
	char *declaration;  /* of it alone, and as it is to be */
	char *padding;      /* a declaration to put before it, or NULL */
	bool starts_group;
};

typedef VECTOR(struct member_text) member_text_list;

void member_texts_free(member_text_list *members);

/*
 * MEMBERS are in their new order, and together stand on one run of tokens. ENDING is a declaration
 * to add after them, or NULL.
 */
void members_rewrite(struct source_text *source, const member_text_list *members,
                     const char *ending);
