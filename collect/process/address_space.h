/* Which mapping holds each address of one process. */
#pragma once

#include <stdint.h>

#include "c2cdb/vector.h"

struct mapping;
struct span;
struct found_span;

/* The storage that address spaces share, so that a fork copies nothing. All zeroes is empty. */
struct span_pool {
	VECTOR(struct span) spans;
	struct found_span *found; /* recent answers by page, once the trees are deep */
	uint32_t last_owner, last_version;
};

/* All zeroes but the pool is an empty address space. */
struct address_space {
	struct span_pool *pool;
	uint32_t root, owner;
	uint32_t version; /* spaces of one version hold the same */
};

/* Maps START up to END, replacing whatever that overlaps. */
void address_space_map(struct address_space *space, uint64_t start, uint64_t end,
                       struct mapping *mapping);

/* NULL if unmapped. */
struct mapping *address_space_find(const struct address_space *space, uint64_t address);

/* A copy; from now on each changes without the other. */
struct address_space address_space_fork(struct address_space *parent);

void span_pool_free(struct span_pool *pool);
