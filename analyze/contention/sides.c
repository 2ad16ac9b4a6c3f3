#include "c2cdb/sides.h"

enum {
	CANDIDATE_LIMIT = 24,
	/* A busy place shows in any few thousand accesses spread over the run. */
	ACCESS_LIMIT = 2048,
	CONTENDED_WEIGHT = 16,
};

struct candidate {
	struct line_side side;
	uint32_t weight;
	bool writes;
};

struct candidates {
	struct candidate items[CANDIDATE_LIMIT];
	size_t count;
};

/* A full table gives up its lightest entry, so a busy place gets in however late it comes. */
static struct candidate *candidate_for(struct candidates *candidates, const struct access *access)
{
	struct candidate *lightest = candidates->items;
	for (size_t i = 0; i < candidates->count; i++) {
		struct candidate *known = &candidates->items[i];
		if (known->side.code == access->code &&
		    known->side.page_offset == access->page_offset)
			return known;
		if (known->weight < lightest->weight)
			lightest = known;
	}
	if (candidates->count < CANDIDATE_LIMIT)
		lightest = &candidates->items[candidates->count++];
	*lightest = (struct candidate){.side = {access->code, access->page_offset}};
	return lightest;
}

static const struct candidate *candidate_heaviest(const struct candidates *candidates,
                                                  bool must_write, const struct candidate *except)
{
	const struct candidate *best = NULL;
	for (size_t i = 0; i < candidates->count; i++) {
		const struct candidate *next = &candidates->items[i];
		if (next != except && (next->writes || !must_write) &&
		    (!best || next->weight > best->weight))
			best = next;
	}
	return best;
}

struct line_sides line_sides_find(const struct access *accesses, size_t count)
{
	struct candidates candidates;
	candidates.count = 0;
	for (size_t i = 0; i < count; i += (count / ACCESS_LIMIT) | 1) {
		const struct access *access = &accesses[i];
		struct candidate *candidate = candidate_for(&candidates, access);
		candidate->weight +=
			access->contended && access_is_counted(access) ? CONTENDED_WEIGHT : 1;
		candidate->writes |= (access->op & OP_STORE) != 0;
	}
	const struct candidate *writer = candidate_heaviest(&candidates, true, NULL);
	if (!writer)
		writer = candidate_heaviest(&candidates, false, NULL);
	if (!writer)
		return (struct line_sides){0};
	const struct candidate *other = candidate_heaviest(&candidates, false, writer);
	return (struct line_sides){writer->side, (other ? other : writer)->side};
}
