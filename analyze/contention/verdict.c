/*
 * Each party is set against all the others. Both sides take the line about equally often, so how
 * often a side uses a range, against the range that it uses most, tells in what share of those
 * transfers it needs that range. A wait lasts as far as the other side needs the same bytes, and
 * one of the two writes them.
 */
#include "analyze/contention/verdict.h"

#include <math.h>

#include "analyze/contention/hand_over.h"
#include "analyze/contention/thresholds.h"

static double share_of(double part, double whole)
{
	return part > 0 && whole > 0 ? fmin(part / whole, 1) : 0;
}

static struct usage usage_less(struct usage whole, struct usage part)
{
	return (struct usage){whole.uses - part.uses, whole.writes - part.writes,
	                      whole.pace - part.pace, whole.wait - part.wait};
}

static void usage_raise(struct usage *most, struct usage usage)
{
	most->uses = MAXIMUM(most->uses, usage.uses);
	most->writes = MAXIMUM(most->writes, usage.writes);
	most->pace = MAXIMUM(most->pace, usage.pace);
}

/* A side that hardly writes at all does not write its only written range "each time". */
static struct usage side_scale(struct usage line_most)
{
	double least = FULL_WRITER_PERCENT / 100.0;
	return (struct usage){.writes = least * line_most.writes, .pace = least * line_most.pace};
}

static double written_share(struct usage usage, struct usage most)
{
	return fmax(share_of(usage.writes, most.writes), share_of(usage.pace, most.pace));
}

/* Equal needs seldom get equal counts, so the others' are taken a standard deviation higher. */
static struct need others_need(struct usage usage, struct usage most)
{
	usage.uses += sqrt(usage.uses);
	usage.writes += sqrt(usage.writes);
	double write = written_share(usage, most);
	return (struct need){fmax(share_of(usage.uses, most.uses), write), write};
}

/* One sample says nothing of what its party needs most, so the line's use stands in for it. */
static struct need own_need(struct usage usage, struct usage most, double line_use)
{
	double use = usage.uses > 0 ? share_of(usage.uses - fmin(usage.uses, 1) * (1 - line_use),
	                                       most.uses)
	                            : 0;
	double write = written_share(usage, most);
	return (struct need){fmax(use, write), write};
}

/* Only for the ranges that the party uses, since a line can have many of both. */
static void needs_find(struct verdict_stage *stage, uint32_t party, struct usage line_most)
{
	const struct usage_table *table = &stage->table;
	struct usage own_most = side_scale(line_most), others_most = own_most;
	party_for_each_usage(entry, table, party)
	{
		usage_raise(&own_most, entry->usage);
		usage_raise(&others_most,
		            usage_less(table->ranges.items[entry->range].usage, entry->usage));
		stage->verdicts.items[entry->range].last_user = party + 1;
	}
	for (size_t range = 0; range < stage->ranges.count; range++)
		if (stage->verdicts.items[range].last_user != party + 1)
			usage_raise(&others_most, table->ranges.items[range].usage);
	party_for_each_usage(entry, table, party)
	{
		struct usage all = table->ranges.items[entry->range].usage;
		struct range_verdict *verdict = &stage->verdicts.items[entry->range];
		verdict->own = own_need(entry->usage, own_most, share_of(all.uses, line_most.uses));
		verdict->others = stage->ranges.items[entry->range].handed_over
		                          ? (struct need){0}
		                          : others_need(usage_less(all, entry->usage), others_most);
	}
}

/* In what share of its visits to a range the WAITER would still miss, with it on its own line. */
static double lasting_share(struct need waiter, struct need other)
{
	return share_of(fmax(other.write, fmin(waiter.write, other.use)), waiter.use);
}

/* What a party's waits depend on besides their own range. */
struct entanglement {
	double lock_use; /* how often it takes a lock that the others take too */
	double shift;    /* the share of its other waits that would only move to needed bytes */
};

/*
 * A party waits at whichever bytes it touches first after losing the line. As far as the others
 * take the line for bytes that it needs, it would lose those as often, and wait there instead.
 */
