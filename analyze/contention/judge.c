/*
 * Takes each line of a page from counts to a verdict. Hardware transfers or overlap show which
 * accesses were contended; those and watchpoints then give weighted accesses to the verdict stage.
 */
#include "analyze/contention/inference.h"
#include "analyze/contention/overlap.h"
#include "analyze/contention/range_roles.h"
#include "analyze/contention/sparse.h"
#include "analyze/contention/thresholds.h"
#include "analyze/contention/transfers.h"
#include "analyze/contention/watch_hits.h"

struct judge {
	struct judge_rules rules;
	const struct page *page;
	uint32_t line_size;
	struct timeline timeline;
	struct page_overlap page_overlap;
	struct verdict_stage stage;
};

struct judge *judge_new(const struct judge_rules *rules)
{
	struct judge *judge = memory_zeroed(1, sizeof(*judge));
	judge->rules = *rules;
	return judge;
}

void judge_free(struct judge *judge)
{
	timeline_free(&judge->timeline);
	page_overlap_free(&judge->page_overlap);
	verdict_stage_free(&judge->stage);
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

/* Counts the accesses from line->first to the end of their line, which for most lines is enough. */
static struct subject line_count(struct judge *judge, struct judged_line *line)
{
	const struct page *page = judge->page;
	struct subject subject = {&judge->rules, page, judge->line_size,
	                          .timeline = &judge->timeline, .summary = &line->summary};
	struct access *first = page->accesses + line->first, *access = first;
	uint64_t party = access_party(first, page);
	bool several_parties = false;
	for (; access < page->accesses + page->count &&
	       (access->page_offset ^ line->page_offset) < judge->line_size;
	     access++) {
		access_count(&line->summary, access);
		several_parties |= access_party(access, page) != party;
		subject.written |= access->kind != KIND_SWITCH && access_writes(access);
	}
	line->count = (size_t)(access - first);
	line->summary.parties = several_parties ? 2 : 1;
	subject.joined =
		(first->page_offset ^ access[-1].page_offset) >= judge->rules.recorded_line_size;
	return subject;
}

/* Between recorded lines, hardware has no transfers to report. */
static bool line_needs_inference(const struct subject *subject, const struct judged_line *line)
{
	if (subject->page->read_only || !subject->written || line->summary.parties < 2)
		return false;
	if (!subject->rules->reports_transfers)
		return true;
	return subject->joined && line_summary_transfers(&line->summary) < FINDING_TRANSFERS &&
	       overlap_may_make_finding(subject->page->accesses + line->first, line->count);
}

static enum evidence evidence_find(const struct subject *subject)
{
	const struct line_summary *summary = subject->summary;
	if (summary->local_hitm || summary->remote_hitm || summary->store_hitm)
		return EVIDENCE_HITM;
	if (summary->local_peer || summary->remote_peer)
		return EVIDENCE_PEER;
	vector_for_each(visit, &subject->timeline->visits)
		if (visit->kind == VISIT_BUSY_HIT && visit->witness && visit->writes)
			return EVIDENCE_WATCH;
	return EVIDENCE_OVERLAP;
}

static double false_share_find(struct verdict_stage *stage, const struct subject *subject)
{
	stage->accesses.count = 0;
	transfers_weigh(subject, &stage->accesses);
	if (!stage->accesses.count)
		inference_weigh(subject, &stage->accesses);
	watch_hits_weigh(subject, &stage->accesses);
	return verdict_false_share(stage, subject->timeline->parties.count, subject->line_size);
}

static void line_judge(struct judge *judge, struct judged_line *line)
{
	struct line_summary *summary = &line->summary;
	struct subject subject = line_count(judge, line);
	uint64_t transfers = line_summary_transfers(summary);
	bool infers = line_needs_inference(&subject, line);
	struct access *accesses = judge->page->accesses + line->first;
	for (size_t i = 0; i < line->count; i++)
		accesses[i].contended = access_is_transfer(&accesses[i]);
	if (!transfers && !infers)
		return;

	timeline_fill(&judge->timeline, judge->page, line->first, line->count);
	summary->parties = (uint32_t)judge->timeline.parties.count;
	if (infers)
		inference_mark(&subject, &judge->page_overlap);
	summary->shared = transfers || summary->overlap_windows;
	if (!summary->shared)
		return;
	if (!summary->overlap_windows)
		summary->doubt = transfers_doubt(&subject);
	summary->evidence = evidence_find(&subject);
	if (summary->doubt)
		return;
	summary->false_share = false_share_find(&judge->stage, &subject);
	summary->verdict = verdict_from_share(summary->false_share);
	vector_for_each(access, &judge->stage.accesses)
		summary->sizes_unknown |= !access->size;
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
	judge->page_overlap.contended.count = lines->count = 0;
	for (struct judged_line *line; (line = line_next(judge, lines));)
		line_judge(judge, line);
	sparse_lines_reconsider(page, lines);
}

void judge_ranges(struct judge *judge, const struct page *line, uint32_t line_size,
                  byte_ranges *ranges)
{
	struct subject subject = {&judge->rules, line, line_size, .timeline = &judge->timeline};
	timeline_fill(&judge->timeline, line, 0, line->count);
	false_share_find(&judge->stage, &subject);
	range_roles_find(&judge->stage, ranges);
}
