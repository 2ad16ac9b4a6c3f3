/* Takes each line of a page from counts, through who met whom, to a verdict. */
#include "analyze/contention/overlap.h"
#include "analyze/contention/ranges.h"
#include "analyze/contention/sparse.h"
#include "analyze/contention/thresholds.h"
#include "analyze/contention/write_rate.h"
#include "analyze/contention/writer_succession.h"

struct judge {
	struct judge_rules rules;
	const struct page *page;
	uint32_t line_size;
	struct timeline line, whole_page;
	VECTOR(bool) page_contended; /* for each access; empty until a sparse line asks */
	range_uses uses;
	struct ranges *ranges;
};

/* What one look at each access tells, which for most lines is enough. */
struct glance {
	bool several_parties, written;
};

struct judge *judge_new(const struct judge_rules *rules)
{
	struct judge *judge = memory_zeroed(1, sizeof(*judge));
	judge->rules = *rules;
	judge->ranges = ranges_new();
	return judge;
}

void judge_free(struct judge *judge)
{
	timeline_free(&judge->line);
	timeline_free(&judge->whole_page);
	vector_free(&judge->page_contended);
	vector_free(&judge->uses);
	ranges_free(judge->ranges);
	free(judge);
}

static void transfer_count(struct line_summary *summary, const struct access *access)
{
	if (access->flags & FLAG_SAMPLED_STORE)
		summary->store_hitm += access->level != LEVEL_PEER;
	else if (access->level == LEVEL_LOCAL_HITM)
		summary->local_hitm++;
	else if (access->level == LEVEL_REMOTE_HITM)
		summary->remote_hitm++;
	else if (access->flags & FLAG_REMOTE)
		summary->remote_peer++;
	else
		summary->local_peer++;
}

static void access_count(struct line_summary *summary, const struct access *access)
{
	if (access->kind == KIND_HARDWARE) {
		summary->samples++;
		summary->loads += (access->flags & FLAG_SAMPLED_LOAD) != 0;
		summary->stores += (access->flags & FLAG_SAMPLED_STORE) != 0;
		summary->cost += access_cost(access);
		if (access_is_transfer(access))
			transfer_count(summary, access);
	} else if (access->kind == KIND_TICK) {
		summary->samples++;
		summary->loads += access->op == OP_LOAD;
		summary->stores += (access->op & OP_STORE) != 0;
	}
}

/* Counts the accesses from line->first to the end of their line. */
static struct glance line_count(const struct judge *judge, struct judged_line *line)
{
	const struct page *page = judge->page;
	struct access *first = page->accesses + line->first, *access = first;
	struct glance glance = {0};
	uint64_t party = access_party(first, page);
	for (; access < page->accesses + page->count &&
	       (access->page_offset ^ line->page_offset) < judge->line_size;
	     access++) {
		access_count(&line->summary, access);
		glance.several_parties |= access_party(access, page) != party;
		glance.written |= access->kind != KIND_SWITCH && access_writes(access);
	}
	line->count = (size_t)(access - first);
	line->summary.parties = glance.several_parties ? 2 : 1;
	return glance;
}

/* Whether it spans recorded lines, between which the hardware had no transfers to report. */
static bool line_is_joined(const struct judge *judge, const struct judged_line *line)
{
	const struct access *first = judge->page->accesses + line->first;
	return (first->page_offset ^ first[line->count - 1].page_offset) >=
	       judge->rules.recorded_line_size;
}

static void page_find_overlap(struct judge *judge)
{
	const struct page *page = judge->page;
	struct timeline *timeline = &judge->whole_page;
	vector_reserve(&judge->page_contended, page->count);
	judge->page_contended.count = page->count;
	timeline_fill(timeline, page, 0, page->count);
	overlap_find(timeline);
	vector_for_each(visit, &timeline->visits)
		visit_for_each(access, timeline, visit)
			judge->page_contended.items[*access - page->accesses] = visit->contended;
}

