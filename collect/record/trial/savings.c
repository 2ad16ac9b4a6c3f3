#include "collect/record/trial/savings.h"

#include <math.h>

enum {
	STRAY_PERCENT = 5, /* of the stalls on a measured thread's lines; more void its trial */
	/* The lines of an array take many spans to show who meets there. */
	SETTLING_STALLS = 20000,
};

struct trial_result {
	double saved_ticks;
	uint64_t start_ns, end_ns;
	struct waits waits;
	uint32_t line_stalls,
		stray_stalls; /* on the measured thread's lines; those that spoil its count */
};

static uint64_t trial_key(const struct logged_stall *logged, uint64_t unit)
{
	return hash_mix(stall_key(logged, unit)) ^ logged->trial;
}

/* The trial that a contended stall was in, or NULL. */
static struct trial_result *result_of(const struct trial_savings *savings,
                                      const struct logged_stall *logged)
{
	return logged->trial && logged->contended ? &savings->unsettled.items[logged->trial - 1]
	                                          : NULL;
}

/* A stray is by a thread that was not held back, or changes a counter by an unknown amount. */
static void results_count_stalls(struct trial_savings *savings, const struct stall_log *log)
{
	AUTO_MAP struct map lines = {0};
	AUTO_MAP struct map counters = {0};
	vector_for_each(logged, &log->stalls) {
		if (!result_of(savings, logged) || logged->role != TRIAL_MEASURED)
			continue;
		waits_add(&result_of(savings, logged)->waits, logged);
		map_entry(&lines, trial_key(logged, STALL_LINE_BYTES))->value = 1;
		if (logged->stall.word.step)
			map_entry(&counters, trial_key(logged, 1))->value = 1;
	}
	vector_for_each(logged, &log->stalls) {
		struct trial_result *result = result_of(savings, logged);
		if (!result || !map_get(&lines, trial_key(logged, STALL_LINE_BYTES)))
			continue;
		bool garbles = logged->stall.op & OP_STORE && !logged->stall.word.step &&
		               map_get(&counters, trial_key(logged, 1));
		result->line_stalls++;
		result->stray_stalls += garbles || logged->role == TRIAL_OUTSIDER;
	}
}

static bool result_holds(const struct trial_result *result)
{
	return waits_allow_trial(result->waits) &&
	       100ULL * result->stray_stalls <= (uint64_t)STRAY_PERCENT * result->line_stalls;
}

/* Shares each trial's saving among the contended stalls of its measured thread. */
static void trials_settle(struct trial_savings *savings, struct stall_log *log)
{
	if (savings->unsettled.count)
		stalls_judge((struct stall_run){log->stalls.items, log->stalls.count},
		             log->tick_ns);
	results_count_stalls(savings, log);
	AUTO_MAP struct map given = {0};
	vector_for_each(logged, &log->stalls) {
		const struct trial_result *result = result_of(savings, logged);
		const struct stall *stall = &logged->stall;
		uint64_t key =
			hash_mix((uint64_t)logged->trial << 32 | stall->thread->id) ^ stall->ip;
		if (!result || logged->role < TRIAL_PEER || !result_holds(result) ||
		    map_entry(&given, key)->value++)
			continue;
		double kept = result->saved_ticks / result->waits.stalls;
		double percent = fmin(fmax(100 * (1 - kept), 0), DISCOUNT_LIMIT);
		vector_push(&savings->discounts, {stall->thread->tid, (uint8_t)percent, stall->ip,
		                                  result->start_ns, result->end_ns});
	}
	log->stalls.count = log->span_first = savings->unsettled.count = 0;
}

static enum trial_role role_of(const struct trial_group *group, size_t measured,
                               const struct thread *thread)
{
	size_t index = trial_group_find(group, thread);
	if (index == group->count)
		return TRIAL_OUTSIDER;
	if (index == measured)
		return TRIAL_MEASURED;
	return group->members[index].site == group->members[measured].site ? TRIAL_PEER
	                                                                   : TRIAL_RIVAL;
}

void trial_savings_add(struct trial_savings *savings, struct stall_log *log,
                       const struct trial_group *group, size_t measured, double saving)
{
	uint64_t ticks = map_get(&log->ticks, (uint32_t)group->members[measured].thread->tid);
	struct trial_result result = {saving * (double)ticks, .start_ns = UINT64_MAX};
	struct stall_run span = stall_log_span(log);
	vector_for_each(logged, &span) {
		logged->trial = (uint32_t)savings->unsettled.count + 1;
		logged->role = (uint8_t)role_of(group, measured, logged->stall.thread);
		result.start_ns = MINIMUM(result.start_ns, logged->stall.time_ns);
		result.end_ns = MAXIMUM(result.end_ns, logged->stall.time_ns);
	}
	vector_push(&savings->unsettled, result);
}

void trial_savings_end_span(struct trial_savings *savings, struct stall_log *log)
{
	stall_log_clear_counts(log);
	if (!savings->unsettled.count)
		log->stalls.count = 0;
	log->span_first = log->stalls.count;
	if (log->stalls.count >= SETTLING_STALLS)
		trials_settle(savings, log);
}

void trial_savings_finish(struct trial_savings *savings, struct stall_log *log,
                          discount_list *discounts)
{
	trials_settle(savings, log);
	*discounts = savings->discounts;
	vector_free(&savings->unsettled);
}
