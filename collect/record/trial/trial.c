#include "collect/record/trial/trial.h"

#include <linux/hw_breakpoint.h>
#include <math.h>
#include <sys/ioctl.h>

#include "collect/record/watch/thread.h"

enum {
	SOLO_NS = 700000,
	PROFILED_SOLO_NS = 2000000,
	/* The kernel ends a hold after about this much of a thread's time, even if we are stopped.
	 */
	HOLD_LIMIT_NS = 4000000,
	/* With more threads than CPUs, a candidate may be off its CPU for some time slices. */
	LOOK_LIMIT = 8,
	LOOK_PAUSE_NS = 2000000,
};

/* Spans grow, so that a short run gets some trials and a long one is seldom disturbed. */
#define FIRST_SPAN_NS (20 * MILLISECOND_NS)
#define LONGEST_SPAN_NS SECOND_NS
static const double span_growth = 1.5;

/* The rate among rivals is first read while the work is still what was measured alone. */
#define FIRST_READING_NS (5 * MILLISECOND_NS)

/* For how long stalls are gathered for a group. */
#define SELECTION_NS (200 * MILLISECOND_NS)

struct holds {
	int events[TRIAL_THREAD_LIMIT]; /* negative for a member that is not held */
	size_t count;
};

static const struct perf_event_attr user_event = {
	.size = sizeof(user_event), .exclude_kernel = true, .exclude_hv = true};

static void tick_count(struct trials *trials, const struct live_sample *sample)
{
	const struct thread *thread = sample->thread;
	stall_log_count_tick(&trials->log, thread->tid);
	if (!(sample->record->sample.ip >> 63))
		stall_log_count_user_tick(&trials->log, thread->tid, sample->record->sample.ip);
	for (size_t index = 0; sample->accesses && index < sample->accesses->count; index++) {
		const struct sample_access *access = &sample->accesses->items[index];
		if (access->address)
			stall_log_note_use(&trials->log, thread,
			                   tasks_place(trials->resolver->live.tasks,
			                               thread->process, access->address),
			                   access->op);
	}
}

static void sample_observe(void *context, const struct live_sample *sample)
{
	struct trials *trials = context;
	const struct live_tasks *live = &trials->resolver->live;
	struct stall stall = {.thread = sample->thread};
	if (sample->is_tick)
		tick_count(trials, sample);
	if (!live_resolver_stall(trials->resolver, sample, &stall.place))
		return;
	const struct sample_access *access = &sample->accesses->items[0];
	stall.code = tasks_mapping(live->tasks, stall.thread->process, access->ip);
	stall.word = (struct counter){.address = access->address, .size = access->size};
	/* Half of a word that straddles two lines cannot be read as a counter. */
	if (access->size == sample->accesses->tick.stalled.size)
		stall.word.step =
			tick_resolve_counter_step(live->resolver, stall.thread, access->ip);
	stall.time_ns = sample->record->time_ns;
	stall.ip = access->ip;
	stall.tick_ip = sample->record->sample.ip;
	stall.awaits_rival = access->flags & (FLAG_SPINNING | FLAG_IN_FUTEX);
	stall.cpu = (uint16_t)sample->record->cpu;
	stall.op = (uint8_t)access->op;
	if (stall.code)
		stall_log_add(&trials->log, &stall);
}

void trials_start(struct trials *trials, const struct host *host, struct live_resolver *resolver,
                  struct perf_event_attr hit_attr, struct watch_timing *timing)
{
	*trials = (struct trials){host,           resolver,
	                          hit_attr,       timing,
	                          host->now_ns(), .log.tick_ns = events_tick_ns(&resolver->events)};
	vector_push(&resolver->observers, {sample_observe, .context = trials});
}

static int member_event_open(const struct trials *trials, size_t index,
                             const struct perf_event_attr *attr)
{
	struct event_place place = {trials->group.members[index].thread->tid, -1, false};
	return trials->host->event_open(attr, place, -1);
}

static bool count_read(const struct trials *trials, int event, uint64_t *count)
{
	return trials->host->event_read(event, count, sizeof(*count)) == (ssize_t)sizeof(*count);
}

