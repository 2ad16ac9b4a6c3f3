#include "analyze/contention/sparse.h"

#include "analyze/contention/stream.h"
#include "analyze/contention/thresholds.h"
#include "analyze/contention/timeline.h"

/* Pairs of accesses to one line, and how many of them start at the same byte. */
struct pairs {
	uint64_t count, collisions;
};

static bool line_is_sparse(const struct judged_line *line)
{
	return line->summary.verdict != VERDICT_UNKNOWN && line->count <= SPARSE_ACCESSES;
}

static void pairs_count(const struct page *page, const struct judged_line *line,
                        struct pairs *within_party, struct pairs *across_parties)
{
	const struct access *first = page->accesses + line->first;
	for (const struct access *one = first; one < first + line->count; one++) {
		for (const struct access *other = first; other < one; other++) {
			bool same_party = access_party(one, page) == access_party(other, page);
			if (same_party ? one->time_ns == other->time_ns
			               : !access_writes(one) && !access_writes(other))
				continue;
			struct pairs *pairs = same_party ? within_party : across_parties;
			pairs->count++;
			pairs->collisions += one->page_offset == other->page_offset;
		}
	}
}

/* Where the parties need the same bytes, they collide with each other as often as with themselves.
 */
static bool page_is_used_in_common(const struct page *page, const judged_lines *lines)
{
	struct pairs within = {0}, across = {0};
	vector_for_each(line, lines)
		if (line_is_sparse(line))
			pairs_count(page, line, &within, &across);
	return across.collisions >= SPARSE_COLLISIONS && within.collisions &&
	       100 * across.collisions * within.count >=
	               SPARSE_COMMON_PERCENT * within.collisions * across.count;
}

static bool line_looks_false(const struct judged_line *line)
{
	return line->summary.verdict != VERDICT_UNKNOWN && line->summary.false_share > 0 &&
	       stream_may_hold(line);
}

void sparse_lines_reconsider(const struct page *page, judged_lines *lines)
{
	size_t sparse_lines = 0, false_lines = 0;
	vector_for_each(line, lines) {
		sparse_lines += line_is_sparse(line);
		false_lines += line_looks_false(line);
	}
	if (!false_lines)
		return;
	bool streams = stream_fills_page(page, lines);
	bool in_common =
		!streams && sparse_lines >= SPARSE_LINES && page_is_used_in_common(page, lines);
	vector_for_each(line, lines) {
		if (line_looks_false(line) && (streams || (in_common && line_is_sparse(line)))) {
			line->summary.false_share = 0;
			line->summary.verdict = VERDICT_TRUE;
		}
	}
}
