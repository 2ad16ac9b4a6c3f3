#include "c2cdb/representative_accesses.h"

enum {
	CANDIDATE_LIMIT = 24,
	/* A busy place shows in any few thousand accesses spread over the run. */
	ACCESS_LIMIT = 2048,
	CONTENDED_WEIGHT = 16,
};

struct candidate {
	struct representative_access side;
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

/* Without a WRITER, any write outweighs all reads; with one, other bytes weigh more than its own.
 */
static uint64_t candidate_score(const struct candidate *candidate, const struct candidate *writer)
{
	if (!writer)
		return (uint64_t)candidate->writes << 32 | candidate->weight;
	if (candidate->side.page_offset != writer->side.page_offset)
		return 2 * CONTENDED_WEIGHT * (uint64_t)candidate->weight;
	return candidate == writer ? 0 : candidate->weight;
}

static const struct candidate *candidate_best(const struct candidates *candidates,
                                              const struct candidate *writer)
{
	const struct candidate *best = candidates->items;
	for (size_t i = 1; i < candidates->count; i++)
		if (candidate_score(&candidates->items[i], writer) > candidate_score(best, writer))
			best = &candidates->items[i];
	return best;
}

struct representative_accesses representative_accesses_find(const struct access *accesses,
                                                            size_t count)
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
	if (!candidates.count)
		return (struct representative_accesses){0};
	const struct candidate *writer = candidate_best(&candidates, NULL);
	return (struct representative_accesses){writer->side,
	                                        candidate_best(&candidates, writer)->side};
}
