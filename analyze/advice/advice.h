/* A remedy in words. All text that these return is allocated. */
#pragma once

#include "analyze/advice/remedy.h"

/* Sets *ADVICE to a few sentences on all of the finding. */
MUST_CHECK struct error *advice_make(struct analysis *analysis, const struct finding *finding,
                                     char **advice);

char *change_in_words(const struct remedy *remedy, const struct change *change);

/* What to do about the part of a finding's sharing that no layout ends. */
char *true_sharing_in_words(const struct idiom *idiom, const struct finding *finding);

/* A member's name, or what stands for that of a base class or an anonymous member. */
const char *member_label(const struct type_member *member);

/* "struct stats", or for one with no name "the struct of `slots`". */
char *change_type_label(const struct change *change);
