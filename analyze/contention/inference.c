#include "analyze/contention/inference.h"

#include <math.h>

#include "analyze/contention/overlap.h"
#include "analyze/contention/thresholds.h"
#include "analyze/contention/watch_hits.h"

enum {
	LEAST_LINE_BYTES = 16
};

void page_overlap_free(struct page_overlap *overlap)
{
	timeline_free(&overlap->timeline);
	vector_free(&overlap->contended);
}

static void page_overlap_find(struct page_overlap *overlap, const struct page *page)
{
	struct timeline *timeline = &overlap->timeline;
	vector_reserve(&overlap->contended, page->count);
	overlap->contended.count = page->count;
	timeline_fill(timeline, page, 0, page->count);
	watch_hits_classify(timeline);
	overlap_find(timeline);
	vector_for_each(visit, &timeline->visits)
		visit_for_each(access, timeline, visit)
			overlap->contended.items[*access - page->accesses] = visit->contended;
}

static bool visit_overlaps_in_page(const struct subject *subject,
                                   const struct page_overlap *overlap, const struct visit *visit)
{
	const struct access *access = visit_access(subject->timeline, visit);
	return visit->kind == VISIT_SAMPLE &&
	       overlap->contended.items[access - subject->page->accesses];
}

/* A line of an array is seldom sampled twice in a window, but its page is. */
static bool overlap_borrow(const struct subject *subject, struct page_overlap *overlap)
{
	struct timeline *line = subject->timeline;
	if (timeline_span_ns(line) < (line->visits.count - 1) * line->window_ns ||
	    overlap_is_ruled_out(line))
		return false;
	if (!overlap->contended.count)
		page_overlap_find(overlap, subject->page);
	const struct visit *first = NULL;
	bool met = false, written = false;
	vector_for_each(visit, &line->visits) {
		if (!visit_overlaps_in_page(subject, overlap, visit))
			continue;
		first = first ? first : visit;
		met |= visit->party != first->party && cpus_may_differ(visit->cpu, first->cpu);
		written |= visit->writes;
	}
	if (!met || !written)
		return false;
	vector_for_each(visit, &line->visits)
		visit->contended |= visit_overlaps_in_page(subject, overlap, visit);
	return true;
}

/* A line that another core keeps taking cannot be found in the nearest caches every time. */
static bool access_may_have_waited(const struct access *access)
{
	if (access->level == LEVEL_L1)
		return access->flags & FLAG_L1_MISS;
	bool says_nothing = access->level == LEVEL_NONE || access->level == LEVEL_UNKNOWN;
	return access->kind != KIND_HARDWARE || !says_nothing || !access_writes(access) ||
	       access->flags & FLAG_L1_MISS;
}

/* Returns how many it marked. */
static uint32_t accesses_mark(const struct subject *subject)
{
	uint32_t marked = 0;
	vector_for_each(visit, &subject->timeline->visits) {
		if (!visit->contended)
			continue;
		visit_for_each(access, subject->timeline, visit) {
			if (!access_may_have_waited(*access))
				continue;
			(*access)->contended = true;
			marked++;
			if ((*access)->kind == KIND_TICK)
				subject->summary->cost += access_discounted_cost(*access);
		}
	}
	return marked;
}

/*
 * The timer cannot tell a stalled reader from a busy one, so it doubts only a line where it
 * glimpsed a writer among the readers, and no watchpoints were there to find it if it is busy.
 */
static void readers_doubt(const struct subject *subject)
{
	const struct timeline *timeline = subject->timeline;
	double readers_cost = 0;
	vector_for_each(visit, &timeline->visits) {
		if (visit->kind != VISIT_SAMPLE || (visit->writes && !visit->witness))
			return;
		visit_for_each(access, timeline, visit) {
			if ((*access)->kind == KIND_HARDWARE || (*access)->flags & FLAG_IN_BURST)
				return;
			readers_cost += visit->writes ? 0 : access_cost(*access);
		}
	}
	if (readers_cost > UNEXPLAINED_RATIO * subject->summary->cost) {
		subject->summary->cost = readers_cost;
		subject->summary->doubt = DOUBT_NO_WRITER;
	}
}

static bool parties_meet_in_a_recorded_line(const struct subject *subject)
{
	struct {
		uint32_t party; /* the last to come, plus 1 */
		bool several, written;
	} lines[PAGE_BYTES / LEAST_LINE_BYTES] = {0};
	vector_for_each(visit, &subject->timeline->visits) {
		visit_for_each(access, subject->timeline, visit) {
			size_t number =
				(*access)->page_offset /
				MAXIMUM(subject->rules->recorded_line_size, LEAST_LINE_BYTES);
			lines[number].several |=
				lines[number].party && lines[number].party != visit->party + 1;
			lines[number].party = visit->party + 1;
			lines[number].written |= access_writes(*access);
			if (lines[number].several && lines[number].written)
				return true;
		}
	}
	return false;
}

/*
 * Within a line, a write must take it from the others. Across lines it may not, and a writer spends
 * time at its own line anyway, so ticks must show another party held up too.
 */
static bool ticks_show_no_wait_across_lines(const struct subject *subject)
{
	const struct timeline *timeline = subject->timeline;
	AUTO_FREE double *spent_ns = memory_zeroed(timeline->parties.count, sizeof(*spent_ns));
	vector_for_each(visit, &timeline->visits) {
		visit_for_each(access, timeline, visit) {
			if ((*access)->kind == KIND_HARDWARE)
				return false;
			spent_ns[visit->party] += access_cost(*access);
		}
	}
	double most_ns = 0, all_ns = 0;
	for (size_t party = 0; party < timeline->parties.count; party++) {
		most_ns = fmax(most_ns, spent_ns[party]);
		all_ns += spent_ns[party];
	}
	return 100 * (all_ns - most_ns) < PAIR_WAIT_PERCENT * (double)timeline_span_ns(timeline);
}

void inference_mark(const struct subject *subject, struct page_overlap *page_overlap)
{
	if (subject->joined && !parties_meet_in_a_recorded_line(subject) &&
	    ticks_show_no_wait_across_lines(subject))
		return;
	watch_hits_classify(subject->timeline);
	uint32_t windows = overlap_find(subject->timeline);
	/* Against the hardware's silence, only enough for a finding counts. */
	if (subject->rules->reports_transfers && windows < FINDING_WINDOWS)
		return;
	if (!subject->rules->reports_transfers && overlap_borrow(subject, page_overlap))
		windows = MAXIMUM(windows, 1U);
	uint32_t marked = windows ? accesses_mark(subject) : 0;
	subject->summary->overlap_windows = MINIMUM(windows, marked);
	if (marked && subject->summary->overlap_windows < FINDING_WINDOWS)
		readers_doubt(subject);
}

/* What happened at other times, such as setting the line up, is left out. */
void inference_weigh(const struct subject *subject, weighted_accesses *accesses)
{
	vector_for_each(visit, &subject->timeline->visits) {
		visit_for_each(each, subject->timeline, visit) {
			const struct access *access = *each;
			if (!access->contended ||
			    (access->kind != KIND_TICK && access->kind != KIND_SIGHTING))
				continue;
			struct weighted_access weighted =
				weighted_access_of(subject, visit, access);
			weighted.sampled = true;
			weighted.wait = (float)access_discounted_cost(access) + TIE_WAIT;
			vector_push(accesses, weighted);
		}
	}
}
