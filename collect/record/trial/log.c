#include "collect/record/trial/log.h"

#include <math.h>

#include "c2cdb/contention.h"
#include "collect/record/watch/choice.h"

enum {
	LINE_BYTES = WATCH_LINE_BYTES,
	/* A thread is tried if it has so many contended ticks, which take this much of the span. */
	LEAST_STALLS = 4,
	LEAST_WAITING_PERCENT = 10,
	/* One that waits at anything else, such as a lock, may depend on a rival that is held. */
	COUNTING_PERCENT = 80,
	RUNNING_PERCENT = 70, /* of a span, for a thread that seldom stops */
	STRAY_PERCENT = 5,    /* of the stalls on a soloist's lines; more void its trial */
	/* The lines of an array take many spans to show who meets there. */
	SETTLING_STALLS = 20000,
};

/* A thread's part in a trial. */
enum role {
	ROLE_OUTSIDER,
	ROLE_RIVAL,
	ROLE_DOUBLE, /* a rival that runs the soloist's code, and so shares its discount */
	ROLE_MEASURED,
};

struct logged_stall {
	struct stall stall;
	uint32_t trial; /* from 1, if its span had one */
	uint8_t role;
	bool contended;
};

/* The contended stalls of one thread, or of one trial's soloist. */
struct waits {
	uint32_t stalls, at_counters;
};

struct trial_result {
	double saved_ticks;
	uint64_t start_ns, end_ns;
	struct waits waits;
	uint32_t line_stalls, stray_stalls; /* on the soloist's lines; those that spoil its count */
};

struct stall_run {
	struct logged_stall *items;
	size_t count;
};

void trial_log_add(struct trial_log *log, const struct stall *stall)
{
	vector_push(&log->stalls, {.stall = *stall});
}

void trial_log_count_tick(struct trial_log *log, int32_t tid)
{
	map_entry(&log->ticks, (uint32_t)tid)->value++;
}

static uint64_t place_key(const struct logged_stall *logged, uint64_t unit)
{
	return memory_place_key(logged->stall.place, unit);
}

static int stall_compare(const void *left, const void *right)
{
	const struct stall *one = left, *other = right;
	return COMPARE(one->place.region, other->place.region)
	       ?: COMPARE(one->place.position / LINE_BYTES, other->place.position / LINE_BYTES)
	       ?: COMPARE(one->time_ns, other->time_ns);
}

static struct access access_of(const struct stall *stall, uint64_t tick_ns)
{
	uint16_t offset = (uint16_t)(stall->place.position % PAGE_BYTES);
	return (struct access){
		.time_ns = stall->time_ns,
		.period = tick_ns,
		.thread = stall->thread->id,
		.cpu = stall->cpu,
		.page_offset = offset,
		.size = (uint8_t)MINIMUM(stall->word.size, LINE_BYTES - offset % LINE_BYTES),
		.kind = KIND_TICK,
		/* The store that follows a counter's load may never stall. */
		.op = stall->word.step ? OP_RMW : stall->op,
	};
}

/* Marks them as the import will. It also has sightings and watchpoints, so it may mark more. */
static void stalls_judge(struct stall_run run, uint64_t tick_ns)
{
	if (!run.count)
		return;
	qsort(run.items, run.count, sizeof(*run.items), stall_compare);
	CLEANUP(judge_free_at_exit)
	struct judge *judge = judge_new(&(struct judge_rules){SOURCE_TIMER, LINE_BYTES, false});
	AUTO_VECTOR VECTOR(struct access) accesses = {0};
	AUTO_VECTOR judged_lines lines = {0};
	for (size_t first = 0, end = 0; first < run.count; first = end) {
		uint64_t page = place_key(&run.items[first], PAGE_BYTES);
		accesses.count = 0;
		for (; end < run.count && place_key(&run.items[end], PAGE_BYTES) == page; end++)
			vector_push(&accesses, access_of(&run.items[end].stall, tick_ns));
		judge_page(judge, &(struct page){accesses.items, .count = accesses.count},
		           LINE_BYTES, &lines);
		for (size_t index = first; index < end; index++)
			run.items[index].contended = accesses.items[index - first].contended;
	}
}

static void waits_add(struct waits *waits, const struct logged_stall *logged)
{
	waits->stalls += logged->contended;
	waits->at_counters += logged->contended && logged->stall.word.step;
}

static bool waits_are_at_counters(struct waits waits)
{
	return waits.stalls >= LEAST_STALLS &&
	       100ULL * waits.at_counters >= (uint64_t)COUNTING_PERCENT * waits.stalls;
}

