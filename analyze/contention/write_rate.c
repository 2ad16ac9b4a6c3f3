#include "analyze/contention/write_rate.h"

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

void write_rate_weigh(struct timeline *timeline)
{
	hits_count(timeline);
	bursts_discount(timeline);
}

/* NULL if there is none, or several. */
static const struct party *only_writer(const struct timeline *timeline)
{
	const struct visit *write = NULL;
	vector_for_each(visit, &timeline->visits) {
		if (visit->writes && write && visit->party != write->party)
			return NULL;
		write = visit->writes ? visit : write;
	}
	return write ? &timeline->parties.items[write->party] : NULL;
}

/* Hits time each word by itself, but a write to any of them takes the line. */
static double writes_per_ns(const struct timeline *timeline)
{
	struct {
		double rates, hits;
	} words[PAGE_BYTES / sizeof(uint64_t)] = {0};
	vector_for_each(each, &timeline->order) {
		const struct access *hit = *each;
		if (hit->kind != KIND_WATCH)
			continue;
		size_t word = hit->page_offset / sizeof(uint64_t);
		words[word].rates += 1 / (double)MAXIMUM(hit->period, DENSE_INTERVAL_NS);
		words[word].hits++;
	}
	double rate = 0;
	for (size_t word = 0; word < ARRAY_COUNT(words); word++)
		rate += words[word].hits > 0 ? words[word].rates / words[word].hits : 0;
	return rate;
}

static bool writer_is_too_slow_to_matter(const struct timeline *timeline)
{
	const struct party *writer = only_writer(timeline);
	if (!writer || 100 * (uint64_t)writer->quick_hits >= STRAY_PERCENT * (uint64_t)writer->hits)
		return false;
	double reading_ns = 0, readers = (double)timeline->parties.count - 1;
	vector_for_each(each, &timeline->order)
		reading_ns += access_writes(*each) ? 0 : access_cost(*each);
	double writes = writes_per_ns(timeline) * (double)timeline_span_ns(timeline);
	return 100 * writes * readers * TRANSFER_NS < SLOW_WRITER_PERCENT * reading_ns;
}

void write_rate_discount_slow_writer(struct timeline *line)
{
	if (!writer_is_too_slow_to_matter(line))
		return;
	uint64_t last_ns = 0, in_a_row = 0;
	vector_for_each(visit, &line->visits) {
		if (!visit->writes || visit->watched)
			continue;
		in_a_row = visit->time_ns - last_ns <= line->window_ns ? in_a_row + 1 : 1;
		last_ns = visit->time_ns;
		visit->watched = in_a_row < BUSY_SPELL_TICKS;
	}
}
