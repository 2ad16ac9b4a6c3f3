/* Where the timer's ticks in the kernel fell: by kernel function, and by the call that entered it.
 */
#include "analyze/passes/cells.h"
#include "analyze/passes/kernel_entry.h"
#include "c2cdb/dictionary.h"
#include "c2cdb/text.h"

enum {
	/* From this share of the CPU time on, the default report has both tables. */
	NOTABLE_PERCENT = 10
};

/* The ticks of one kernel function under one entry. */
struct kernel_time {
	uint32_t code;
	struct kernel_entry entry;
	uint64_t samples;
	double cost, lock_wait_cost;
};

struct kernel_times {
	const struct recording *recording;
	struct dictionary keys;
	VECTOR(struct kernel_time) rows;
};

static void kernel_times_free(struct kernel_times *times)
{
	dictionary_free(&times->keys);
	vector_free(&times->rows);
}

enum grouping {
	BY_FUNCTION = 1,
	BY_ENTRY = 2
};

/* A new row starts as a copy of PART. */
static void time_add(struct kernel_times *times, const struct kernel_time *part, unsigned grouping)
{
	const struct recorded_code *caller = recording_code(times->recording, part->entry.caller);
	uint64_t key[4] = {0};
	if (grouping & BY_FUNCTION)
		key[0] = recording_code(times->recording, part->code)->name_number;
	if (grouping & BY_ENTRY) {
		key[1] = recording_code(times->recording, part->entry.call)->name_number;
		key[2] = caller->name_number;
		key[3] = caller->location ? hash_bytes(caller->location, strlen(caller->location))
		                          : 0;
	}
	uint32_t number = dictionary_number(&times->keys, key, sizeof(key), NULL);
	if (number >= times->rows.count) {
		vector_push(&times->rows, *part);
		return;
	}
	struct kernel_time *sum = &times->rows.items[number];
	sum->samples += part->samples;
	sum->cost += part->cost;
	sum->lock_wait_cost += part->lock_wait_cost;
}

static void ticks_count(void *context, const struct line_run *run)
{
	struct kernel_times *times = context;
	run_for_each(access, run) {
		double cost = access_cost(access);
		if (access->flags & FLAG_IN_KERNEL && cost > 0 &&
		    recording_code(times->recording, access->code)->kernel)
			time_add(times,
			         &(struct kernel_time){
					 access->code,
					 kernel_entry_find(times->recording, access->stack), 1,
					 cost, access->flags & FLAG_LOCK_WAIT ? cost : 0},
			         BY_FUNCTION | BY_ENTRY);
	}
}

static int time_compare(const void *first, const void *second)
{
	const struct kernel_time *a = first, *b = second;
	if (a->cost != b->cost)
		return COMPARE(b->cost, a->cost);
	return COMPARE(a->code, b->code) ?: COMPARE(a->entry.caller, b->entry.caller);
}

static const struct column function_columns[] = {
	COLUMN("samples"),
	COLUMN("cpu_percent", "CPU time"),
	COLUMN("lock_wait_percent", "waiting for a lock", COLUMN_SPARSE),
	COLUMN("kernel_function", "kernel function", COLUMN_SHRINK),
	COLUMN("call", "mostly in", COLUMN_SHRINK | COLUMN_SPARSE),
	COLUMN("function", "called from", COLUMN_OPTIONAL | COLUMN_SHRINK | COLUMN_SPARSE),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("at", NULL, COLUMN_DISPLAY | COLUMN_SPARSE),
};

static const struct column call_columns[] = {
	COLUMN("samples"),
	COLUMN("cpu_percent", "CPU time"),
	COLUMN("lock_wait_percent", "waiting for a lock", COLUMN_SPARSE),
	COLUMN("call", NULL, COLUMN_SHRINK | COLUMN_SPARSE),
	COLUMN("function", "called from", COLUMN_SHRINK | COLUMN_SPARSE),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("at", NULL, COLUMN_DISPLAY | COLUMN_SPARSE),
	COLUMN("kernel_function", "mostly in", COLUMN_OPTIONAL | COLUMN_SHRINK),
};

static struct cell cell_code_name(const struct analysis *analysis, uint32_t code)
{
	return cell_if(code, cell_text(recording_code(&analysis->recording, code)->name));
}

