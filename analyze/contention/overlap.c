/*
 * Parties that run together leave their visits interleaved, ABABBA; parties that hand a line over
 * leave long turns, AAABBB. A visit where short turns meet is a witness, and makes a bounded
 * number of other parties' visits around it contended.
 */
#include "analyze/contention/overlap.h"

#include "analyze/contention/thresholds.h"

/* Visits in a row by one party. */
struct turn {
	struct visit *first, *last; /* NULL if there are none left */
	struct visit *next;
	uint32_t length;
};

static bool visit_shows_presence(const struct visit *visit)
{
	return visit->kind != VISIT_MERE_HIT;
}

static struct turn turn_at(const struct timeline *timeline, struct visit *start)
{
	struct turn turn = {.next = start};
	for (; turn.next < timeline->visits.items + timeline->visits.count; turn.next++) {
		struct visit *visit = turn.next;
		if (!visit_shows_presence(visit))
			continue;
		if (turn.first && visit->party != turn.first->party)
			break;
		/* A burst of hits is one look at the line, as a tick is. */
		turn.length += !(visit->kind == VISIT_BUSY_HIT && turn.last &&
		                 turn.last->kind == VISIT_BUSY_HIT &&
		                 visit->time_ns - turn.last->time_ns < WINDOW_NS);
		turn.first = turn.first ? turn.first : visit;
		turn.last = visit;
	}
	return turn;
}

static bool turns_interleave(const struct turn *earlier, const struct turn *later)
{
	return earlier->last && later->first &&
	       MINIMUM(earlier->length, later->length) <= SHORT_TURN_VISITS &&
	       cpus_may_differ(earlier->last->cpu, later->first->cpu);
}

static void turn_testify(const struct turn *turn, struct visit *edge)
{
	edge->witness = true;
	if (turn->length <= SHORT_TURN_VISITS)
		for (struct visit *visit = turn->first; visit <= turn->last; visit++)
			visit->witness = visit_shows_presence(visit);
}

static void witnesses_find(struct timeline *timeline)
{
	struct turn earlier = turn_at(timeline, timeline->visits.items);
	for (struct turn later; (later = turn_at(timeline, earlier.next)).first; earlier = later) {
		struct party *party = &timeline->parties.items[later.first->party];
		party->turns++;
		party->short_turns += later.length <= SHORT_TURN_VISITS;
		if (turns_interleave(&earlier, &later) &&
		    later.first->time_ns - earlier.last->time_ns <= timeline->window_ns) {
			turn_testify(&earlier, earlier.last);
			turn_testify(&later, later.first);
		}
	}
}

static bool party_alternates(const struct party *party)
{
	return party->turns >= ALTERNATING_TURNS &&
	       100 * (uint64_t)party->short_turns >= ALTERNATING_PERCENT * (uint64_t)party->turns;
}

/* With more threads than CPUs, the parties of a line meet in some time slices only. */
static void lone_turns_find(struct timeline *timeline)
{
	if (timeline->visits.count < ALTERNATING_TURNS)
		return;
	for (struct turn turn = turn_at(timeline, timeline->visits.items); turn.first;
	     turn = turn_at(timeline, turn.next))
		if (turn.length >= LONG_TURN_VISITS &&
		    party_alternates(&timeline->parties.items[turn.first->party]))
			for (struct visit *visit = turn.first; visit <= turn.last; visit++)
				visit->alone = !visit->witness;
}

/* The nearest witness, and the nearest of any other party: one of them suits every visit. */
struct nearest {
	const struct visit *any, *other;
};

static void nearest_note(struct nearest *nearest, const struct visit *witness)
{
	if (nearest->any && nearest->any->party != witness->party)
		nearest->other = nearest->any;
	nearest->any = witness;
}

/* The nearest witness by another party, if it is within REACH_NS of VISIT. */
static const struct visit *nearest_to(const struct nearest *nearest, const struct visit *visit,
                                      uint64_t reach_ns)
{
	const struct visit *witness = nearest->any;
	if (witness && witness->party == visit->party)
		witness = nearest->other;
	if (!witness)
		return NULL;
	uint64_t distance_ns = MAXIMUM(witness->time_ns, visit->time_ns) -
	                       MINIMUM(witness->time_ns, visit->time_ns);
	return distance_ns <= reach_ns ? witness : NULL;
}

struct sweep {
	struct nearest visitors, writers, busy_writers;
};

