/* Who takes lines from whom, by function and by thread. A contended sample is charged to the last
 * write that was seen on its line from another party. */
#include "analyze/passes/rollup.h"

enum {
	MATRIX_THREADS = 30,
	/* Pairs of functions can be as many as the samples, so past this the rarer half is dropped.
	 */
	PAIR_LIMIT = 1 << 16,
};

static int access_compare_time(const void *left, const void *right)
{
	const struct access *first = *(const struct access *const *)left;
	const struct access *second = *(const struct access *const *)right;
	int order = COMPARE(first->time_ns, second->time_ns);
	return order ? order : COMPARE(first, second);
}

static uint64_t party_of(const struct rollup *rollup, const struct access *access, bool by_thread)
{
	return by_thread ? access->thread
	                 : recording_code(&rollup->analysis->recording, access->code)->name_number;
}

static bool parties_differ(const struct line_run *run, const struct access *first,
                           const struct access *second)
{
	return run->kernel ? first->cpu != second->cpu : first->thread != second->thread;
}

static bool run_is_contended(const struct line_run *run)
{
	run_for_each(access, run)
		if (access->contended)
			return run->line_id != LINE_NONE;
	return false;
}

static int row_compare_samples(const void *left, const void *right)
{
	const struct rollup_row *first = left, *second = right;
	int order = COMPARE(second->tally.samples, first->tally.samples);
	return order ? order : COMPARE(first->key, second->key);
}

static void rare_pairs_drop(struct rollup *rollup)
{
	vector_sort(&rollup->rows, row_compare_samples);
	rollup->rows.count /= 2;
	rollup->has_dropped = true;
	map_free(&rollup->numbers);
	for (size_t index = 0; index < rollup->rows.count; index++)
		map_entry(&rollup->numbers, rollup->rows.items[index].key)->value = index + 1;
}

static void run_pair(struct rollup *rollup, const struct line_run *run, bool by_thread)
{
	if (!run_is_contended(run))
		return;
	AUTO_VECTOR VECTOR(const struct access *) order = {0};
	run_for_each(access, run)
		if (access->kind != KIND_SWITCH && (access->contended || access->op & OP_STORE))
			vector_push(&order, access);
	if (rollup->analysis->line_size > rollup->analysis->recording.rules.recorded_line_size)
		vector_sort(&order, access_compare_time);

	const struct access *last = NULL, *last_of_another = NULL;
	vector_for_each(each, &order) {
		const struct access *access = *each;
		const struct access *writer =
			last && parties_differ(run, last, access) ? last : last_of_another;
		if (writer && access_is_contended_sample(access)) {
			uint64_t key = party_of(rollup, writer, by_thread) << 32 |
			               party_of(rollup, access, by_thread);
			if (!by_thread && rollup->rows.count == PAIR_LIMIT)
				rare_pairs_drop(rollup);
			rollup_add(rollup, key, run->line_id, access)->other_code = writer->code;
		}
		if (access->op & OP_STORE) {
			last_of_another = writer;
			last = access;
		}
	}
}

static void functions_pair(void *rollup, const struct line_run *run)
{
	run_pair(rollup, run, false);
}

static void threads_pair(void *rollup, const struct line_run *run)
{
	run_pair(rollup, run, true);
}

static const struct column pair_columns[] = {
	COLUMN("contended"),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
	COLUMN("lines"),
	COLUMN("writer", NULL, COLUMN_SHRINK),
	COLUMN("reader", "then waited in", COLUMN_SHRINK),
};

static struct table *pairs_finish(void *state)
{
	AUTO_ROLLUP struct rollup *rollup = state;
	const struct analysis *analysis = rollup->analysis;
	struct table *table = table_new(pair_columns);
	vector_for_each(row, &rollup->rows)
		table_add(table, cell_count(row->tally.samples),
		          cell_cost(analysis, row->tally.cost), cell_count(row->lines),
		          cell_text(recording_code(&analysis->recording, row->other_code)->name),
		          cell_text(recording_code(&analysis->recording, row->code)->name));
	table_keep_top(table, analysis, "contended", USUAL_ROWS);
	if (rollup->has_dropped)
		string_append(&table->caption,
		              "%sThere were over %d pairs, so rare ones were dropped and counts "
		              "may be low.",
		              table->caption ? " " : "", PAIR_LIMIT);
	return table;
}

const struct pass pairs_pass = {"pairs", "Writer-to-reader function pairs", obstacle_to_addresses,
                                .survey = {rollup_start, functions_pair, .finish = pairs_finish,
                                           .needs_only_shared_lines = true}};

static const struct column traffic_columns[] = {
	COLUMN("writer", NULL, COLUMN_SERIES),
	COLUMN("reader", NULL, COLUMN_X),
	COLUMN("writer_tid", NULL, COLUMN_DATA),
	COLUMN("reader_tid", NULL, COLUMN_DATA),
	COLUMN("contended", "contended samples", COLUMN_MEASURE),
};

/* The threads of the busiest pairs. A matrix of more than a few dozen cannot be read. */
static id_set threads_choose(const struct rollup *rollup)
{
	size_t top = analysis_top(rollup->analysis, SIZE_MAX, USUAL_LINES);
	size_t limit = top == SIZE_MAX ? top : MINIMUM(top, MATRIX_THREADS);
	id_set busiest = {0};
	vector_for_each(row, &rollup->rows) {
		if (busiest.count >= limit)
			break;
		id_set_add(&busiest, (uint32_t)(row->key >> 32));
		id_set_add(&busiest, (uint32_t)row->key);
	}
	return busiest;
}

static struct table *traffic_finish(void *state)
{
	AUTO_ROLLUP struct rollup *rollup = state;
	const struct recording *recording = &rollup->analysis->recording;
	vector_sort(&rollup->rows, row_compare_samples);
	AUTO_VECTOR id_set busiest = threads_choose(rollup);
	struct table *table = table_new(traffic_columns);
	table->chart = CHART_MATRIX;
	vector_for_each(row, &rollup->rows) {
		uint32_t writer = (uint32_t)(row->key >> 32), reader = (uint32_t)row->key;
		if (id_set_has(&busiest, writer) && id_set_has(&busiest, reader))
			table_add(table, cell_take_text(thread_label(recording, writer)),
			          cell_take_text(thread_label(recording, reader)),
			          cell_integer(recording_thread(recording, writer)->tid),
			          cell_integer(recording_thread(recording, reader)->tid),
			          cell_count(row->tally.samples));
	}
	table->caption = string_format(
		"Contended samples%s, by the thread that last wrote the line.",
		table->row_count < rollup->rows.count ? " among the busiest threads" : "");
	return table;
}

const struct pass traffic_pass = {"traffic", "Thread-to-thread traffic", obstacle_to_addresses,
                                  .survey = {rollup_start, threads_pair, .finish = traffic_finish,
                                             .needs_only_shared_lines = true}};
