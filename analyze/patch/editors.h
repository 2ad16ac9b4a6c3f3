/* Private: each makes the edits for one change in one language, or says why that is not safe. */
#pragma once

#include "analyze/advice/remedy.h"
#include "analyze/patch/c_uses.h"

struct editing {
	struct source_tree *tree;
	const struct remedy *remedy;
	/* Set with an error that this would avoid. Its reason is left NULL. */
	struct restriction wanted;
	const struct type *failed; /* of the last change that was tried */
};

typedef struct error *change_editor(struct editing *editing, const struct change *change);

MUST_CHECK change_editor c_struct_edit, c_elements_edit, c_globals_edit, c_allocations_edit,
	go_struct_edit, rust_struct_edit;

/* How the file can align a declaration to a line, such as "_Alignas(64)". Allocated. */
char *c_alignment(const struct editing *editing, const struct source_text *source);

/* Edits the allocations in USES, whose alignment CHANGE raises to a line. */
MUST_CHECK struct error *c_holders_align(struct editing *editing, const struct change *change,
                                         const struct c_uses *uses);

/* A type's name without its keyword, package and arguments. Allocated. */
char *type_plain_name(const struct type *type);

/* The members, by their old places, from the first to the last that moves; empty if none does. */
struct moved_members {
	size_t first, end;
};

struct moved_members arrangement_moved(const struct arrangement *arrangement);
