#include "collect/import/sleep.h"

enum activity {
	ACTIVITY_UNSEEN, /* it is older than the recording, and has done nothing yet */
	ACTIVITY_RUNNING,
	ACTIVITY_ASLEEP, /* until it runs again: a wake-up leaves no record */
	ACTIVITY_PREEMPTED,
	ACTIVITY_ENDED,
	ACTIVITY_COUNT
};

enum {
	FUTEX_BYTES = 4
};

struct thread_clock {
	enum activity activity;
	uint64_t since_ns;
	uint64_t spent_ns[ACTIVITY_COUNT];
	struct spooled_sample sleep; /* where it last left the CPU; its site is 0 if unknown */
};

void sleeps_free(struct sleeps *sleeps)
{
	vector_free(&sleeps->ended);
	vector_free(&sleeps->clocks);
	map_free(&sleeps->processes);
	map_free(&sleeps->exec_times);
}

static struct thread_clock *clock_of(struct sleeps *sleeps, const struct thread *thread)
{
	while (sleeps->clocks.count < thread->id)
		vector_add(&sleeps->clocks);
	return &sleeps->clocks.items[thread->id - 1];
}

static void clock_start(struct sleeps *sleeps, const struct thread *thread, enum activity activity,
                        uint64_t time_ns)
{
	*clock_of(sleeps, thread) =
		(struct thread_clock){.activity = activity, .since_ns = time_ns};
}

/* Says what a thread that is older than the recording has been doing since that began. */
static void clock_backdate(struct sleeps *sleeps, const struct thread *thread,
                           enum activity activity)
{
	if (clock_of(sleeps, thread)->activity == ACTIVITY_UNSEEN)
		clock_start(sleeps, thread, activity, sleeps->start_ns);
}

static void clock_switch(struct sleeps *sleeps, const struct thread *thread, enum activity next,
                         uint64_t time_ns)
{
	struct thread_clock *clock = clock_of(sleeps, thread);
	enum activity last = clock->activity;
	if (last == ACTIVITY_ENDED || last == next)
		return;
	uint64_t length = time_ns - MINIMUM(time_ns, clock->since_ns);
	clock->spent_ns[last] += length;
	clock->since_ns += length;
	clock->activity = next;
	if (last == ACTIVITY_RUNNING)
		return;

	struct spooled_sample sleep = clock->sleep;
	sleep.period = length;
	clock->sleep.class = 0;
	if (last == ACTIVITY_ASLEEP && sleep.class)
		vector_push(&sleeps->ended, sleep);
}

/*
 * The index of the call that the sleep is charged to: the one in the library function that the
 * user's code called, such as sleep or pthread_mutex_lock. Without user code, the innermost.
 */
static size_t sleeping_call_find(struct sleeps *sleeps, const struct process *process,
                                 const uint64_t *callers, size_t count)
{
	size_t innermost = 0;
	while (innermost < count && callers[innermost] >> 63)
		innermost++;
	size_t own = catalog_own_caller(sleeps->catalog, process, callers, count);
	return own > innermost && own < count ? own - 1 : innermost;
}

/* The sample comes just before the record that says whether the thread sleeps or is preempted. */
static struct spooled_sample sleep_describe(struct sleeps *sleeps, const struct thread *thread,
                                            const struct perf_record *record)
{
	const struct process *process = thread->process;
	const uint64_t *callers = NULL;
	size_t count = unwinder_callers(sleeps->input->unwinder, thread, &record->sample, &callers);
	size_t call = sleeping_call_find(sleeps, process, callers, count);
	uint64_t futex = 0;
	bool on_futex =
		tick_resolve_futex(sleeps->input->resolver, thread, &record->sample, &futex);
	uint64_t ip = call < count ? callers[call] - 1 : record->sample.ip;
	struct access_class class = {.kind = KIND_SWITCH, .size = on_futex ? FUTEX_BYTES : 0};
	size_t outer = MINIMUM(call + 1, count);
	return (struct spooled_sample){
		.time_ns = record->time_ns,
		.address = on_futex ? futex : 0,
		.thread = thread->id,
		.code = catalog_code(sleeps->catalog, process, ip),
		.class = catalog_class(sleeps->catalog, class),
		.stack = catalog_stack(sleeps->catalog, process, callers + outer, count - outer),
		.call_path =
			catalog_call_path(sleeps->catalog, process, callers + outer, count - outer),
		.cpu = (uint32_t)record->cpu < CPU_LIMIT ? (uint16_t)record->cpu : CPU_UNKNOWN,
	};
}

