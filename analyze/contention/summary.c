/* Adds lines up, and decides what is worth acting on. */
#include <math.h>

#include "analyze/contention/thresholds.h"
#include "c2cdb/contention.h"

enum verdict verdict_from_share(double false_share)
{
	if (100 * false_share < MIXED_PERCENT)
		return VERDICT_TRUE;
	return 100 * false_share > 100 - MIXED_PERCENT ? VERDICT_FALSE : VERDICT_MIXED;
}

uint64_t line_summary_transfers(const struct line_summary *summary)
{
	return summary->local_hitm + summary->remote_hitm + summary->local_peer +
	       summary->remote_peer + summary->store_hitm;
}

/* A single line is a group of one. */
static struct line_group summary_group(const struct line_summary *summary)
{
	if (summary->group.lines)
		return summary->group;
	struct line_group group = {.lines = summary->shared};
	if (summary->verdict != VERDICT_UNKNOWN) {
		group.judged_transfers = line_summary_transfers(summary);
		group.judged_windows = summary->overlap_windows;
		/* Counts decide only where nothing has a cost, since any cost dwarfs them. */
		group.judged_weight =
			summary->cost + (double)(group.judged_transfers + group.judged_windows);
	}
	return group;
}

static void counts_add(struct line_summary *group, const struct line_summary *line)
{
	group->samples += line->samples;
	group->loads += line->loads;
	group->stores += line->stores;
	group->local_hitm += line->local_hitm;
	group->remote_hitm += line->remote_hitm;
	group->local_peer += line->local_peer;
	group->remote_peer += line->remote_peer;
	group->store_hitm += line->store_hitm;
	group->cost += line->cost;
	group->overlap_windows += line->overlap_windows;
	group->parties = MAXIMUM(group->parties, line->parties);
	group->shared |= line->shared;
	group->sizes_unknown |= line->sizes_unknown;
}

void line_summary_add(struct line_summary *group, const struct line_summary *line)
{
	struct line_group had = summary_group(group), added = summary_group(line);
	group->group = (struct line_group){
		.lines = had.lines + added.lines,
		.judged_transfers = had.judged_transfers + added.judged_transfers,
		.judged_windows = had.judged_windows + added.judged_windows,
		.judged_weight = had.judged_weight + added.judged_weight,
	};
	counts_add(group, line);
	if (added.judged_weight > 0) {
		group->false_share += (line->false_share - group->false_share) *
		                      (added.judged_weight / group->group.judged_weight);
		group->verdict = verdict_from_share(group->false_share);
	}
	/* Both enums list the weightiest first, but a named writer is the better lead. */
	if (line->evidence && (!group->evidence || line->evidence < group->evidence))
		group->evidence = line->evidence;
	if (line->doubt && group->doubt != DOUBT_PAIRED_WRITER &&
	    (!group->doubt || line->doubt < group->doubt || line->doubt == DOUBT_PAIRED_WRITER))
		group->doubt = line->doubt;
	if (group->verdict != VERDICT_UNKNOWN)
		group->doubt = DOUBT_NONE;
}

bool line_summary_is_finding(const struct line_summary *summary, double cost_percent)
{
	struct line_group group = summary_group(summary);
	return (group.judged_transfers >= FINDING_TRANSFERS ||
	        group.judged_windows >= FINDING_WINDOWS) &&
	       (isnan(cost_percent) || cost_percent >= FINDING_COST_PERCENT);
}

bool line_summary_is_suspect(const struct line_summary *summary, double cost_percent)
{
	if (summary->evidence == EVIDENCE_WATCH && cost_percent >= SUSPECT_COST_PERCENT)
		return !line_summary_is_finding(summary, cost_percent);
	bool lacks_writer =
		summary->doubt == DOUBT_NO_WRITER || summary->doubt == DOUBT_PAIRED_WRITER;
	if (!lacks_writer || cost_percent < SUSPECT_COST_PERCENT)
		return false;
	uint64_t transfers = line_summary_transfers(summary);
	if (!transfers)
		return !isnan(cost_percent);
	/* Any line may have one stray transfer. */
	return transfers + 1 >= summary_group(summary).lines + FINDING_TRANSFERS ||
	       transfers >= SUSPECT_SCATTERED_TRANSFERS;
}
