#include "analyze/contention/hand_over.h"

#include <math.h>

#include "analyze/contention/thresholds.h"

/* Two samples close in time. */
struct encounter {
	uint32_t earlier, later; /* their first accesses */
	uint32_t next;           /* at about the same distance, counted from 1; 0 ends the list */
};

enum {
	STEPS_PER_DOUBLING = 4,
	DISTANCE_STEPS = 64 * STEPS_PER_DOUBLING,
};

struct encounters {
	VECTOR(struct encounter) all;
	uint32_t first[DISTANCE_STEPS + STEPS_PER_DOUBLING]; /* as encounter.next, by distance */
};

struct meetings {
	double seen, expected;
};

struct survey {
	const weighted_accesses *accesses;
	const struct usage_table *table;
	struct meetings *at_range, all; /* of different parties, up to the distance reached */
	struct meetings stays;          /* of a party with itself, at about that distance */
};

static void encounters_add(struct encounters *encounters, const struct weighted_access *all,
                           uint32_t earlier, uint32_t later)
{
	float distance_ns = (float)((all[later].time_ns - all[earlier].time_ns) | 1);
	uint32_t *first = &encounters->first[(size_t)(STEPS_PER_DOUBLING * log2f(distance_ns))];
	vector_push(&encounters->all, {earlier, later, *first});
	*first = (uint32_t)encounters->all.count;
}

static void encounters_list(const weighted_accesses *accesses, struct encounters *encounters)
{
	const struct weighted_access *all = accesses->items;
	uint32_t recent[HAND_OVER_NEIGHBOURS]; /* the first accesses of the last samples */
	size_t stride = accesses->count * HAND_OVER_NEIGHBOURS / HAND_OVER_ENCOUNTERS + 1,
	       count = 0;
	for (uint32_t index = 0; index < accesses->count && all[index].sampled; index++) {
		if (index && all[index].visit == all[index - 1].visit)
			continue;
		size_t neighbours =
			hash_mix(count) % stride ? 0 : MINIMUM(count, HAND_OVER_NEIGHBOURS);
		for (const uint32_t *earlier = recent; earlier < recent + neighbours; earlier++)
			encounters_add(encounters, all, *earlier, index);
		recent[count++ % HAND_OVER_NEIGHBOURS] = index;
	}
}

static bool sample_uses(struct sample sample, size_t range)
{
	for (const struct weighted_access *access = sample.first; access < sample.end; access++)
		if (access->first_range <= range && range < access->end_range)
			return true;
	return false;
}

static void meetings_add(struct meetings *sum, struct meetings added)
{
	sum->seen += added.seen;
	sum->expected += added.expected;
}

static void meetings_count(struct survey *survey, struct sample writer, struct sample other)
{
	const struct usage_table *table = survey->table;
	uint32_t party = writer.first->party;
	double other_visits = table->visits - table->parties.items[party].visits;
	for (const struct weighted_access *write = writer.first; write < writer.end; write++) {
		size_t range = write->first_range;
		const struct range_total *total = &table->ranges.items[range];
		if (!write->writes || total->writers < 2)
			continue;
		double other_uses = total->samples - usage_table_find(table, party, range)->samples;
		/* Each encounter is counted from both sides. */
		struct meetings added = {sample_uses(other, range) / 2.0,
		                         other_uses / fmax(other_visits, 1) / 2};
		if (other.first->party == party) {
			meetings_add(&survey->stays, added);
		} else {
			meetings_add(&survey->at_range[range], added);
			meetings_add(&survey->all, added);
		}
	}
}

static bool meetings_are_rare(struct meetings meetings)
{
	return 100 * meetings.seen < HAND_OVER_PERCENT * meetings.expected;
}

/* They stay rare at the upper end of what their count allows. */
static bool meetings_are_surely_rare(struct meetings meetings)
{
	meetings.seen += 2 * sqrt(meetings.seen) + 3;
	return meetings_are_rare(meetings);
}

static void survey_conclude(const struct survey *survey, range_list *ranges)
{
	bool in_general = meetings_are_surely_rare(survey->all);
	for (size_t range = 0; range < ranges->count; range++)
		ranges->items[range].handed_over |=
			in_general ? meetings_are_rare(survey->at_range[range])
				   : meetings_are_surely_rare(survey->at_range[range]);
}

