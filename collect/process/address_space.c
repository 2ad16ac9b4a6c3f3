/*
 * A copy-on-write treap of disjoint spans. A space changes in place only the spans that it owns,
 * and a fork gives both sides new owner numbers, so 10,000 children of a process with 100,000
 * mappings cost no more than what they change.
 */
#include "collect/process/address_space.h"

#include "c2cdb/access.h"
#include "c2cdb/map.h"

enum {
	NO_SPAN = 0,
	DEEP_TREE_SPANS = 256,
	FOUND_SPANS = 131071, /* a prime, so that evenly spaced mappings spread out */
};

struct span {
	uint64_t start, end;
	struct mapping *mapping;
	uint32_t lower, higher, owner, priority;
};

struct found_span {
	uint64_t start, end;
	struct mapping *mapping;
	uint32_t version;
};

struct halves {
	uint32_t lower, higher;
};

static struct span *span_at(const struct address_space *space, uint32_t number)
{
	return &space->pool->spans.items[number - 1];
}

static uint32_t span_add(struct address_space *space, struct span span)
{
	span.owner = space->owner;
	vector_push(&space->pool->spans, span);
	return (uint32_t)space->pool->spans.count;
}

static uint32_t span_new(struct address_space *space, uint64_t start, uint64_t end,
                         struct mapping *mapping)
{
	uint32_t priority = (uint32_t)hash_mix(hash_mix(space->pool->spans.count + 1));
	return span_add(space, (struct span){start, end, mapping, .priority = priority});
}

static uint32_t span_own(struct address_space *space, uint32_t number)
{
	struct span span = *span_at(space, number);
	return span.owner == space->owner ? number : span_add(space, span);
}

/* Into the spans that start below ADDRESS, and the rest. */
static struct halves tree_split(struct address_space *space, uint32_t tree, uint64_t address)
{
	if (tree == NO_SPAN)
		return (struct halves){NO_SPAN, NO_SPAN};
	tree = span_own(space, tree);
	if (span_at(space, tree)->start < address) {
		struct halves rest = tree_split(space, span_at(space, tree)->higher, address);
		span_at(space, tree)->higher = rest.lower;
		return (struct halves){tree, rest.higher};
	}
	struct halves rest = tree_split(space, span_at(space, tree)->lower, address);
	span_at(space, tree)->lower = rest.higher;
	return (struct halves){rest.lower, tree};
}

static uint32_t tree_join(struct address_space *space, uint32_t lower, uint32_t higher)
{
	if (lower == NO_SPAN || higher == NO_SPAN)
		return lower == NO_SPAN ? higher : lower;
	if (span_at(space, lower)->priority > span_at(space, higher)->priority) {
		lower = span_own(space, lower);
		uint32_t joined = tree_join(space, span_at(space, lower)->higher, higher);
		span_at(space, lower)->higher = joined;
		return lower;
	}
	higher = span_own(space, higher);
	uint32_t joined = tree_join(space, lower, span_at(space, higher)->lower);
	span_at(space, higher)->lower = joined;
	return higher;
}

static struct span *span_last(const struct address_space *space, uint32_t tree)
{
	while (tree != NO_SPAN && span_at(space, tree)->higher != NO_SPAN)
		tree = span_at(space, tree)->higher;
	return tree == NO_SPAN ? NULL : span_at(space, tree);
}

/* Splits as tree_split does, cutting in two a span that crosses ADDRESS. */
static struct halves tree_cut(struct address_space *space, uint32_t tree, uint64_t address)
{
	struct halves halves = tree_split(space, tree, address);
	/* The split passed through this span, so it is ours to change. */
	struct span *last = span_last(space, halves.lower);
	if (last && last->end > address) {
		uint64_t end = last->end;
		last->end = address;
		uint32_t tail = span_new(space, address, end, last->mapping);
		halves.higher = tree_join(space, tail, halves.higher);
	}
	return halves;
}

void address_space_map(struct address_space *space, uint64_t start, uint64_t end,
                       struct mapping *mapping)
{
	if (start >= end)
		return;
	if (!space->owner)
		space->owner = ++space->pool->last_owner;
	space->version = ++space->pool->last_version;
	if (!space->pool->found && space->pool->spans.count > DEEP_TREE_SPANS)
		space->pool->found = memory_zeroed(FOUND_SPANS, sizeof(struct found_span));
	struct halves at_start = tree_cut(space, space->root, start);
	struct halves at_end = tree_cut(space, at_start.higher, end);
	uint32_t lower = tree_join(space, at_start.lower, span_new(space, start, end, mapping));
	space->root = tree_join(space, lower, at_end.higher);
}

static const struct span *tree_find(const struct address_space *space, uint64_t address)
{
	for (uint32_t tree = space->root; tree != NO_SPAN;) {
		const struct span *span = span_at(space, tree);
		if (address - span->start < span->end - span->start)
			return span;
		tree = address < span->start ? span->lower : span->higher;
	}
	return NULL;
}

struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
	struct found_span *found = space->pool->found;
	if (found) {
		found += (address / PAGE_BYTES + hash_mix(space->version)) % FOUND_SPANS;
		if (found->version == space->version &&
		    address - found->start < found->end - found->start)
			return found->mapping;
	}
	const struct span *span = tree_find(space, address);
	if (span && found)
		*found = (struct found_span){span->start, span->end, span->mapping, space->version};
	return span ? span->mapping : NULL;
}

struct address_space address_space_fork(struct address_space *parent)
{
	parent->owner = 0;
	return *parent;
}

void span_pool_free(struct span_pool *pool)
{
	vector_free(&pool->spans);
	free(pool->found);
}
