#include "collect/record/trial/group.h"

#include <math.h>

enum {
	LEAST_SOLO_NS = 200000,
	LEAST_SOLO_UPDATES = 200,
	/* A rival that runs this long between hits is busy somewhere else, and so not held. */
	HELD_GAP_NS = 100000,
	/* Each hit lets one access through. More often than this, they disturb the solo. */
	QUIET_GAP_NS = 1000,
	LEAST_STRETCH_NS = 3000000, /* of CPU time, for its rate to be compared */
};

/* A solo cannot resolve less. One that is slower by much more was waiting for a held rival. */
static const double least_saving = 0.05, impossible_saving = -0.15;

/* A rate that changes by this factor is taken for other work, of which the solo tells nothing. */
static const double rate_change = 1.3;

/* How much a held rival's counters move, beside the measured thread's, if the measured thread
 * counts there too. */
static const double common_part = 0.05;

size_t trial_group_find(const struct trial_group *group, const struct thread *thread)
{
	size_t index = 0;
	while (index < group->count && group->members[index].thread != thread)
		index++;
	return index;
}

static double updates_between(const struct trial_thread *member,
                              const struct member_reading *earlier,
                              const struct member_reading *later)
{
	double updates = 0;
	for (size_t index = 0; index < member->counter_count; index++) {
		const struct counter *counter = &member->counters[index];
		uint64_t change = later->values[index] - earlier->values[index];
		updates += (double)(counter->size == 4 ? (int32_t)change : (int64_t)change) /
		           (double)counter->step;
	}
	return updates;
}

struct solo {
	double updates;
	uint64_t cpu_ns, hits;
};

static struct solo solo_of(const struct trial_group *group, size_t index,
                           const struct trial_readings *readings)
{
	const struct member_reading *start = &readings->solo_start.members[index];
	const struct member_reading *end = &readings->solo_end.members[index];
	return (struct solo){updates_between(&group->members[index], start, end),
	                     end->cpu_ns - start->cpu_ns, end->hits - start->hits};
}

bool trial_group_solo_holds(const struct trial_group *group, size_t measured,
                            const struct trial_readings *readings)
{
	uint64_t hits = 0;
	for (size_t index = 0; index < group->count; index++) {
		struct solo rival = solo_of(group, index, readings);
		if (index != measured && rival.cpu_ns > (rival.hits + 1) * HELD_GAP_NS)
			return false;
		hits += rival.hits;
	}
	struct solo own = solo_of(group, measured, readings);
	return own.cpu_ns >= MAXIMUM(LEAST_SOLO_NS, hits * QUIET_GAP_NS);
}

struct stretch {
	double cpu_ns, updates;
};

/*
 * The measured thread's updates, and the CPU time of all who made them. That is NAN if they run
 * different code, since nothing then tells the measured thread's part of the count.
 */
static struct stretch stretch_between(const struct trial_group *group, size_t measured,
                                      const struct trial_readings *readings,
                                      const struct trial_group_reading *earlier,
                                      const struct trial_group_reading *later)
{
	double own_updates = solo_of(group, measured, readings).updates;
	struct stretch stretch = {0, updates_between(&group->members[measured],
	                                             &earlier->members[measured],
	                                             &later->members[measured])};
	for (size_t index = 0; index < group->count; index++) {
		struct solo other = solo_of(group, index, readings);
		if (fabs(other.updates) <= fmax(common_part * own_updates, 2 * (double)other.hits))
			continue;
		stretch.cpu_ns += group->members[index].site == group->members[measured].site
		                          ? (double)(later->members[index].cpu_ns -
		                                     earlier->members[index].cpu_ns)
		                          : NAN;
	}
	return stretch;
}

bool trial_group_keeps_rate(const struct trial_group *group, size_t measured,
                            const struct trial_readings *readings,
                            const struct trial_group_reading *latest)
{
	struct stretch so_far = stretch_between(group, measured, readings, &readings->span_start,
	                                        &readings->span_end);
	struct stretch since =
		stretch_between(group, measured, readings, &readings->span_end, latest);
	if (so_far.cpu_ns < LEAST_STRETCH_NS || since.cpu_ns < LEAST_STRETCH_NS)
		return true;
	/* In time slices its rivals come and go: any rate up to its rate alone may be the same
	 * work. */
	if (!group->members[measured].seldom_stops) {
		struct solo solo = solo_of(group, measured, readings);
		return since.updates > 0 && since.updates * (double)solo.cpu_ns <=
		                                    rate_change * solo.updates * since.cpu_ns;
	}
	double ratio = (since.updates / since.cpu_ns) / (so_far.updates / so_far.cpu_ns);
	return ratio <= rate_change && ratio >= 1 / rate_change;
}

double trial_group_saving(const struct trial_group *group, size_t measured,
                          const struct trial_readings *readings)
{
	struct solo solo = solo_of(group, measured, readings);
	if (!trial_group_solo_holds(group, measured, readings) || solo.updates < LEAST_SOLO_UPDATES)
		return NAN;
	struct stretch span = stretch_between(group, measured, readings, &readings->span_start,
	                                      &readings->span_end);
	double saving = 1 - span.updates * (double)solo.cpu_ns / solo.updates / span.cpu_ns;
	if (span.updates <= 0 || isnan(saving) || saving < impossible_saving)
		return NAN;
	return fmax(saving, least_saving);
}
