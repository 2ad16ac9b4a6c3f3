/* Where C or C++ source depends on the layout of a struct: in it, and in all that holds it. */
#pragma once

#include "analyze/patch/c_struct.h"

struct c_variable {
	const struct source_text *source;
	size_t name;
	bool is_pointer;
};

/* The braces of a struct. */
struct c_body {
	const struct source_text *source;
	size_t open;
};

struct c_uses {
	source_list sources; /* that can see the struct */
	char *types;         /* its names and those of its holders, separated by spaces */
	char *bare_types;    /* those of them that need no "struct" before them */
	char *pointer_types; /* typedefs of pointers to those */
	VECTOR(struct c_body) bodies;
	VECTOR(struct c_variable) variables; /* and members, parameters and functions */
};

/* Fills the zeroed USES, which is to be freed also after a failure. */
MUST_CHECK struct error *c_uses_find(struct source_tree *tree, const struct c_struct *found,
                                     struct c_uses *uses);
void c_uses_free(struct c_uses *uses);

/* Whether the token names one of the types, or closes the definition of one. */
bool c_uses_type_at(const struct c_uses *uses, const struct source_text *source, size_t index);

/* The variable of one of the types that the token names; NULL if it names another, or none. */
const struct c_variable *c_uses_variable_at(const struct c_uses *uses,
                                            const struct source_text *source, size_t index);

/* Each says what would break. The first is for any change, the second for one of positions. */
MUST_CHECK struct error *c_assertions_check(const struct c_uses *uses);
MUST_CHECK struct error *c_initializers_check(const struct c_uses *uses, bool is_reordered);
