#include "collect/record/trial_cast.h"

#include <math.h>

enum {
	LEAST_SOLO_NS = 200000,
	LEAST_SOLO_UPDATES = 200,
	/* A rival that runs this long between hits is busy somewhere else, and so not held. */
	HELD_GAP_NS = 100000,
	/* Each hit lets one access through. More often than this, they disturb the solo. */
	QUIET_GAP_NS = 1000,
	LEAST_STRETCH_NS = 3000000, /* of CPU time, for its pace to be compared */
};

/* A solo cannot resolve less. One that is slower by much more was waiting for a held rival. */
static const double least_saving = 0.05, impossible_saving = -0.15;

/* A pace that changes by this factor is taken for other work, of which the solo tells nothing. */
static const double pace_change = 1.3;

/* How much a held rival's counters move, beside the soloist's, if the soloist counts there too. */
static const double common_part = 0.05;

static double updates_between(const struct player *player, const struct player_reading *earlier,
                              const struct player_reading *later)
{
	double updates = 0;
	for (size_t index = 0; index < player->counter_count; index++) {
		const struct counter *counter = &player->counters[index];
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

static struct solo solo_of(const struct cast *cast, size_t index,
                           const struct trial_readings *readings)
{
	const struct player_reading *start = &readings->solo_start.players[index];
	const struct player_reading *end = &readings->solo_end.players[index];
	return (struct solo){updates_between(&cast->players[index], start, end),
	                     end->cpu_ns - start->cpu_ns, end->hits - start->hits};
}

static bool solo_is_undisturbed(const struct cast *cast, size_t soloist,
                                const struct trial_readings *readings)
{
	uint64_t hits = 0;
	for (size_t index = 0; index < cast->count; index++) {
		struct solo rival = solo_of(cast, index, readings);
		if (index != soloist && rival.cpu_ns > (rival.hits + 1) * HELD_GAP_NS)
			return false;
		hits += rival.hits;
	}
	struct solo own = solo_of(cast, soloist, readings);
	return own.cpu_ns >= MAXIMUM(LEAST_SOLO_NS, hits * QUIET_GAP_NS) &&
	       own.updates >= LEAST_SOLO_UPDATES;
}

struct stretch {
	double cpu_ns, updates;
};

/*
 * The soloist's updates, and the CPU time of all who made them. That is NAN if they run different
 * code, since nothing then tells the soloist's part of the count.
 */
static struct stretch stretch_between(const struct cast *cast, size_t soloist,
                                      const struct trial_readings *readings,
                                      const struct cast_reading *earlier,
                                      const struct cast_reading *later)
{
	double own_updates = solo_of(cast, soloist, readings).updates;
	struct stretch stretch = {0, updates_between(&cast->players[soloist],
	                                             &earlier->players[soloist],
	                                             &later->players[soloist])};
	for (size_t index = 0; index < cast->count; index++) {
		struct solo other = solo_of(cast, index, readings);
		if (fabs(other.updates) <= fmax(common_part * own_updates, 2 * (double)other.hits))
			continue;
		stretch.cpu_ns += cast->players[index].site == cast->players[soloist].site
		                          ? (double)(later->players[index].cpu_ns -
		                                     earlier->players[index].cpu_ns)
		                          : NAN;
	}
	return stretch;
}

bool cast_keeps_pace(const struct cast *cast, size_t soloist, const struct trial_readings *readings,
                     const struct cast_reading *latest)
{
	struct stretch so_far = stretch_between(cast, soloist, readings, &readings->span_start,
	                                        &readings->span_end);
	struct stretch since =
		stretch_between(cast, soloist, readings, &readings->span_end, latest);
	if (so_far.cpu_ns < LEAST_STRETCH_NS || since.cpu_ns < LEAST_STRETCH_NS)
		return true;
	/* In time slices, its rivals come and go: any pace up to the solo's may be the same work.
	 */
	if (!cast->players[soloist].seldom_stops) {
		struct solo solo = solo_of(cast, soloist, readings);
		return since.updates > 0 && since.updates * (double)solo.cpu_ns <=
		                                    pace_change * solo.updates * since.cpu_ns;
	}
	double ratio = (since.updates / since.cpu_ns) / (so_far.updates / so_far.cpu_ns);
	return ratio <= pace_change && ratio >= 1 / pace_change;
}

double cast_saving(const struct cast *cast, size_t soloist, const struct trial_readings *readings)
{
	if (!solo_is_undisturbed(cast, soloist, readings))
		return NAN;
	struct solo solo = solo_of(cast, soloist, readings);
	struct stretch span = stretch_between(cast, soloist, readings, &readings->span_start,
	                                      &readings->span_end);
	double saving = 1 - span.updates * (double)solo.cpu_ns / solo.updates / span.cpu_ns;
	if (span.updates <= 0 || isnan(saving) || saving < impossible_saving)
		return NAN;
	return fmax(saving, least_saving);
}