static void row_add(struct table *table, const struct analysis *analysis,
                    const struct kernel_time *time, enum grouping grouping)
{
	struct cell share = cell_cost(analysis, time->cost);
	struct cell waiting =
		cell_if(time->lock_wait_cost > 0, cell_cost(analysis, time->lock_wait_cost));
	struct cell function = cell_code_name(analysis, time->code);
	struct cell call = cell_code_name(analysis, time->entry.call);
	struct cell caller = cell_code_name(analysis, time->entry.caller);
	struct cell location = cell_location(analysis, time->entry.caller);
	struct cell at = cell_short_location(analysis, time->entry.caller);
	if (grouping == BY_FUNCTION)
		table_add(table, cell_count(time->samples), share, waiting, function, call, caller,
		          location, at);
	else
		table_add(table, cell_count(time->samples), share, waiting, call, caller, location,
		          at, function);
}

/* A thread's timer is started again with interrupts off, and ticks for that time come just after.
 */
static void switch_time_explain(struct table *table, const struct analysis *analysis,
                                const struct kernel_times *functions)
{
	vector_for_each(time, &functions->rows)
		if (text_starts_with(recording_code(functions->recording, time->code)->name,
		                     "finish_task_switch") &&
		    totals_cost_percent(&analysis->totals, time->cost) >= NOTABLE_PERCENT)
			string_append(
				&table->caption,
				"%sThe timer itself slows context switches, above all in a virtual "
				"machine, so finish_task_switch takes less when it is not "
				"recorded.",
				table->caption ? " " : "");
}

static struct error *times_tabulate(struct analysis *analysis, enum grouping grouping,
                                    struct table **table)
{
	CLEANUP(kernel_times_free) struct kernel_times pairs = {.recording = &analysis->recording};
	CLEANUP(kernel_times_free) struct kernel_times sums = {.recording = &analysis->recording};
	TRY(recording_frames_load(analysis->db, &analysis->recording));
	TRY(analysis_scan(analysis, ticks_count, &pairs));
	/* So each sum keeps the function or the entry that is its largest part. */
	vector_sort(&pairs.rows, time_compare);
	vector_for_each(pair, &pairs.rows)
		time_add(&sums, pair, grouping);
	vector_sort(&sums.rows, time_compare);
	*table = grouping == BY_FUNCTION ? table_new(function_columns) : table_new(call_columns);
	vector_for_each(sum, &sums.rows)
		row_add(*table, analysis, sum, grouping);
	table_keep_top(*table, analysis, "samples", USUAL_LINES);
	if (grouping == BY_FUNCTION)
		switch_time_explain(*table, analysis, &sums);
	return NULL;
}

static const char *kernel_obstacle(const struct analysis *analysis)
{
	if (!recording_is_timer(&analysis->recording))
		return "only the timer source measures CPU time; see --section functions.";
	if (analysis->recording.kernel_sampling == KERNEL_REFUSED)
		return "sampling the kernel takes root, CAP_PERFMON or kernel.perf_event_paranoid "
		       "at "
		       "1 or less.";
	if (analysis->recording.kernel_sampling == KERNEL_NOT_ASKED)
		return "only user code was sampled; record without -u.";
	return analysis->totals.kernel_cost > 0 ? NULL : "no tick was in the kernel.";
}

static bool kernel_time_is_notable(const struct analysis *analysis)
{
	return !kernel_obstacle(analysis) &&
	       totals_cost_percent(&analysis->totals, analysis->totals.kernel_cost) >=
	               NOTABLE_PERCENT;
}

static struct error *functions_run(struct analysis *analysis, struct table **table)
{
	return times_tabulate(analysis, BY_FUNCTION, table);
}

static struct error *calls_run(struct analysis *analysis, struct table **table)
{
	return times_tabulate(analysis, BY_ENTRY, table);
}

const struct pass kernel_pass = {"kernel", "Kernel time by function", kernel_obstacle,
                                 kernel_time_is_notable, .run = functions_run};

const struct pass kernel_calls_pass = {"kernel_calls", "Kernel time by the call that entered it",
                                       kernel_obstacle, kernel_time_is_notable, .run = calls_run};
