/* The type of the data that an instruction accesses, worked out once. */
#pragma once

#include "c2cdb/map.h"
#include "collect/resolve/data_names.h"
#include "collect/resolve/pointers.h"

/* All zeroes but for the binaries is an empty cache. */
struct access_types {
	struct binaries *binaries;
	struct map functions, targets; /* by where the code's bytes are in our memory */
};

void access_types_free(struct access_types *cache);

/* Where the touch's first byte is in its type, or NULL. It lives as long as the cache does. */
const struct target *access_types_find(struct access_types *cache, const struct line_touch *touch);
