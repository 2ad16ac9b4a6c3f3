#include "collect/record/trial/selection.h"

enum {
	/* A thread is tried if its contended ticks take this much of the span. */
	LEAST_WAITING_PERCENT = 10,
	RUNNING_PERCENT = 70, /* of a span, for a thread that seldom stops */
};

typedef VECTOR(struct waits) waits_list;

static bool waits_deserve_trial(struct waits waits, uint64_t tick_ns, uint64_t span_ns)
{
	return waits_allow_trial(waits) &&
	       100 * tick_ns * waits.stalls >= LEAST_WAITING_PERCENT * span_ns;
}

/* Adds all who contend on a line with the thread of this ID, and it. False if they do not fit. */
static bool rivals_add(struct trial_group *group, struct stall_run span, uint32_t id)
{
	AUTO_MAP struct map lines = {0};
	vector_for_each(logged, &span)
		if (logged->contended && logged->stall.thread->id == id)
			map_entry(&lines, stall_key(logged, STALL_LINE_BYTES))->value = 1;
	vector_for_each(logged, &span) {
		if (!logged->contended || !map_get(&lines, stall_key(logged, STALL_LINE_BYTES)) ||
		    trial_group_find(group, logged->stall.thread) < group->count)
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

/* The thread that has been out of a group for longest, so that groups of rivals take turns. */
static uint32_t lead_pick(const struct trial_turns *turns, const struct stall_log *log,
                          const waits_list *threads, uint64_t span_ns)
{
	uint32_t lead = 0;
	for (uint32_t id = 1; id < threads->count; id++)
		if (waits_deserve_trial(threads->items[id], log->tick_ns, span_ns) &&
		    (!lead || map_get(&turns->latest, id) < map_get(&turns->latest, lead)))
			lead = id;
	return lead;
}

static void group_gather(struct trial_turns *turns, const struct stall_log *log, uint32_t lead,
                         struct trial_group *group)
{
	group->count = 0;
	if (!lead)
		return;
	bool fits = rivals_add(group, stall_log_span(log), lead);
	map_entry(&turns->latest, lead)->value = ++turns->count;
	for (size_t index = 0; index < group->count; index++)
		map_entry(&turns->latest, group->members[index].thread->id)->value = turns->count;
	if (!fits || group->count < 2)
		group->count = 0;
}

bool trial_group_select(struct trial_turns *turns, struct stall_log *log, uint64_t span_ns,
                        struct trial_group *group)
{
	struct stall_run span = stall_log_span(log);
	stall_log_judge_span(log);
	AUTO_VECTOR waits_list threads = {0};
	vector_for_each(logged, &span) {
		vector_extend(&threads, logged->stall.thread->id + 1);
		waits_add(&threads.items[logged->stall.thread->id], logged);
	}
	group_gather(turns, log, lead_pick(turns, log, &threads, span_ns), group);
	for (struct trial_thread *member = group->members; member < group->members + group->count;
	     member++) {
		member_describe(member, span);
		uint64_t ticks = map_get(&log->ticks, (uint32_t)member->thread->tid);
		member->seldom_stops = 100 * ticks * log->tick_ns >= RUNNING_PERCENT * span_ns;
		member->by_profile = !member->counter_count;
		struct trial_group wider = *group;
		member->is_candidate = waits_deserve_trial(threads.items[member->thread->id],
		                                           log->tick_ns, span_ns) &&
		                       rivals_add(&wider, span, member->thread->id) &&
		                       wider.count == group->count;
	}
	return group->count;
}
