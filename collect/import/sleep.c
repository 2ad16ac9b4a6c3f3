#include "collect/import/sleep.h"

#include "collect/import/importer.h"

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
	vector_free(&sleeps->clocks);
	map_free(&sleeps->processes);
	map_free(&sleeps->exec_times);
	map_free(&sleeps->library_code);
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

static struct error *clock_switch(struct importer *importer, const struct thread *thread,
                                  enum activity next, uint64_t time_ns)
{
	struct thread_clock *clock = clock_of(&importer->sleeps, thread);
	enum activity last = clock->activity;
	if (last == ACTIVITY_ENDED || last == next)
		return NULL;
	uint64_t length = time_ns - MINIMUM(time_ns, clock->since_ns);
	clock->spent_ns[last] += length;
	clock->since_ns += length;
	clock->activity = next;
	if (last == ACTIVITY_RUNNING)
		return NULL;

	struct spooled_sample sleep = clock->sleep;
	sleep.period = length;
	clock->sleep.class = 0;
	return last == ACTIVITY_ASLEEP && sleep.class ? importer_spool(importer, thread, &sleep)
	                                              : NULL;
}

static bool call_is_in_library(struct importer *importer, const struct process *process,
                               uint64_t return_address)
{
	uint32_t code = catalog_code(&importer->catalog, process, return_address - 1);
	struct map_entry *entry = map_entry(&importer->sleeps.library_code, code);
	if (!entry->value) {
		CLEANUP(code_frames_free) code_frames frames = {0};
		binaries_frames(importer->binaries, &importer->catalog.codes.items[code - 1].place,
		                &frames);
		bool in_library = true;
		vector_for_each(frame, &frames)
			in_library &= frame->is_library;
		entry->value = 1U + in_library;
	}
	return entry->value > 1;
}

/*
 * The index of the call that the sleep is charged to: the one in the library function that the
 * user's code called, such as sleep or pthread_mutex_lock. Without user code, the innermost.
 */
static size_t sleeping_call_find(struct importer *importer, const struct process *process,
                                 const uint64_t *callers, size_t count)
{
	size_t innermost = 0;
	while (innermost < count && callers[innermost] >> 63)
		innermost++;
	for (size_t own = innermost; own < count; own++)
		if (!call_is_in_library(importer, process, callers[own]))
			return own > innermost ? own - 1 : own;
	return innermost;
}

/* The sample comes just before the record that says whether the thread sleeps or is preempted. */
static struct spooled_sample sleep_describe(struct importer *importer, const struct thread *thread,
                                            const struct perf_record *record)
{
	const struct process *process = thread->process;
	const uint64_t *callers = NULL;
	size_t count = unwinder_callers(importer->unwinder, thread, &record->sample, &callers);
	size_t call = sleeping_call_find(importer, process, callers, count);
	uint64_t futex = 0;
	bool on_futex = tick_resolve_futex(importer->resolver, thread, &record->sample, &futex);
	uint64_t ip = call < count ? callers[call] - 1 : record->sample.ip;
	struct access_class class = {.kind = KIND_SWITCH, .size = on_futex ? FUTEX_BYTES : 0};
	size_t outer = MINIMUM(call + 1, count);
	return (struct spooled_sample){
		.time_ns = record->time_ns,
		.address = on_futex ? futex : 0,
		.thread = thread->id,
		.code = catalog_code(&importer->catalog, process, ip),
		.class = catalog_class(&importer->catalog, class),
		.stack = catalog_stack(&importer->catalog, process, callers + outer, count - outer),
		.call_path = catalog_call_path(&importer->catalog, process, callers + outer,
	                                       count - outer),
		.cpu = (uint32_t)record->cpu < CPU_LIMIT ? (uint16_t)record->cpu : CPU_UNKNOWN,
	};
}

