/* A remedy as a patch to the user's source. */
#pragma once

#include "analyze/advice/remedy.h"
#include "analyze/patch/sources.h"
#include "analyze/table/table.h"

struct patch {
	struct remedy remedy;
	char *diff;
	restriction_list restrictions; /* why it differs from what the report proposes */
};

/*
 * Fills the zeroed PATCH, which is to be freed also after a failure, for COUNT findings; or says
 * why the source cannot be patched safely.
 */
MUST_CHECK struct error *patch_make(struct analysis *analysis, struct source_tree *tree,
                                    const struct finding *const *findings, size_t count,
                                    bool keeps_order, struct patch *patch);
void patch_free(struct patch *patch);

/* What the patch is for, as a record that prints as a commit message. */
struct table *patch_message(const struct patch *patch, const struct finding *const *findings,
                            size_t count);
