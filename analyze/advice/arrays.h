/* How the threads use an array's elements. */
#pragma once

#include "analyze/advice/remedy.h"

/* The array that FIELD's route goes into at STEP. */
struct shared_array shared_array_at(const struct remedy *remedy, struct located_field field,
                                    size_t step);

/* Whether its elements are dealt out, many to each thread, so that padding would waste cache. */
bool array_is_dealt_out(const struct remedy *remedy, const struct shared_array *array);

/* Whether unnamed FIELDS look like the elements of such an array; if so, sets their SIZE. */
bool bytes_are_dealt_out(const struct change *change, uint64_t *size);