/* Any sample shows that the thread is running, also when the record of that was lost. */
static struct error *sample_apply(struct importer *importer, const struct thread *thread,
                                  const struct perf_record *record)
{
	clock_backdate(&importer->sleeps, thread, ACTIVITY_RUNNING);
	struct thread_clock *clock = clock_of(&importer->sleeps, thread);
	if (record->time_ns > clock->since_ns)
		TRY(clock_switch(importer, thread, ACTIVITY_RUNNING, record->time_ns));
	if (importer->events.items[record->event_index].role == ROLE_SWITCH)
		clock->sleep = sleep_describe(importer, thread, record);
	return NULL;
}

static struct error *switch_apply(struct importer *importer, const struct thread *thread,
                                  const struct perf_record *record)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	clock_backdate(&importer->sleeps, thread, leaves ? ACTIVITY_RUNNING : ACTIVITY_ASLEEP);
	enum activity off_cpu = preempted ? ACTIVITY_PREEMPTED : ACTIVITY_ASLEEP;
	return clock_switch(importer, thread, leaves ? off_cpu : ACTIVITY_RUNNING, record->time_ns);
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

struct error *sleeps_apply(struct importer *importer, const struct perf_record *record)
{
	struct sleeps *sleeps = &importer->sleeps;
	if (!switches_are_recorded(sleeps, importer->header))
		return NULL;
	if (!sleeps->start_ns)
		sleeps->start_ns = record->time_ns;
	sleeps->end_ns = MAXIMUM(sleeps->end_ns, record->time_ns);
	if (!record_concerns_thread(record))
		return NULL;
	const struct thread *thread = tasks_thread(importer->tasks, record->pid, record->tid);
	process_follow(sleeps, thread->process);
	if (!record->time_ns)
		return NULL;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sample_apply(importer, thread, record);
	case PERF_RECORD_FORK:
		if (!(record->misc & PERF_RECORD_MISC_FORK_EXEC))
			clock_start(sleeps, thread, ACTIVITY_PREEMPTED, record->time_ns);
		return NULL;
	case PERF_RECORD_COMM:
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			clock_start(sleeps, thread, ACTIVITY_RUNNING, record->time_ns);
		return NULL;
	case PERF_RECORD_EXIT:
		clock_backdate(sleeps, thread, ACTIVITY_RUNNING);
		return clock_switch(importer, thread, ACTIVITY_ENDED, record->time_ns);
	default:
		return switch_apply(importer, thread, record);
	}
}

struct error *sleeps_finish(struct importer *importer)
{
	struct sleeps *sleeps = &importer->sleeps;
	if (!sleeps->start_ns)
		return NULL;
	vector_for_each(thread, tasks_threads(importer->tasks)) {
		if ((*thread)->tid <= 0)
			continue;
		uint64_t exec_ns = map_get(&sleeps->exec_times, (*thread)->process->region);
		clock_backdate(sleeps, *thread, ACTIVITY_ASLEEP);
		TRY(clock_switch(importer, *thread, ACTIVITY_ENDED,
		                 exec_ns ? exec_ns : sleeps->end_ns));
	}
	importer->tally.start_ns = sleeps->start_ns;
	importer->tally.end_ns = MAXIMUM(importer->tally.end_ns, sleeps->end_ns);
	return NULL;
}

struct error *sleeps_store(const struct sleeps *sleeps, sqlite3 *db)
{
	AUTO_STMT sqlite3_stmt *update = NULL;
	TRY(db_prepare(db,
	               "UPDATE thread_rows SET running_ns = ?, asleep_ns = ?, preempted_ns = ? "
	               "WHERE id = ?",
	               &update));
	vector_for_each(clock, &sleeps->clocks)
		if (clock->activity == ACTIVITY_ENDED)
			TRY(db_run(update, "iiiu", clock->spent_ns[ACTIVITY_RUNNING],
			           clock->spent_ns[ACTIVITY_ASLEEP],
			           clock->spent_ns[ACTIVITY_PREEMPTED],
			           (uint32_t)(clock - sleeps->clocks.items + 1)));
	return NULL;
}