static struct stall_run span_stalls(const struct trial_log *log)
{
	size_t count = log->stalls.count - log->span_first;
	return (struct stall_run){count ? log->stalls.items + log->span_first : NULL, count};
}

typedef VECTOR(struct waits) waits_list;

static bool waits_deserve_trial(struct waits waits, uint64_t tick_ns, uint64_t span_ns)
{
	return waits_are_at_counters(waits) &&
	       100 * tick_ns * waits.stalls >= LEAST_WAITING_PERCENT * span_ns;
}

/* The cast's count if THREAD is not in it. */
static size_t member_index(const struct trial_group *group, const struct thread *thread)
{
	size_t index = 0;
	while (index < group->count && group->members[index].thread != thread)
		index++;
	return index;
}

/* Adds all who contend on a line with the thread of this ID, and it. False if they do not fit. */
static bool rivals_add(struct trial_group *group, struct stall_run span, uint32_t id)
{
	AUTO_MAP struct map lines = {0};
	vector_for_each(logged, &span)
		if (logged->contended && logged->stall.thread->id == id)
			map_entry(&lines, place_key(logged, LINE_BYTES))->value = 1;
	vector_for_each(logged, &span) {
		if (!logged->contended || !map_get(&lines, place_key(logged, LINE_BYTES)) ||
		    member_index(group, logged->stall.thread) < group->count)
			continue;
		if (group->count == TRIAL_THREAD_LIMIT)
			return false;
		group->members[group->count++] =
			(struct trial_thread){.thread = logged->stall.thread};
	}
	return true;
}

static void counter_add(struct trial_thread *member, struct counter word)
{
	for (size_t index = 0; index < member->counter_count; index++)
		if (member->counters[index].address == word.address)
			return;
	if (word.step && member->counter_count < COUNTER_LIMIT)
		member->counters[member->counter_count++] = word;
}

static void member_describe(struct trial_thread *member, struct stall_run span)
{
	AUTO_MAP struct map stalls_by_ip = {0};
	uint64_t most = 0;
	vector_for_each(logged, &span) {
		if (!logged->contended || logged->stall.thread != member->thread)
			continue;
		counter_add(member, logged->stall.word);
		if (++map_entry(&stalls_by_ip, logged->stall.ip)->value > most) {
			most++;
			member->ip = logged->stall.ip;
			member->site = hash_mix(logged->stall.code->file) ^
			               mapping_file_offset(logged->stall.code, member->ip);
		}
	}
}

/* The thread that has been out of the cast for longest, so that groups of rivals take turns. */
static uint32_t lead_pick(const struct trial_log *log, const waits_list *threads, uint64_t span_ns)
{
	uint32_t lead = 0;
	for (uint32_t id = 1; id < threads->count; id++)
		if (waits_deserve_trial(threads->items[id], log->tick_ns, span_ns) &&
		    (!lead || map_get(&log->last_turns, id) < map_get(&log->last_turns, lead)))
			lead = id;
	return lead;
}

static void group_gather(struct trial_log *log, uint32_t lead, struct trial_group *group)
{
	group->count = 0;
	if (!lead)
		return;
	bool fits = rivals_add(group, span_stalls(log), lead);
	map_entry(&log->last_turns, lead)->value = ++log->turns;
	for (size_t index = 0; index < group->count; index++)
		map_entry(&log->last_turns, group->members[index].thread->id)->value = log->turns;
	if (!fits || group->count < 2)
		group->count = 0;
}

bool trial_log_group(struct trial_log *log, uint64_t span_ns, struct trial_group *group)
{
	struct stall_run span = span_stalls(log);
	stalls_judge(span, log->tick_ns);
	AUTO_VECTOR waits_list threads = {0};
	vector_for_each(logged, &span) {
		vector_extend(&threads, logged->stall.thread->id + 1);
		waits_add(&threads.items[logged->stall.thread->id], logged);
	}
	group_gather(log, lead_pick(log, &threads, span_ns), group);
	for (struct trial_thread *member = group->members; member < group->members + group->count;
	     member++) {
		member_describe(member, span);
		uint64_t ticks = map_get(&log->ticks, (uint32_t)member->thread->tid);
		member->seldom_stops = 100 * ticks * log->tick_ns >= RUNNING_PERCENT * span_ns;
		struct trial_group wider = *group;
		member->may_solo = waits_deserve_trial(threads.items[member->thread->id],
		                                       log->tick_ns, span_ns) &&
		                   rivals_add(&wider, span, member->thread->id) &&
		                   wider.count == group->count;
	}
	return group->count;
}

