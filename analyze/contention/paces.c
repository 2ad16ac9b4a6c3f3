#include "analyze/contention/paces.h"

#include "analyze/contention/thresholds.h"

static bool party_hit_is_dense(struct party *party, const struct access *hit)
{
	bool quick = hit->period <= DENSE_INTERVAL_NS;
	if (hit->time_ns - party->last_hit_ns > DENSE_GAP_NS)
		party->hits_in_a_row = 0;
	party->last_hit_ns = hit->time_ns;
	party->hits++;
	party->quick_hits += quick;
	return ++party->hits_in_a_row >= DENSE_HITS && quick;
}

static void hits_count(struct timeline *timeline)
{
	vector_for_each(visit, &timeline->visits)
		if (visit->watched)
			visit->dense = party_hit_is_dense(&timeline->parties.items[visit->party],
			                                  timeline->order.items[visit->first]);
}

/*
 * A party that writes in flurries looks busy when a burst happens to start in one. And a watched
 * write is so slow that it draws ticks, which tell no more than its hits do.
 */
static void bursts_discount(struct timeline *timeline)
{
	vector_for_each(visit, &timeline->visits) {
		const struct party *party = &timeline->parties.items[visit->party];
		visit_for_each(access, timeline, visit)
			visit->watched |= party->hits && (*access)->flags & FLAG_IN_BURST &&
			                  access_writes(*access);
		visit->dense &= 3 * (uint64_t)party->quick_hits >= party->hits;
	}
}

/* Whether one party does all the writing, slowly, and has too few ticks to match its readers'. */
static bool only_writer_is_slow(const struct timeline *timeline)
{
	const struct visit *write = NULL;
	uint64_t ticks = 0, writing_ticks = 0;
	vector_for_each(visit, &timeline->visits) {
		if (visit->writes && write && visit->party != write->party)
			return false;
		write = visit->writes ? visit : write;
		ticks += !visit->watched;
		writing_ticks += !visit->watched && visit->writes;
	}
	if (!write)
		return false;
	const struct party *writer = &timeline->parties.items[write->party];
	return 100 * (uint64_t)writer->quick_hits < STRAY_PERCENT * (uint64_t)writer->hits &&
	       100 * writing_ticks < SLOW_WRITER_PERCENT * ticks;
}

/*
 * Even a slow writer waits for the line now and then, and each such tick would explain many of its
 * readers'. Only a run of them shows a busy spell that the bursts missed.
 */
static void lone_writes_discount(struct timeline *timeline)
{
	uint64_t last_ns = 0, in_a_row = 0;
	vector_for_each(visit, &timeline->visits) {
		if (!visit->writes || visit->watched)
			continue;
		in_a_row = visit->time_ns - last_ns <= timeline->window_ns ? in_a_row + 1 : 1;
		last_ns = visit->time_ns;
		visit->watched = in_a_row < BUSY_SPELL_TICKS;
	}
}

void paces_weigh(struct timeline *timeline)
{
	hits_count(timeline);
	bursts_discount(timeline);
	if (only_writer_is_slow(timeline))
		lone_writes_discount(timeline);
}
