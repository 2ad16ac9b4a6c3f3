/* The type of the data that an instruction accesses, worked out once. */
#pragma once

#include "c2cdb/dictionary.h"
#include "collect/naming/data_names.h"
#include "collect/naming/pointers.h"

/* All zeroes but for the binaries is an empty cache. */
struct access_types {
	struct binaries *binaries;
	/* Code is identified by where its bytes are in our memory, whichever process ran it. */
	struct map functions;
	struct dictionary keys; /* an instruction and its callers; numbers the targets */
	VECTOR(struct target *) targets;
};

void access_types_free(struct access_types *cache);

/* Where the touch's first byte is in its type, or NULL. It lives as long as the cache does. */
const struct target *access_types_find(struct access_types *cache, const struct line_touch *touch);