static bool visit_overlaps_in_page(const struct judge *judge, const struct visit *visit)
{
	const struct access *access = judge->line.order.items[visit->first];
	return !visit->watched && judge->page_contended.items[access - judge->page->accesses];
}

/* A line of an array is seldom sampled twice in a window, but its page is. */
static bool overlap_borrow(struct judge *judge)
{
	struct timeline *line = &judge->line;
	if (timeline_span_ns(line) < (line->visits.count - 1) * line->window_ns ||
	    overlap_is_ruled_out(line))
		return false;
	if (!judge->page_contended.count)
		page_find_overlap(judge);
	const struct visit *first = NULL;
	bool met = false, written = false;
	vector_for_each(visit, &line->visits) {
		if (!visit_overlaps_in_page(judge, visit))
			continue;
		first = first ? first : visit;
		met |= visit->party != first->party && cpus_may_differ(visit->cpu, first->cpu);
		written |= visit->writes;
	}
	if (!met || !written)
		return false;
	vector_for_each(visit, &line->visits)
		visit->contended |= visit_overlaps_in_page(judge, visit);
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

/* Marks the accesses of contended visits, and returns how many. */
static uint32_t overlap_mark(struct judge *judge, struct judged_line *line)
{
	bool joined = line_is_joined(judge, line);
	uint32_t marked = 0;
	vector_for_each(visit, &judge->line.visits) {
		if (!visit->contended)
			continue;
		visit_for_each(access, &judge->line, visit) {
			if (!joined && !access_may_have_waited(*access))
				continue;
			(*access)->contended = true;
			marked++;
			if ((*access)->kind == KIND_TICK)
				line->summary.cost += access_discounted_cost(*access);
		}
	}
	return marked;
}

static void overlap_infer(struct judge *judge, struct judged_line *line)
{
	write_rate_discount_slow_writer(&judge->line);
	uint32_t windows = overlap_find(&judge->line);
	if (judge->rules.reports_transfers) {
		/* Against the hardware's silence, only enough for a finding counts. */
		if (windows < FINDING_WINDOWS)
			return;
	} else if (overlap_borrow(judge)) {
		windows = MAXIMUM(windows, 1U);
	}
	uint32_t marked = windows ? overlap_mark(judge, line) : 0;
	line->summary.overlap_windows = MINIMUM(windows, marked);
}

static enum doubt transfers_doubt(const struct judge *judge, struct glance glance)
{
	if (judge->page->read_only)
		return DOUBT_READ_ONLY;
	if (!glance.written)
		return DOUBT_NO_WRITER;
	if (judge->line.parties.count < 2 || !judge->line.several_cpus)
		return DOUBT_ONE_PARTY;
	return overlap_is_ruled_out(&judge->line) ? DOUBT_PHASES : DOUBT_NONE;
}

/*
 * The timer cannot tell a stalled reader from a busy one, so it doubts only a line where it
 * glimpsed a writer among the readers, and no watchpoints were there to find it if it is busy.
 */
static void readers_doubt(const struct judge *judge, struct line_summary *summary)
{
	double readers_cost = 0;
	vector_for_each(visit, &judge->line.visits) {
		if (visit->watched || (visit->writes && !visit->witness))
			return;
		visit_for_each(access, &judge->line, visit) {
			if ((*access)->flags & FLAG_IN_BURST)
				return;
			readers_cost += visit->writes ? 0 : access_cost(*access);
		}
	}
	if (readers_cost > 2 * summary->cost) {
		summary->cost = readers_cost;
		summary->doubt = DOUBT_NO_WRITER;
	}
}

static enum evidence evidence_find(const struct judge *judge, const struct line_summary *summary)
{
	if (summary->local_hitm || summary->remote_hitm || summary->store_hitm)
		return EVIDENCE_HITM;
	if (summary->local_peer || summary->remote_peer)
		return EVIDENCE_PEER;
	vector_for_each(visit, &judge->line.visits)
		if (visit->dense && visit->witness && visit->writes)
			return EVIDENCE_WATCH;
	return EVIDENCE_OVERLAP;
}

/* A tick weighs a whole sample; sightings and hits decide only where there is nothing else. */
static float access_weight(const struct access *access)
{
	if (!access->contended)
		return 0;
	return access_is_counted(access) && !(access->flags & FLAG_IN_BURST) ? 1 : 1e-6F;
}

/* The timer leaves out what happened at other times, such as setting the line up. */
static void verdict_find(struct judge *judge, struct judged_line *line)
{
	struct line_summary *summary = &line->summary;
	judge->uses.count = 0;
	vector_for_each(visit, &judge->line.visits) {
		if (judge->rules.source == SOURCE_TIMER && !visit->contended)
			continue;
		visit_for_each(each, &judge->line, visit) {
			const struct access *access = *each;
			*vector_add(&judge->uses) = (struct range_use){
				.weight = access_weight(access),
				.party = visit->party,
				.offset = access->page_offset ^ line->page_offset,
				.size = access->size,
				.writes = access_writes(access),
				.in_lock = access->in_lock,
			};
			summary->sizes_unknown |= !access->size;
		}
	}
	writer_succession_merge(&judge->uses, judge->line.parties.count);
	summary->false_share = ranges_false_share(judge->ranges, &judge->uses,
	                                          judge->line.parties.count, judge->line_size);
	summary->verdict = verdict_from_share(summary->false_share);
}

static bool line_needs_overlap(const struct judge *judge, const struct judged_line *line)
{
	if (judge->page->read_only)
		return false;
	if (!judge->rules.reports_transfers)
		return true;
	return line_summary_transfers(&line->summary) < FINDING_TRANSFERS &&
	       line_is_joined(judge, line) &&
	       overlap_may_make_finding(judge->page->accesses + line->first, line->count);
}

static void line_judge(struct judge *judge, struct judged_line *line)
{
	struct line_summary *summary = &line->summary;
	struct glance glance = line_count(judge, line);
	uint64_t transfers = line_summary_transfers(summary);
	bool infers = glance.several_parties && glance.written && line_needs_overlap(judge, line);
	struct access *accesses = judge->page->accesses + line->first;
	for (size_t i = 0; i < line->count; i++)
		accesses[i].contended = access_is_transfer(&accesses[i]);
	if (!transfers && !infers)
		return;

	timeline_fill(&judge->line, judge->page, line->first, line->count);
	summary->parties = (uint32_t)judge->line.parties.count;
	if (infers)
		overlap_infer(judge, line);
	summary->shared = transfers || summary->overlap_windows;
	if (!summary->shared)
		return;
	if (!summary->overlap_windows)
		summary->doubt = transfers_doubt(judge, glance);
	else if (judge->rules.source == SOURCE_TIMER && summary->overlap_windows < FINDING_WINDOWS)
		readers_doubt(judge, summary);
	summary->evidence = evidence_find(judge, summary);
	if (!summary->doubt)
		verdict_find(judge, line);
}

static struct judged_line *line_next(const struct judge *judge, judged_lines *lines)
{
	const struct judged_line *last = lines->count ? &lines->items[lines->count - 1] : NULL;
	size_t first = last ? last->first + last->count : 0;
	if (first == judge->page->count)
		return NULL;
	struct judged_line *line = vector_add(lines);
	line->page_offset =
		(uint16_t)(judge->page->accesses[first].page_offset & -judge->line_size);
	line->first = first;
	return line;
}

void judge_page_count(struct judge *judge, const struct page *page, uint32_t line_size,
                      judged_lines *lines)
{
	judge->page = page;
	judge->line_size = line_size;
	lines->count = 0;
	for (struct judged_line *line; (line = line_next(judge, lines));)
		line_count(judge, line);
}

void judge_page(struct judge *judge, const struct page *page, uint32_t line_size,
                judged_lines *lines)
{
	judge->page = page;
	judge->line_size = line_size;
	judge->page_contended.count = lines->count = 0;
	for (struct judged_line *line; (line = line_next(judge, lines));)
		line_judge(judge, line);
	sparse_lines_reconsider(page, lines);
}
