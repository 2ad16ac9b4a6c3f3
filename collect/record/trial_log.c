#include "collect/record/trial_log.h"

#include <math.h>

#include "c2cdb/contention.h"
#include "collect/record/watch_choice.h"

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
	ROLE_SOLOIST,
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
static size_t player_index(const struct cast *cast, const struct thread *thread)
{
	size_t index = 0;
	while (index < cast->count && cast->players[index].thread != thread)
		index++;
	return index;
}

/* Adds all who contend on a line with the thread of this ID, and it. False if they do not fit. */
static bool rivals_add(struct cast *cast, struct stall_run span, uint32_t id)
{
	AUTO_MAP struct map lines = {0};
	vector_for_each(logged, &span)
		if (logged->contended && logged->stall.thread->id == id)
			map_entry(&lines, place_key(logged, LINE_BYTES))->value = 1;
	vector_for_each(logged, &span) {
		if (!logged->contended || !map_get(&lines, place_key(logged, LINE_BYTES)) ||
		    player_index(cast, logged->stall.thread) < cast->count)
			continue;
		if (cast->count == CAST_LIMIT)
			return false;
		cast->players[cast->count++] = (struct player){.thread = logged->stall.thread};
	}
	return true;
}

static void counter_add(struct player *player, struct counter word)
{
	for (size_t index = 0; index < player->counter_count; index++)
		if (player->counters[index].address == word.address)
			return;
	if (word.step && player->counter_count < COUNTER_LIMIT)
		player->counters[player->counter_count++] = word;
}

static void player_describe(struct player *player, struct stall_run span)
{
	AUTO_MAP struct map stalls_by_ip = {0};
	uint64_t most = 0;
	vector_for_each(logged, &span) {
		if (!logged->contended || logged->stall.thread != player->thread)
			continue;
		counter_add(player, logged->stall.word);
		if (++map_entry(&stalls_by_ip, logged->stall.ip)->value > most) {
			most++;
			player->ip = logged->stall.ip;
			player->site = hash_mix(logged->stall.code->file) ^
			               mapping_file_offset(logged->stall.code, player->ip);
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

static void cast_gather(struct trial_log *log, uint32_t lead, struct cast *cast)
{
	cast->count = 0;
	if (!lead)
		return;
	bool fits = rivals_add(cast, span_stalls(log), lead);
	map_entry(&log->last_turns, lead)->value = ++log->turns;
	for (size_t index = 0; index < cast->count; index++)
		map_entry(&log->last_turns, cast->players[index].thread->id)->value = log->turns;
	if (!fits || cast->count < 2)
		cast->count = 0;
}

bool trial_log_cast(struct trial_log *log, uint64_t span_ns, struct cast *cast)
{
	struct stall_run span = span_stalls(log);
	stalls_judge(span, log->tick_ns);
	AUTO_VECTOR waits_list threads = {0};
	vector_for_each(logged, &span) {
		vector_extend(&threads, logged->stall.thread->id + 1);
		waits_add(&threads.items[logged->stall.thread->id], logged);
	}
	cast_gather(log, lead_pick(log, &threads, span_ns), cast);
	for (struct player *player = cast->players; player < cast->players + cast->count;
	     player++) {
		player_describe(player, span);
		uint64_t ticks = map_get(&log->ticks, (uint32_t)player->thread->tid);
		player->seldom_stops = 100 * ticks * log->tick_ns >= RUNNING_PERCENT * span_ns;
		struct cast wider = *cast;
		player->may_solo = waits_deserve_trial(threads.items[player->thread->id],
		                                       log->tick_ns, span_ns) &&
		                   rivals_add(&wider, span, player->thread->id) &&
		                   wider.count == cast->count;
	}
	return cast->count;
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
		if (!result_of(log, logged) || logged->role != ROLE_SOLOIST)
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

static enum role role_of(const struct cast *cast, size_t soloist, const struct thread *thread)
{
	size_t index = player_index(cast, thread);
	if (index == cast->count)
		return ROLE_OUTSIDER;
	if (index == soloist)
		return ROLE_SOLOIST;
	return cast->players[index].site == cast->players[soloist].site ? ROLE_DOUBLE : ROLE_RIVAL;
}

void trial_log_add_saving(struct trial_log *log, const struct cast *cast, size_t soloist,
                          double saving)
{
	uint64_t ticks = map_get(&log->ticks, (uint32_t)cast->players[soloist].thread->tid);
	struct trial_result result = {saving * (double)ticks, .start_ns = UINT64_MAX};
	struct stall_run span = span_stalls(log);
	vector_for_each(logged, &span) {
		logged->trial = (uint32_t)log->unsettled.count + 1;
		logged->role = (uint8_t)role_of(cast, soloist, logged->stall.thread);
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