/* Any sample shows that the thread is running, also when the record of that was lost. */
static void sample_apply(struct sleeps *sleeps, const struct thread *thread,
                         const struct perf_record *record)
{
	clock_backdate(sleeps, thread, ACTIVITY_RUNNING);
	struct thread_clock *clock = clock_of(sleeps, thread);
	if (record->time_ns > clock->since_ns)
		clock_switch(sleeps, thread, ACTIVITY_RUNNING, record->time_ns);
	if (sleeps->input->events.traits.items[record->event_index].role == ROLE_SWITCH)
		clock->sleep = sleep_describe(sleeps, thread, record);
}

static void switch_apply(struct sleeps *sleeps, const struct thread *thread,
                         const struct perf_record *record)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	clock_backdate(sleeps, thread, leaves ? ACTIVITY_RUNNING : ACTIVITY_ASLEEP);
	enum activity off_cpu = preempted ? ACTIVITY_PREEMPTED : ACTIVITY_ASLEEP;
	clock_switch(sleeps, thread, leaves ? off_cpu : ACTIVITY_RUNNING, record->time_ns);
}

/* No record ends the threads that an exec replaces. */
static void process_follow(struct sleeps *sleeps, struct process *process)
{
	struct map_entry *entry = map_entry(&sleeps->processes, (uint32_t)process->pid);
	const struct process *earlier = entry->pointer;
	entry->pointer = process;
	if (earlier && earlier != process && process->start_ns)
		map_entry(&sleeps->exec_times, earlier->region)->value = process->start_ns;
}

static bool switches_are_recorded(struct sleeps *sleeps, const struct perf_header *header)
{
	for (; sleeps->events_checked < header->events.count; sleeps->events_checked++)
		sleeps->recorded |=
			header->events.items[sleeps->events_checked]->attr.context_switch;
	return sleeps->recorded;
}

static bool record_concerns_thread(const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_COMM:
		return record->tid > 0; /* each CPU's idle task has tid 0 */
	default:
		return false;
	}
}

void sleeps_apply(struct sleeps *sleeps, const struct perf_record *record)
{
	if (!switches_are_recorded(sleeps, sleeps->input->header))
		return;
	if (!sleeps->start_ns)
		sleeps->start_ns = record->time_ns;
	sleeps->end_ns = MAXIMUM(sleeps->end_ns, record->time_ns);
	if (!record_concerns_thread(record))
		return;
	const struct thread *thread = tasks_thread(sleeps->input->tasks, record->pid, record->tid);
	process_follow(sleeps, thread->process);
	if (!record->time_ns)
		return;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		sample_apply(sleeps, thread, record);
		break;
	case PERF_RECORD_FORK:
		if (!(record->misc & PERF_RECORD_MISC_FORK_EXEC))
			clock_start(sleeps, thread, ACTIVITY_PREEMPTED, record->time_ns);
		break;
	case PERF_RECORD_COMM:
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			clock_start(sleeps, thread, ACTIVITY_RUNNING, record->time_ns);
		break;
	case PERF_RECORD_EXIT:
		clock_backdate(sleeps, thread, ACTIVITY_RUNNING);
		clock_switch(sleeps, thread, ACTIVITY_ENDED, record->time_ns);
		break;
	default:
		switch_apply(sleeps, thread, record);
	}
}

void sleeps_finish(struct sleeps *sleeps)
{
	if (!sleeps->start_ns)
		return;
	vector_for_each(thread, tasks_threads(sleeps->input->tasks)) {
		if ((*thread)->tid <= 0)
			continue;
		uint64_t exec_ns = map_get(&sleeps->exec_times, (*thread)->process->region);
		clock_backdate(sleeps, *thread, ACTIVITY_ASLEEP);
		clock_switch(sleeps, *thread, ACTIVITY_ENDED, exec_ns ? exec_ns : sleeps->end_ns);
	}
}

struct thread_times sleeps_thread_times(const struct sleeps *sleeps, const struct thread *thread)
{
	if (thread->id > sleeps->clocks.count ||
	    sleeps->clocks.items[thread->id - 1].activity != ACTIVITY_ENDED)
		return (struct thread_times){-1, -1, -1};
	const uint64_t *spent_ns = sleeps->clocks.items[thread->id - 1].spent_ns;
	return (struct thread_times){(int64_t)spent_ns[ACTIVITY_RUNNING],
	                             (int64_t)spent_ns[ACTIVITY_ASLEEP],
	                             (int64_t)spent_ns[ACTIVITY_PREEMPTED]};
}
