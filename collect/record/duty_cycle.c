#include "collect/record/duty_cycle.h"

#include <math.h>

enum {
	/*
	 * Context switches for each second of CPU time, from which on windows are used, and below
	 * which they end. In a virtual machine a switch with a running timer takes about 10 us
	 * more. Ticks alone make a busy mutex sleep about once each, which must not be enough.
	 */
	MANY_SWITCHES = 4000,
	FEW_SWITCHES = 2000,
	/* Fewer than this, of late, cost little however short the CPU time between them is. */
	LEAST_SWITCHES = 200,
	/* A window is at least this many times as long as starting its clocks took. */
	WINDOW_PER_START = 2,
};

#define WINDOW_NS (3 * MILLISECOND_NS)
#define LONGEST_CYCLE_NS SECOND_NS
#define REVIEW_NS (10 * MILLISECOND_NS)
#define FADE_NS (200 * MILLISECOND_NS)
/* The life of a thread so far counts for no more CPU time than this. */
#define HISTORY_NS (20 * MILLISECOND_NS)

static void record_observe(void *context, const struct perf_record *record)
{
	struct duty_cycle *cycle = context;
	if (record->type != PERF_RECORD_SAMPLE || cycle->ticked_count == SWITCH_PROBE_THREADS)
		return;
	for (size_t i = 0; i < cycle->ticked_count; i++)
		if (cycle->ticked[i].tid == record->tid)
			return;
	cycle->ticked[cycle->ticked_count++] = (struct ticked_thread){record->pid, record->tid};
}

void duty_cycle_start(struct duty_cycle *cycle, const struct plan *plan, struct sampler *sampler,
                      struct output *output)
{
	*cycle = (struct duty_cycle){.host = output->host, .sampler = sampler};
	for (uint32_t index = 0; index < plan->events.count; index++) {
		uint64_t factor = window_clock_factor(&plan->events.items[index].attr);
		if (factor) {
			cycle->factor = factor;
			cycle->window_index = index;
			vector_push(&output->observers, {record_observe, cycle});
		}
	}
}

void duty_cycle_free(struct duty_cycle *cycle)
{
	map_free(&cycle->cpu_ns_by_tid);
	map_free(&cycle->switches_by_tid);
}

/* The fields of schedstat are the time on a CPU, the time spent waiting for one, and the turns. */
static void thread_switches_add(struct duty_cycle *cycle, struct ticked_thread thread)
{
	AUTO_FREE char *text =
		host_read(cycle->host, "/proc/%d/task/%d/schedstat", thread.pid, thread.tid);
	if (!text)
		return;
	char *rest = text;
	uint64_t fields[3];
	for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
		fields[i] = strtoull(rest, &rest, 10);
	struct map_entry *cpu_ns = map_entry(&cycle->cpu_ns_by_tid, (uint32_t)thread.tid);
	struct map_entry *switches = map_entry(&cycle->switches_by_tid, (uint32_t)thread.tid);
	if (fields[0] > cpu_ns->value && fields[2] >= switches->value) {
		double weight = cpu_ns->value ? 1 : fmin(1, HISTORY_NS / (double)fields[0]);
		cycle->cpu_ns += weight * (double)(fields[0] - cpu_ns->value);
		cycle->switches += weight * (double)(fields[2] - switches->value);
	}
	cpu_ns->value = fields[0];
	switches->value = fields[2];
}

static bool workload_switches_often(struct duty_cycle *cycle, uint64_t now_ns)
{
	double kept = exp(-(double)(now_ns - cycle->reviewed_ns) / FADE_NS);
	cycle->reviewed_ns = now_ns;
	cycle->switches *= kept;
	cycle->cpu_ns *= kept;
	while (cycle->ticked_count)
		thread_switches_add(cycle, cycle->ticked[--cycle->ticked_count]);
	double rate = cycle->switches * SECOND_NS / fmax(cycle->cpu_ns, 1);
	if (cycle->in_windows)
		return rate >= FEW_SWITCHES && 2 * cycle->switches >= LEAST_SWITCHES;
	return rate >= MANY_SWITCHES && cycle->switches >= LEAST_SWITCHES;
}