static uint64_t trial_key(const struct logged_stall *logged, uint64_t unit)
{
	return hash_mix(place_key(logged, unit)) ^ logged->trial;
}

/* The trial that a contended stall was in, or NULL. */
static struct trial_result *result_of(const struct trial_log *log,
                                      const struct logged_stall *logged)
{
	return logged->trial && logged->contended ? &log->unsettled.items[logged->trial - 1] : NULL;
}

/* A stray is by a thread that was not held back, or changes a counter by an unknown amount. */
static void results_count_stalls(struct trial_log *log)
{
	AUTO_MAP struct map lines = {0};
	AUTO_MAP struct map counters = {0};
	vector_for_each(logged, &log->stalls) {
		if (!result_of(log, logged) || logged->role != ROLE_MEASURED)
			continue;
		waits_add(&result_of(log, logged)->waits, logged);
		map_entry(&lines, trial_key(logged, LINE_BYTES))->value = 1;
		if (logged->stall.word.step)
			map_entry(&counters, trial_key(logged, 1))->value = 1;
	}
	vector_for_each(logged, &log->stalls) {
		struct trial_result *result = result_of(log, logged);
		if (!result || !map_get(&lines, trial_key(logged, LINE_BYTES)))
			continue;
		bool garbles = logged->stall.op & OP_STORE && !logged->stall.word.step &&
		               map_get(&counters, trial_key(logged, 1));
		result->line_stalls++;
		result->stray_stalls += garbles || logged->role == ROLE_OUTSIDER;
	}
}

static bool result_holds(const struct trial_result *result)
{
	return waits_are_at_counters(result->waits) &&
	       100ULL * result->stray_stalls <= (uint64_t)STRAY_PERCENT * result->line_stalls;
}

/* Shares each trial's saving among the contended stalls of its soloist. */
static void trials_settle(struct trial_log *log)
{
	if (log->unsettled.count)
		stalls_judge((struct stall_run){log->stalls.items, log->stalls.count},
		             log->tick_ns);
	results_count_stalls(log);
	AUTO_MAP struct map given = {0};
	vector_for_each(logged, &log->stalls) {
		const struct trial_result *result = result_of(log, logged);
		const struct stall *stall = &logged->stall;
		uint64_t key =
			hash_mix((uint64_t)logged->trial << 32 | stall->thread->id) ^ stall->ip;
		if (!result || logged->role < ROLE_DOUBLE || !result_holds(result) ||
		    map_entry(&given, key)->value++)
			continue;
		double kept = result->saved_ticks / result->waits.stalls;
		double percent = fmin(fmax(100 * (1 - kept), 0), DISCOUNT_LIMIT);
		vector_push(&log->discounts, {stall->thread->tid, (uint8_t)percent, stall->ip,
		                              result->start_ns, result->end_ns});
	}
	log->stalls.count = log->span_first = log->unsettled.count = 0;
}

static enum role role_of(const struct trial_group *group, size_t measured,
                         const struct thread *thread)
{
	size_t index = member_index(group, thread);
	if (index == group->count)
		return ROLE_OUTSIDER;
	if (index == measured)
		return ROLE_MEASURED;
	return group->members[index].site == group->members[measured].site ? ROLE_DOUBLE
	                                                                   : ROLE_RIVAL;
}

void trial_log_add_saving(struct trial_log *log, const struct trial_group *group, size_t measured,
                          double saving)
{
	uint64_t ticks = map_get(&log->ticks, (uint32_t)group->members[measured].thread->tid);
	struct trial_result result = {saving * (double)ticks, .start_ns = UINT64_MAX};
	struct stall_run span = span_stalls(log);
	vector_for_each(logged, &span) {
		logged->trial = (uint32_t)log->unsettled.count + 1;
		logged->role = (uint8_t)role_of(group, measured, logged->stall.thread);
		result.start_ns = MINIMUM(result.start_ns, logged->stall.time_ns);
		result.end_ns = MAXIMUM(result.end_ns, logged->stall.time_ns);
	}
	vector_push(&log->unsettled, result);
}

void trial_log_end_span(struct trial_log *log)
{
	map_free(&log->ticks);
	if (!log->unsettled.count)
		log->stalls.count = 0;
	log->span_first = log->stalls.count;
	if (log->stalls.count >= SETTLING_STALLS)
		trials_settle(log);
}

void trial_log_finish(struct trial_log *log, discount_list *discounts)
{
	trials_settle(log);
	*discounts = log->discounts;
	vector_free(&log->stalls);
	vector_free(&log->unsettled);
	map_free(&log->last_turns);
	map_free(&log->ticks);
}