static void step_count(struct survey *survey, const struct encounters *encounters, size_t step)
{
	for (uint32_t next = encounters->first[step]; next;) {
		struct encounter encounter = encounters->all.items[next - 1];
		struct sample earlier = sample_at(survey->accesses, encounter.earlier);
		struct sample later = sample_at(survey->accesses, encounter.later);
		meetings_count(survey, earlier, later);
		meetings_count(survey, later, earlier);
		next = encounter.next;
	}
}

static void samples_survey(struct survey *survey, range_list *ranges)
{
	struct encounters encounters = {0};
	encounters_list(survey->accesses, &encounters);
	/* How long a task stays is not known, so the distance doubles. */
	for (size_t step = 0; step < DISTANCE_STEPS;) {
		if (!encounters.first[step]) {
			step++;
			continue;
		}
		survey->stays = (struct meetings){0};
		for (size_t end = step + STEPS_PER_DOUBLING; step < end; step++)
			step_count(survey, &encounters, step);
		/* Parties that go from range to range can miss each other just by their order. */
		if (survey->stays.seen > survey->stays.expected)
			survey_conclude(survey, ranges);
	}
	vector_free(&encounters.all);
}

/* A party's hits in a row on one range. */
struct stay {
	const struct weighted_access *first, *last;
	uint32_t hits;
};

/* A watchpoint takes only a few hits, so its silence tells nothing once it has had some. */
static bool word_was_hit_before(const struct survey *survey, struct stay stay, uint16_t offset)
{
	for (const struct weighted_access *hit = stay.first; hit-- > survey->accesses->items;) {
		if (hit->sampled || stay.first->time_ns - hit->time_ns > LAG_REACH_NS)
			break;
		if (hit->party == stay.first->party &&
		    hit->offset / sizeof(uint64_t) == offset / sizeof(uint64_t))
			return true;
	}
	return false;
}

/* Hits show only writes, and so cannot speak for bytes that are also just read. */
static bool range_is_only_updated(const struct range_total *total)
{
	return 100 * total->usage.writes >= (100 - MIXED_PERCENT) * total->usage.uses;
}

/* The first write of another party during the stay is to the same range, or misses it. */
static void stay_count(struct survey *survey, struct stay stay)
{
	const struct usage_table *table = survey->table;
	uint32_t party = stay.first->party;
	for (const struct weighted_access *hit = stay.first; hit < stay.last; hit++) {
		size_t range = hit->first_range;
		if (hit->party == party || !range_is_only_updated(&table->ranges.items[range]) ||
		    word_was_hit_before(survey, stay, hit->offset))
			continue;
		struct meetings added = {range == stay.first->first_range,
		                         usage_table_get(table, party, range).writes /
		                                 fmax(table->parties.items[party].visits, 1)};
		meetings_add(&survey->at_range[range], added);
		meetings_add(&survey->all, added);
		return;
	}
}

/* Samples seldom fall within the same short task, but watchpoints see both parties at once. */
static void hits_survey(struct survey *survey, range_list *ranges)
{
	AUTO_FREE struct stay *stays = memory_zeroed(survey->table->parties.count, sizeof(*stays));
	vector_for_each(hit, survey->accesses) {
		if (hit->sampled)
			continue;
		struct stay *stay = &stays[hit->party];
		if (!stay->hits || stay->last->first_range != hit->first_range ||
		    hit->time_ns - stay->last->time_ns > RUN_GAP_NS)
			*stay = (struct stay){.first = hit};
		stay->last = hit;
		if (++stay->hits == RUN_HITS)
			stay_count(survey, *stay);
	}
	survey_conclude(survey, ranges);
}

void hand_overs_find(const weighted_accesses *accesses, const struct usage_table *table,
                     range_list *ranges)
{
	size_t written_by_several = 0;
	vector_for_each(total, &table->ranges)
		written_by_several += total->writers > 1;
	if (!written_by_several || ranges->count < 2)
		return;
	AUTO_FREE struct meetings *by_samples = memory_zeroed(ranges->count, sizeof(*by_samples));
	AUTO_FREE struct meetings *by_hits = memory_zeroed(ranges->count, sizeof(*by_hits));
	samples_survey(&(struct survey){accesses, table, .at_range = by_samples}, ranges);
	hits_survey(&(struct survey){accesses, table, .at_range = by_hits}, ranges);
}
