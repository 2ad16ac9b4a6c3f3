#include "analyze/contention/transfers.h"

#include "analyze/contention/overlap.h"

/* Some cores fetch lines in aligned pairs, so a write to one half can take the other too. */
static bool pair_has_other_writer(const struct subject *subject)
{
	const struct page *page = subject->page;
	const struct access *own = subject->timeline->order.items[0];
	if (subject->line_size != subject->rules->recorded_line_size)
		return false;
	unsigned other_half = (own->page_offset / subject->line_size) ^ 1;
	struct {
		const struct access *items;
		size_t count;
	} all = {page->accesses, page->count};
	size_t index =
		vector_bisect(each, &all, each->page_offset / subject->line_size < other_half);
	for (const struct access *access = all.items + index;
	     access < all.items + all.count &&
	     access->page_offset / subject->line_size == other_half;
	     access++)
		if (access->kind != KIND_SWITCH && access_writes(access) &&
		    (subject->timeline->parties.count > 1 ||
		     access_party(access, page) != access_party(own, page)))
			return true;
	return false;
}

enum doubt transfers_doubt(const struct subject *subject)
{
	const struct timeline *timeline = subject->timeline;
	if (subject->page->read_only)
		return DOUBT_READ_ONLY;
	if (!subject->written)
		return pair_has_other_writer(subject) ? DOUBT_PAIRED_WRITER : DOUBT_NO_WRITER;
	if (timeline->parties.count < 2 || !timeline->several_cpus)
		return DOUBT_ONE_PARTY;
	return overlap_is_ruled_out(timeline) ? DOUBT_PHASES : DOUBT_NONE;
}

/* Hardware may sample every store but only the slow loads, which tell more of who needs what. */
static float store_worth(const struct timeline *timeline)
{
	size_t loads = 0, stores = 0;
	vector_for_each(access, &timeline->order) {
		loads += ((*access)->flags & FLAG_SAMPLED_LOAD) != 0;
		stores += ((*access)->flags & FLAG_SAMPLED_STORE) != 0;
	}
	return loads && stores > loads ? (float)loads / (float)stores : 1;
}

/*
 * Every load's latency is in the line's cost, since a locked one that waits need not be reported
 * as a transfer. Transfers decide by their number only where nothing has a cost.
 */
void transfers_weigh(const struct subject *subject, weighted_accesses *accesses)
{
	float store_use = store_worth(subject->timeline);
	vector_for_each(visit, &subject->timeline->visits) {
		const struct access *access = visit_access(subject->timeline, visit);
		if (access->kind != KIND_HARDWARE)
			continue;
		struct weighted_access weighted = weighted_access_of(subject, visit, access);
		weighted.sampled = true;
		weighted.store_use = access->flags & FLAG_SAMPLED_STORE ? store_use : 0;
		weighted.wait = (float)access_cost(access) + (access->contended ? TIE_WAIT : 0);
		vector_push(accesses, weighted);
	}
}