/* Each window lies at a random place in the time that it stands for, so nothing keeps step. */
static void window_schedule(struct duty_cycle *cycle)
{
	uint64_t room_ns = (cycle->factor - 1) * WINDOW_NS;
	cycle->next_ns = cycle->paid_until_ns;
	if (!cycle->ending)
		cycle->next_ns += hash_mix(cycle->paid_until_ns) % room_ns;
}

/* Returns the time in the middle of it, since the threads' events change one after another. */
static uint64_t clocks_switch(const struct duty_cycle *cycle, uint32_t index, bool on)
{
	uint64_t start_ns = cycle->host->now_ns();
	sampler_switch(cycle->sampler, index, on);
	return start_ns + (cycle->host->now_ns() - start_ns) / 2;
}

static void windows_begin(struct duty_cycle *cycle)
{
	cycle->too_many_events = !sampler_holds_all_events(cycle->sampler);
	if (cycle->too_many_events)
		return;
	cycle->in_windows = true;
	cycle->paid_until_ns = clocks_switch(cycle, cycle->steady_index, false);
	/* A thread that was being created can have inherited the old state. */
	sampler_switch(cycle->sampler, cycle->steady_index, false);
	window_schedule(cycle);
}

static void windows_end(struct duty_cycle *cycle)
{
	cycle->in_windows = cycle->ending = false;
	sampler_switch(cycle->sampler, cycle->steady_index, true);
	sampler_switch(cycle->sampler, cycle->steady_index, true); /* as above */
}

/* The pause follows the window's real length, so the mean rate holds however late we wake. */
static void window_take(struct duty_cycle *cycle, uint64_t now_ns)
{
	uint64_t cpu_ns = cycle->host->own_cpu_ns();
	uint64_t opened_ns = clocks_switch(cycle, cycle->window_index, true);
	uint64_t length_ns =
		MAXIMUM(WINDOW_NS, WINDOW_PER_START * (cycle->host->own_cpu_ns() - cpu_ns));
	cycle->host->wait(NULL, 0, length_ns);
	uint64_t open_ns = clocks_switch(cycle, cycle->window_index, false) - opened_ns;
	cycle->windows++;
	cycle->too_many_events = cycle->factor * length_ns > LONGEST_CYCLE_NS;
	/* Time that we were kept from for long is not made up, nor is a stop within a window. */
	uint64_t from_ns = MAXIMUM(cycle->paid_until_ns, now_ns - MINIMUM(now_ns, FADE_NS));
	cycle->paid_until_ns = from_ns + MINIMUM(cycle->factor * open_ns, LONGEST_CYCLE_NS);
}

void duty_cycle_step(struct duty_cycle *cycle)
{
	uint64_t now_ns = cycle->host->now_ns();
	if (!cycle->factor || now_ns < cycle->next_ns)
		return;
	if (cycle->ending) {
		windows_end(cycle);
	} else if (cycle->in_windows) {
		window_take(cycle, now_ns);
		cycle->ending = cycle->too_many_events || !workload_switches_often(cycle, now_ns);
		window_schedule(cycle);
	} else if (!cycle->too_many_events && workload_switches_often(cycle, now_ns)) {
		windows_begin(cycle);
	}
	if (!cycle->in_windows)
		cycle->next_ns = now_ns + REVIEW_NS;
}

uint64_t duty_cycle_wait_ns(const struct duty_cycle *cycle)
{
	if (!cycle->in_windows)
		return UINT64_MAX;
	uint64_t now_ns = cycle->host->now_ns();
	return cycle->next_ns - MINIMUM(cycle->next_ns, now_ns);
}

void duty_cycle_note(const struct duty_cycle *cycle, string_list *notes)
{
	if (cycle->too_many_events)
		vector_push(
			notes,
			string_copy("The workload has too many threads for the timer to pause, so "
		                    "each of its context switches was slowed. Raise 'ulimit -n', "
		                    "or record it with --cgroup or -a."));
}
