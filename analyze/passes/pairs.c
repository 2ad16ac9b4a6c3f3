/* Who takes lines from whom, by function and by thread. A contended sample is charged to the last
 * write that was seen on its line from another party. */
#include "analyze/passes/rollup.h"

struct pairing {
	struct rollup rollup;
	bool by_thread;
	VECTOR(const struct access *) order;
};

static void pairing_free(struct pairing *pairing)
{
	rollup_free(&pairing->rollup);
	vector_free(&pairing->order);
}

static int access_compare_time(const void *left, const void *right)
{
	const struct access *first = *(const struct access *const *)left;
	const struct access *second = *(const struct access *const *)right;
	int order = COMPARE(first->time_ns, second->time_ns);
	return order ? order : COMPARE(first, second);
}

static void pair_add(struct pairing *pairing, uint32_t line_id, const struct access *writer,
                     const struct access *reader)
{
	const struct recording *recording = &pairing->rollup.analysis->recording;
	uint64_t from = pairing->by_thread ? writer->thread
	                                   : recording_code(recording, writer->code)->name_number;
	uint64_t to = pairing->by_thread ? reader->thread
	                                 : recording_code(recording, reader->code)->name_number;
	rollup_add(&pairing->rollup, from << 32 | to, line_id, reader)->other_code = writer->code;
}

static bool parties_differ(const struct line_run *run, const struct access *first,
                           const struct access *second)
{
	return run->kernel ? first->cpu != second->cpu : first->thread != second->thread;
}

static void run_pair(void *context, const struct line_run *run)
{
	struct pairing *pairing = context;
	const struct analysis *analysis = pairing->rollup.analysis;
	if (run->line_id == LINE_NONE)
		return;
	pairing->order.count = 0;
	run_for_each(access, run) if (access->kind != KIND_SWITCH &&
	                              (access->contended || access->op & OP_STORE))
		vector_push(&pairing->order, access);
	if (analysis->line_size > analysis->recording.rules.recorded_line_size)
		vector_sort(&pairing->order, access_compare_time);

	const struct access *last = NULL, *last_of_another = NULL;
	vector_for_each(each, &pairing->order) {
		const struct access *access = *each;
		const struct access *writer =
			last && parties_differ(run, last, access) ? last : last_of_another;
		if (writer && access_is_contended_sample(access))
			pair_add(pairing, run->line_id, writer, access);
		if (access->op & OP_STORE) {
			last_of_another = writer;
			last = access;
		}
	}
}

static const struct column pair_columns[] = {
	COLUMN("contended"),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
	COLUMN("lines"),
	COLUMN("writer", NULL, COLUMN_SHRINK),
	COLUMN("reader", "then waited in", COLUMN_SHRINK),
};

static struct error *pairs_run(struct analysis *analysis, struct table **table)
{
	CLEANUP(pairing_free) struct pairing pairing = {.rollup.analysis = analysis};
	TRY(analysis_scan(analysis, run_pair, &pairing));
	*table = table_new(pair_columns);
	vector_for_each(row, &pairing.rollup.rows)
		table_add(*table, cell_count(row->tally.samples),
		          cell_cost(analysis, row->tally.cost), cell_count(row->lines),
		          cell_text(recording_code(&analysis->recording, row->other_code)->name),
		          cell_text(recording_code(&analysis->recording, row->code)->name));
	table_keep_top(*table, analysis, "contended", USUAL_ROWS);
	return NULL;
}

const struct pass pairs_pass = {"pairs", "Writer-to-reader function pairs", obstacle_to_addresses,
                                .run = pairs_run};

static const struct column traffic_columns[] = {
	COLUMN("writer", NULL, COLUMN_SERIES),     COLUMN("reader", NULL, COLUMN_X),
	COLUMN("writer_tid", NULL, COLUMN_DATA),   COLUMN("reader_tid", NULL, COLUMN_DATA),
	COLUMN("contended", NULL, COLUMN_MEASURE),
};

static int row_compare_samples(const void *left, const void *right)
{
	const struct rollup_row *first = left, *second = right;
	int order = COMPARE(second->tally.samples, first->tally.samples);
	return order ? order : COMPARE(first->key, second->key);
}

static struct error *traffic_run(struct analysis *analysis, struct table **table)
{
	CLEANUP(pairing_free)
	struct pairing pairing = {.rollup.analysis = analysis, .by_thread = true};
	TRY(analysis_scan(analysis, run_pair, &pairing));
	vector_sort(&pairing.rollup.rows, row_compare_samples);
	size_t limit = MINIMUM(analysis_top(analysis, SIZE_MAX, USUAL_LINES), 4 * USUAL_ROWS);
	AUTO_VECTOR id_set busiest = {0};
	vector_for_each(row, &pairing.rollup.rows) {
		if (busiest.count >= limit)
			break;
		id_set_add(&busiest, (uint32_t)(row->key >> 32));
		id_set_add(&busiest, (uint32_t)row->key);
	}
	AUTO_MAP struct map counts = {0};
	vector_for_each(row, &pairing.rollup.rows)
		map_entry(&counts, row->key)->value = row->tally.samples;

	const struct recording *recording = &analysis->recording;
	*table = table_new(traffic_columns);
	(*table)->chart = CHART_MATRIX;
	(*table)->caption = string_copy("Contended samples among the busiest threads, by the "
	                                "thread that last wrote the line.");
	vector_for_each(writer, &busiest)
		vector_for_each(reader, &busiest)
			table_add(*table, cell_take_text(thread_label(recording, *writer)),
			          cell_take_text(thread_label(recording, *reader)),
			          cell_integer(recording_thread(recording, *writer)->tid),
			          cell_integer(recording_thread(recording, *reader)->tid),
			          cell_count(map_get(&counts, (uint64_t)*writer << 32 | *reader)));
	return NULL;
}

const struct pass traffic_pass = {"traffic", "Thread-to-thread traffic", obstacle_to_addresses,
                                  .run = traffic_run};
