#include "collect/record/live/live_tasks.h"

void live_tasks_start(struct live_tasks *live, const struct perf_header *header)
{
	/* The rings would overflow during a download. */
	static const struct symbol_options options = {.no_source = true, .offline = true};
	*live = (struct live_tasks){.tasks = tasks_new(),
	                            .binaries = binaries_new(&options, header)};
	live->resolver = tick_resolver_new(live->binaries, live->tasks);
}

void live_tasks_free(struct live_tasks *live)
{
	vector_for_each(change, &live->changes)
		free(change->text);
	vector_free(&live->changes);
	tick_resolver_free(live->resolver);
	binaries_free(live->binaries);
	tasks_free(live->tasks);
}

void live_tasks_observe(struct live_tasks *live, const struct perf_record *record)
{
	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_COMM &&
	    record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return;
	struct task_change change = {*record, .arrival = live->changes.count};
	if (record->type == PERF_RECORD_MMAP2)
		change.record.mapping.path = change.text = string_copy(record->mapping.path);
	else if (record->type == PERF_RECORD_COMM)
		change.record.comm = change.text = string_copy(record->comm);
	vector_push(&live->changes, change);
}

static int change_compare(const void *left, const void *right)
{
	const struct task_change *one = left, *other = right;
	return COMPARE(one->record.time_ns, other->record.time_ns)
	               ?: COMPARE(one->arrival, other->arrival);
}

/* The rings are drained one after another, so a fork can come a round later than its exec. */
static bool fork_is_overtaken(struct tasks *tasks, const struct perf_record *record)
{
	return record->type == PERF_RECORD_FORK && record->pid == record->tid &&
	       tasks_thread(tasks, record->pid, record->tid)->process->start_ns > record->time_ns;
}

void live_tasks_end_round(struct live_tasks *live)
{
	vector_sort(&live->changes, change_compare);
	vector_for_each(change, &live->changes) {
		if (!fork_is_overtaken(live->tasks, &change->record))
			tasks_apply(live->tasks, &change->record);
		free(change->text);
	}
	live->changes.count = 0;
}
