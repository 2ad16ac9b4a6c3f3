/* Latency by memory level, for the recording and for one line, and its histogram. */
#include "analyze/passes/cells.h"

enum {
	ALL_LEVELS = LEVEL_COUNT
};

typedef VECTOR(struct census_latency) latency_list;

static int latency_compare(const void *left, const void *right)
{
	const struct census_latency *first = left, *second = right;
	return COMPARE(first->latency, second->latency);
}

/* By rising latency. */
static latency_list latencies_choose(const struct census *census, bool store, unsigned level)
{
	latency_list chosen = {0};
	vector_for_each(entry, &census->latencies)
		if (entry->store == store && entry->count &&
		    (level == ALL_LEVELS || entry->level == level))
			vector_push(&chosen, *entry);
	vector_sort(&chosen, latency_compare);
	return chosen;
}

/* The smallest latency that PERCENT of the COUNT samples do not exceed. */
static struct cell cell_percentile(const latency_list *sorted, uint64_t count, unsigned percent)
{
	uint64_t seen = 0;
	vector_for_each(entry, sorted) {
		seen += entry->count;
		if (100 * seen >= percent * count)
			return cell_count(entry->latency);
	}
	return cell_null();
}

static uint64_t samples_count(const struct census *census, bool store, unsigned level)
{
	uint64_t samples = 0;
	vector_for_each(row, &census->rows)
		if (row->class.kind == KIND_HARDWARE &&
		    row->class.flags & (store ? FLAG_SAMPLED_STORE : FLAG_SAMPLED_LOAD) &&
		    (level == ALL_LEVELS || row->class.level == level))
			samples += row->count;
	return samples;
}

static const struct column columns[] = {
	COLUMN("op"),  COLUMN("level"),  COLUMN("samples"), COLUMN("count", "timed"),
	COLUMN("min"), COLUMN("median"), COLUMN("mean"),    COLUMN("p90"),
	COLUMN("p99"), COLUMN("max"),    COLUMN("stddev"),
};

static void level_add(struct table *table, const struct census *census, bool store, unsigned level)
{
	AUTO_VECTOR latency_list sorted = latencies_choose(census, store, level);
	uint64_t samples = samples_count(census, store, level), count = 0;
	if (!sorted.count && (store || !samples))
		return;
	double sum = 0, squares = 0;
	vector_for_each(entry, &sorted) {
		count += entry->count;
		sum += (double)entry->latency * (double)entry->count;
	}
	double mean = count ? sum / (double)count : NAN;
	vector_for_each(entry, &sorted)
		squares += pow(entry->latency - mean, 2) * (double)entry->count;
	table_add(table, cell_text(store ? "store" : "load"),
	          cell_text(level == ALL_LEVELS ? "all" : level_names[level]), cell_count(samples),
	          cell_count(count), cell_percentile(&sorted, count, 0),
	          cell_percentile(&sorted, count, 50), cell_real(mean),
	          cell_percentile(&sorted, count, 90), cell_percentile(&sorted, count, 99),
	          cell_percentile(&sorted, count, 100),
	          cell_if(count > 1, cell_real(sqrt(squares / (double)(count - 1)))));
}

static struct table *levels_table(const struct census *census)
{
	struct table *table = table_new(columns);
	for (int store = 0; store <= 1; store++)
		for (unsigned level = LEVEL_L1; level <= ALL_LEVELS; level++)
			level_add(table, census, store, level);
	bool all_timed = true;
	for (size_t row = 0; row < table->row_count; row++)
		all_timed &= !cell_compare(table_get(table, row, "samples"),
		                           table_get(table, row, "count"));
	table_own_column(table, table_find(table, "count"))->flags |= all_timed ? COLUMN_DATA : 0;
	return table;
}

static struct error *latency_run(struct analysis *analysis, struct table **table)
{
	*table = levels_table(&analysis->census);
	return NULL;
}

const struct pass latency_pass = {"latency", "Latency in cycles", obstacle_to_latencies,
                                  pass_is_always_default, .run = latency_run};

static void access_count(void *census, const struct access *access)
{
	census_add(census, access, true);
}

static struct error *line_latency_run(struct analysis *analysis, const struct line *line,
                                      struct table **table)
{
	CLEANUP(census_free) struct census census = {0};
	TRY(analysis_line_visit(analysis, line, access_count, &census));
	*table = levels_table(&census);
	return NULL;
}

const struct pass line_latency_pass = {"line_latency", "Latency of each line, in cycles",
                                       obstacle_to_latencies, .run_line = line_latency_run,
                                       .line_title = "Latency in cycles"};

static const struct column histogram_columns[] = {
	COLUMN("cycles", NULL, COLUMN_X | COLUMN_DISPLAY),
	COLUMN("from", NULL, COLUMN_DATA),
	COLUMN("to", NULL, COLUMN_DATA),
	COLUMN("loads", NULL, COLUMN_MEASURE),
	COLUMN("transfers", "HITM+peer", COLUMN_SPARSE),
};

static struct error *histogram_run(struct analysis *analysis, struct table **table)
{
	AUTO_VECTOR latency_list sorted = latencies_choose(&analysis->census, false, ALL_LEVELS);
	*table = table_new(histogram_columns);
	(*table)->chart = CHART_BARS;
	size_t next = 0;
	for (uint64_t from = 0, end = 2; next < sorted.count; from = end, end *= 2) {
		uint64_t loads = 0, transfers = 0;
		for (; next < sorted.count && sorted.items[next].latency < end; next++) {
			const struct census_latency *entry = &sorted.items[next];
			loads += entry->count;
			transfers += access_is_transfer(&(struct access){.level = entry->level})
			                     ? entry->count
			                     : 0;
		}
		if (loads || (*table)->row_count)
			table_add(*table, cell_format("%u-%u", (unsigned)from, (unsigned)(end - 1)),
			          cell_count(from), cell_count(end - 1), cell_count(loads),
			          cell_count(transfers));
	}
	table_hide_zeroes(*table);
	return NULL;
}

const struct pass histogram_pass = {"histogram", "Load latency histogram", obstacle_to_latencies,
                                    .run = histogram_run};