static bool group_read(const struct trials *trials, const struct holds *holds,
                       struct trial_group_reading *readings)
{
	for (size_t index = 0; index < trials->group.count; index++) {
		const struct trial_thread *member = &trials->group.members[index];
		struct member_reading *reading = &readings->members[index];
		reading->hits = 0;
		for (size_t word = 0; word < member->counter_count; word++)
			if (!trials->host->memory_read(
				    member->thread->process->pid, member->counters[word].address,
				    member->counters[word].size, &reading->values[word]))
				return false;
		if (!count_read(trials, trials->clocks[index], &reading->cpu_ns) ||
		    (holds && holds->events[index] >= 0 &&
		     !count_read(trials, holds->events[index], &reading->hits)))
			return false;
	}
	return true;
}

static void group_close(struct trials *trials)
{
	while (trials->group.count)
		close_at_exit(&trials->clocks[--trials->group.count]);
}

static void group_open(struct trials *trials)
{
	struct perf_event_attr attr = user_event;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	for (size_t index = 0; index < trials->group.count; index++)
		trials->clocks[index] = member_event_open(trials, index, &attr);
}

static bool member_is_running(const struct trials *trials, size_t index)
{
	uint64_t first_ns = 0, second_ns = 0;
	return count_read(trials, trials->clocks[index], &first_ns) &&
	       count_read(trials, trials->clocks[index], &second_ns) && second_ns > first_ns;
}

/* The one that has waited longest for its turn; the group's count if none can go now. */
static size_t candidate_pick(const struct trials *trials)
{
	size_t measured = trials->group.count;
	uint64_t earliest_ns = UINT64_MAX;
	for (size_t index = 0; index < trials->group.count; index++) {
		const struct trial_thread *member = &trials->group.members[index];
		uint64_t last_ns = map_get(&trials->last_measured_ns, member->thread->id);
		if (member->is_candidate && last_ns < earliest_ns &&
		    (member->seldom_stops || member_is_running(trials, index))) {
			measured = index;
			earliest_ns = last_ns;
		}
	}
	return measured;
}

static void holds_close(struct holds *holds)
{
	while (holds->count)
		close_at_exit(&holds->events[--holds->count]);
}

/* A thread that traps at each pass of its busiest access hardly touches the line. */
static bool holds_start(const struct trials *trials, size_t measured, uint64_t hit_limit,
                        struct holds *holds)
{
	struct perf_event_attr attr = user_event;
	attr.type = PERF_TYPE_BREAKPOINT;
	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_len = sizeof(long);
	attr.sample_period = hit_limit;
	attr.disabled = true;
	for (size_t index = 0; index < trials->group.count; index++) {
		attr.bp_addr = trials->group.members[index].ip;
		holds->events[holds->count++] =
			index == measured ? -1 : member_event_open(trials, index, &attr);
	}
	for (size_t index = 0; index < holds->count; index++)
		if (index != measured &&
		    trials->host->event_control(holds->events[index], PERF_EVENT_IOC_REFRESH, 1))
			return false;
	return true;
}

static bool solo_wait(struct trials *trials)
{
	const struct trial_thread *member = &trials->group.members[trials->measured];
	if (!member->by_profile) {
		trials->host->wait(NULL, 0, SOLO_NS);
		return true;
	}
	bool started = solo_profile_start(&trials->profile, trials->host, member->thread->tid);
	if (started)
		trials->host->wait(NULL, 0, PROFILED_SOLO_NS);
	solo_profile_stop(&trials->profile);
	return started;
}

static bool solo_measure(struct trials *trials)
{
	struct trial_readings *readings = &trials->readings;
	uint64_t hit_limit = HOLD_LIMIT_NS / trials->timing->hit_cost_ns + 1;
	CLEANUP(holds_close) struct holds holds = {0};
	if (!holds_start(trials, trials->measured, hit_limit, &holds) ||
	    !group_read(trials, &holds, &readings->solo_start))
		return false;
	if (!solo_wait(trials) || !group_read(trials, &holds, &readings->solo_end))
		return false;
	for (size_t index = 0; index < holds.count; index++)
		if (readings->solo_end.members[index].hits >= hit_limit)
			return false;
	return true;
}

