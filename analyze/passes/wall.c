/* Each thread's wall time: running, of which on contended lines, asleep and preempted. */
#include "analyze/passes/cells.h"

enum {
	USUAL_THREADS = 12
};

static const struct column columns[] = {
	COLUMN("pid", NULL, COLUMN_DATA),
	COLUMN("tid"),
	COLUMN("comm", "thread", COLUMN_SHRINK),
	COLUMN("wall_ms", "wall ms"),
	COLUMN("running_ms", NULL, COLUMN_DATA),
	COLUMN("contended_ms", NULL, COLUMN_DATA),
	COLUMN("asleep_ms", NULL, COLUMN_DATA),
	COLUMN("preempted_ms", NULL, COLUMN_DATA),
	COLUMN("running_percent", "running"),
	COLUMN("contended_percent", "on contended lines", COLUMN_SPARSE),
	COLUMN("asleep_percent", "asleep"),
	COLUMN("preempted_percent", "preempted"),
};

bool wall_is_recorded(const struct analysis *analysis)
{
	return analysis->recording.has_wall_times;
}

static const char *wall_obstacle(const struct analysis *analysis)
{
	if (!wall_is_recorded(analysis))
		return "it was not recorded; record with --wall.";
	if (analysis->scanner->filter.limits_time)
		return "it is known only for the whole recording, not for a range of time.";
	return NULL;
}

struct contended_times {
	double *by_thread; /* nanoseconds */
	size_t thread_count;
};

static void contended_time_add(void *context, const struct access *access)
{
	struct contended_times *times = context;
	if (access->contended && access->kind == KIND_TICK && access->thread < times->thread_count)
		times->by_thread[access->thread] += access_cost(access);
}

static struct error *contended_times_sum(struct analysis *analysis, struct contended_times *times)
{
	vector_for_each(finding, &analysis->findings)
		vector_for_each(line, &finding->lines)
			TRY(analysis_line_visit(analysis, *line, contended_time_add, times));
	return NULL;
}

static void thread_row_add(struct table *table, const struct recorded_thread *thread,
                           double contended)
{
	double running = (double)thread->running_ns, asleep = (double)thread->asleep_ns;
	double preempted = (double)thread->preempted_ns, wall = running + asleep + preempted;
	if (wall <= 0)
		return;
	/* It is sampled, and the running time that it is part of is measured. */
	contended = contended > running ? running : contended;
	table_add(table, cell_integer(thread->pid), cell_integer(thread->tid),
	          cell_text(thread->comm), cell_real(wall / 1e6), cell_real(running / 1e6),
	          cell_real(contended / 1e6), cell_real(asleep / 1e6), cell_real(preempted / 1e6),
	          cell_percent(100 * running / wall), cell_percent(100 * contended / wall),
	          cell_percent(100 * asleep / wall), cell_percent(100 * preempted / wall));
}

static struct error *thread_rows_add(struct table *table, struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	size_t count = recording->threads.count;
	AUTO_FREE double *contended = memory_zeroed(count, sizeof(*contended));
	TRY(contended_times_sum(analysis, &(struct contended_times){contended, count}));

	const bool *chosen = analysis->scanner->filter.threads;
	for (size_t id = 1; id < count; id++)
		if (!chosen || chosen[id])
			thread_row_add(table, &recording->threads.items[id],
			               recording_is_timer(recording) ? contended[id] : NAN);
	return NULL;
}

static struct error *wall_run(struct analysis *analysis, struct table **table)
{
	AUTO_TABLE struct table *threads = table_new(columns);
	TRY(thread_rows_add(threads, analysis));
	threads->caption = string_copy(
		recording_is_timer(&analysis->recording)
			? "Time on contended lines is part of running, and is estimated from the "
			  "samples."
			: "Only the timer source can tell the time spent on contended lines.");
	table_keep_top(threads, analysis, "running_ms", USUAL_THREADS);
	*table = TAKE(threads);
	return NULL;
}

const struct pass wall_pass = {"wall", "Wall time", wall_obstacle, wall_is_recorded,
                               .run = wall_run};