static struct entanglement entanglement_find(const struct verdict_stage *stage, uint32_t party)
{
	const struct usage_table *table = &stage->table;
	struct entanglement found = {0};
	double wait = 0, lasting_wait = 0, taken_for_needed = 0, taken = 0;
	vector_for_each(total, &table->ranges)
		taken += total->usage.uses;
	party_for_each_usage(entry, table, party)
	{
		const struct range_verdict *verdict = &stage->verdicts.items[entry->range];
		double lasting = lasting_share(verdict->own, verdict->others);
		wait += entry->usage.wait;
		lasting_wait += entry->usage.wait * lasting;
		taken -= entry->usage.uses;
		taken_for_needed +=
			(table->ranges.items[entry->range].usage.uses - entry->usage.uses) *
			lasting_share(verdict->others, verdict->own);
		if (stage->ranges.items[entry->range].is_lock)
			found.lock_use = fmax(found.lock_use, lasting * verdict->own.use);
	}
	found.shift = share_of(share_of(taken_for_needed, taken) * wait - lasting_wait,
	                       wait - lasting_wait);
	return found;
}

static void party_judge(struct verdict_stage *stage, uint32_t party, struct usage line_most)
{
	needs_find(stage, party, line_most);
	struct entanglement entanglement = entanglement_find(stage, party);
	party_for_each_usage(entry, &stage->table, party)
	{
		struct range_verdict *verdict = &stage->verdicts.items[entry->range];
		double lasting = lasting_share(verdict->own, verdict->others);
		if (!verdict->read_mostly) {
			lasting += (1 - lasting) * entanglement.shift;
			/* What is written about as often as a common lock is taken is guarded by
			 * it. */
			lasting = fmax(lasting, share_of(entanglement.lock_use, verdict->own.use));
		}
		entry->lasting = lasting;
	}
}

static double access_lasting(const struct verdict_stage *stage,
                             const struct weighted_access *access)
{
	double lasting = 0;
	access_for_each_range(range, access) lasting =
		fmax(lasting, usage_table_find(&stage->table, access->party, range)->lasting);
	return lasting;
}

/* Bytes that a few instructions use together come with one transfer, which one of them can keep. */
static void sample_judge(struct verdict_stage *stage, struct sample sample)
{
	double together = 0;
	for (const struct weighted_access *access = sample.first; access < sample.end; access++)
		together = fmax(together, access_lasting(stage, access));
	for (const struct weighted_access *access = sample.first; access < sample.end; access++) {
		struct range_verdict *verdict = &stage->verdicts.items[access->first_range];
		double lasting = verdict->read_mostly ? access_lasting(stage, access) : together;
		verdict->wait += access->wait;
		verdict->false_wait += (1 - lasting) * access->wait;
		verdict->samples++;
		verdict->lasting_samples += lasting;
	}
}

double verdict_false_share(struct verdict_stage *stage, size_t party_count, uint32_t line_size)
{
	struct usage_table *table = &stage->table;
	ranges_form(&stage->accesses, line_size, &stage->ranges);
	usage_table_fill(table, &stage->accesses, &stage->ranges, party_count);
	hand_overs_find(&stage->accesses, table, &stage->ranges);

	struct usage most = {0};
	vector_for_each(total, &table->ranges)
		usage_raise(&most, total->usage);
	stage->verdicts.count = 0;
	vector_for_each(total, &table->ranges)
		vector_add(&stage->verdicts)->read_mostly =
			100 * written_share(total->usage, most) < READ_MOSTLY_PERCENT;
	for (uint32_t party = 0; party < party_count; party++)
		party_judge(stage, party, most);
	for (size_t index = 0;
	     index < stage->accesses.count && stage->accesses.items[index].sampled;) {
		struct sample sample = sample_at(&stage->accesses, index);
		sample_judge(stage, sample);
		index += (size_t)(sample.end - sample.first);
	}

	double wait = 0, false_wait = 0;
	vector_for_each(verdict, &stage->verdicts) {
		wait += verdict->wait;
		false_wait += verdict->false_wait;
	}
	return share_of(false_wait, wait);
}

void verdict_stage_free(struct verdict_stage *stage)
{
	vector_free(&stage->accesses);
	vector_free(&stage->ranges);
	usage_table_free(&stage->table);
	vector_free(&stage->verdicts);
}