static void sweep_note(struct sweep *sweep, const struct visit *witness)
{
	nearest_note(&sweep->visitors, witness);
	if (witness->writes)
		nearest_note(&sweep->writers, witness);
	if (witness->writes && witness->kind == VISIT_BUSY_HIT)
		nearest_note(&sweep->busy_writers, witness);
}

static const struct visit *sweep_conflict(const struct sweep *sweep, const struct visit *visit,
                                          uint64_t reach_ns)
{
	return nearest_to(visit->writes ? &sweep->visitors : &sweep->writers, visit, reach_ns);
}

static bool sweep_explains(const struct sweep *sweep, struct timeline *timeline,
                           const struct visit *visit)
{
	if (nearest_to(&sweep->busy_writers, visit, BUSY_REACH_NS))
		return true;
	if (visit->alone)
		return false;
	uint64_t reach_ns = REACH_WINDOWS * timeline->window_ns;
	const struct visit *witness = sweep_conflict(sweep, visit, reach_ns);
	/* A reader of what its own party writes waits whenever another party has looked. */
	const struct visit *writer = sweep->writers.any;
	if (!witness && writer && writer->party == visit->party)
		witness = nearest_to(&sweep->visitors, visit, timeline->window_ns);
	if (!witness)
		return false;
	struct party *party = &timeline->parties.items[visit->party];
	if (party->explained_by != witness) {
		party->explained_by = witness;
		party->explained = 0;
	}
	party->explained += visit->kind == VISIT_SAMPLE;
	return party->explained <= (witness->writes ? WRITE_EXPLAINS : READ_EXPLAINS);
}

static void contended_mark(struct timeline *timeline, bool backwards)
{
	struct sweep sweep = {0};
	size_t count = timeline->visits.count;
	for (size_t step = 0; step < count; step++) {
		struct visit *visit = &timeline->visits.items[backwards ? count - 1 - step : step];
		visit->contended |= sweep_explains(&sweep, timeline, visit);
		if (visit->witness)
			sweep_note(&sweep, visit);
	}
}

/* Windows do not overlap, and no visit serves two of them. */
static uint32_t windows_count(const struct timeline *timeline)
{
	struct sweep sweep = {0};
	uint32_t windows = 0;
	uint64_t free_from_ns = 0;
	vector_for_each(visit, &timeline->visits) {
		if (!visit->witness || visit->time_ns < free_from_ns)
			continue;
		if (sweep_conflict(&sweep, visit, timeline->window_ns)) {
			windows++;
			free_from_ns = visit->time_ns + timeline->window_ns;
			sweep = (struct sweep){0};
		} else {
			sweep_note(&sweep, visit);
		}
	}
	return windows;
}

uint32_t overlap_find(struct timeline *timeline)
{
	witnesses_find(timeline);
	uint32_t windows = windows_count(timeline);
	if (windows) {
		lone_turns_find(timeline);
		contended_mark(timeline, false);
		contended_mark(timeline, true);
	}
	return windows;
}

/* How often the party would change if the same visits came in random order. */
static double changes_expected(const struct timeline *timeline)
{
	double visits = (double)timeline->visits.count, squares = 0;
	vector_for_each(party, &timeline->parties)
		squares += (double)party->visits * party->visits;
	return visits - squares / visits;
}

bool overlap_is_ruled_out(const struct timeline *timeline)
{
	if (timeline_span_ns(timeline) <= timeline->window_ns)
		return false;
	uint32_t changes = 0, interleavings = 0;
	struct turn earlier = turn_at(timeline, timeline->visits.items);
	for (struct turn later; (later = turn_at(timeline, earlier.next)).first; earlier = later) {
		changes++;
		interleavings += turns_interleave(&earlier, &later);
	}
	return changes && interleavings < FINDING_WINDOWS &&
	       (double)PHASES_RATIO * changes <= changes_expected(timeline);
}

/* Each window needs an access in the same or the next slot of time as another. */
bool overlap_may_make_finding(const struct access *accesses, size_t count)
{
	bool taken[1024] = {0};
	uint32_t close = 0;
	for (size_t index = 0; index < count && close < FINDING_WINDOWS; index++) {
		uint64_t slot = accesses[index].time_ns / WINDOW_NS;
		close += taken[(slot - 1) % sizeof(taken)] | taken[slot % sizeof(taken)] |
		         taken[(slot + 1) % sizeof(taken)];
		taken[slot % sizeof(taken)] = true;
	}
	return close >= FINDING_WINDOWS;
}