static bool trial_start(struct trials *trials, struct side_file *side)
{
	/* No thread is held for a trial whose counters we may not read. */
	if (trials->measured == trials->group.count ||
	    !group_read(trials, NULL, &trials->readings.solo_start))
		return false;
	uint64_t start_ns = trials->host->now_ns();
	bool measured = solo_measure(trials);
	vector_push(&side->bursts, (struct time_span){start_ns, trials->host->now_ns()});
	map_entry(&trials->last_measured_ns, trials->group.members[trials->measured].thread->id)
		->value = start_ns;
	trials->solos++;
	if (!measured || !group_read(trials, NULL, &trials->readings.span_start))
		return false;
	trials->readings.span_end = trials->readings.span_start;
	trials->rate_changed = false;
	return true;
}

static bool trial_is_under_way(const struct trials *trials)
{
	return trials->group.count && !trials->looks_left;
}

/* The counters end with their process, so they are read in every round. */
static void span_extend(struct trials *trials)
{
	struct trial_group_reading latest;
	if (!trial_is_under_way(trials) || trials->rate_changed ||
	    !group_read(trials, NULL, &latest))
		return;
	trials->rate_changed = !trial_group_keeps_rate(&trials->group, trials->measured,
	                                               &trials->readings, &latest);
	if (!trials->rate_changed)
		trials->readings.span_end = latest;
}

static void trial_end(struct trials *trials)
{
	if (!trial_is_under_way(trials))
		return;
	const struct trial_thread *member = &trials->group.members[trials->measured];
	double saving = NAN;
	stall_log_judge_span(&trials->log);
	if (!member->by_profile)
		saving = trial_group_saving(&trials->group, trials->measured, &trials->readings);
	else if (trial_group_solo_holds(&trials->group, trials->measured, &trials->readings))
		saving = solo_profile_saving(&trials->profile, &trials->log, member);
	if (!isnan(saving))
		trial_savings_add(&trials->savings, &trials->log, &trials->group, trials->measured,
		                  saving);
}

static bool group_has_candidate(const struct trial_group *group)
{
	for (size_t index = 0; index < group->count; index++)
		if (group->members[index].is_candidate)
			return true;
	return false;
}

/* Ends the trial of this span, and opens the group of the next, if there is one. */
static void group_renew(struct trials *trials, uint64_t now_ns)
{
	uint64_t span_ns = now_ns - trials->span_start_ns;
	bool ended = trials->group.count;
	trial_end(trials);
	group_close(trials);
	if (trial_group_select(&trials->turns, &trials->log, span_ns, &trials->group) &&
	    group_has_candidate(&trials->group) &&
	    watch_hit_cost_ns(trials->timing, trials->host, trials->hit_attr)) {
		group_open(trials);
		trials->looks_left = LOOK_LIMIT;
	} else {
		trials->group.count = 0;
	}
	if (ended || trials->group.count || span_ns >= SELECTION_NS) {
		trial_savings_end_span(&trials->savings, &trials->log);
		trials->span_start_ns = trials->host->now_ns();
	}
}

uint64_t trials_step(struct trials *trials, struct side_file *side)
{
	uint64_t now_ns = trials->host->now_ns();
	span_extend(trials);
	if (now_ns < trials->due_ns)
		return UINT64_MAX;
	if (!trials->looks_left)
		group_renew(trials, now_ns);
	trials->measured = candidate_pick(trials);
	if (trials->measured == trials->group.count && trials->looks_left > 1) {
		trials->looks_left--;
		return LOOK_PAUSE_NS;
	}
	trials->looks_left = 0;
	unsigned solos = trials->solos;
	if (!trial_start(trials, side))
		group_close(trials);
	double pause_ns = FIRST_SPAN_NS * pow(span_growth, trials->solos > solos ? solos : 0);
	trials->due_ns = now_ns + (uint64_t)fmin(pause_ns, LONGEST_SPAN_NS);
	return trials->group.count ? FIRST_READING_NS : UINT64_MAX;
}

void trials_finish(struct trials *trials, struct side_file *side)
{
	trial_end(trials);
	group_close(trials);
	solo_profile_free(&trials->profile);
	map_free(&trials->last_measured_ns);
	map_free(&trials->turns.latest);
	trial_savings_finish(&trials->savings, &trials->log, &side->discounts);
	stall_log_free(&trials->log);
}
