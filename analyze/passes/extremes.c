/* The slowest loads, with the lines and the code that caused them. */
#include "analyze/passes/cells.h"

struct extreme {
	struct access access;
	uint32_t line_id;
	uint64_t address;
};

struct extremes {
	VECTOR(struct extreme) slowest;
	size_t wanted;
	uint32_t floor; /* no faster load can make the list */
	const struct analysis *analysis;
};

static int extreme_compare(const void *left, const void *right)
{
	const struct access *first = left, *second = right;
	int order = COMPARE(second->latency, first->latency);
	return order ? order : COMPARE(first->time_ns, second->time_ns);
}

static void extremes_trim(struct extremes *extremes)
{
	vector_sort(&extremes->slowest, extreme_compare);
	if (extremes->slowest.count <= extremes->wanted)
		return;
	extremes->floor = extremes->slowest.items[extremes->wanted].access.latency;
	extremes->slowest.count = extremes->wanted;
}

static void *extremes_start(const struct analysis *analysis)
{
	struct extremes *extremes = memory_zeroed(1, sizeof(*extremes));
	extremes->wanted = analysis_top(analysis, SIZE_MAX, USUAL_LINES);
	extremes->floor = 1;
	extremes->analysis = analysis;
	return extremes;
}

static void run_search(void *context, const struct line_run *run)
{
	struct extremes *extremes = context;
	run_for_each(access, run) {
		if (access->latency < extremes->floor || !(access->flags & FLAG_SAMPLED_LOAD))
			continue;
		uint64_t offset = access->page_offset & (extremes->analysis->line_size - 1);
		vector_push(&extremes->slowest,
		            (struct extreme){*access, run->line_id, run->address + offset});
		if (extremes->slowest.count / 2 > extremes->wanted)
			extremes_trim(extremes);
	}
}

static const struct column columns[] = {
	COLUMN("latency", "cycles"),
	COLUMN("level"),
	COLUMN("line_id", "line"),
	COLUMN("address"),
	COLUMN("tid"),
	COLUMN("cpu", "CPU", COLUMN_SPARSE),
	COLUMN("time_ns", NULL, COLUMN_DATA),
	COLUMN("function", NULL, COLUMN_SHRINK),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("source", NULL, COLUMN_DISPLAY | COLUMN_SPARSE | COLUMN_SHRINK),
};

static struct table *extremes_finish(void *state)
{
	AUTO_FREE struct extremes *extremes = state;
	const struct analysis *analysis = extremes->analysis;
	extremes_trim(extremes);
	struct table *table = table_new(columns);
	vector_for_each(extreme, &extremes->slowest) {
		const struct access *access = &extreme->access;
		table_add(table, cell_count(access->latency), cell_text(level_names[access->level]),
		          cell_if(extreme->line_id, cell_integer(extreme->line_id)),
		          cell_if(extreme->line_id, cell_address(extreme->address)),
		          cell_integer(recording_thread(&analysis->recording, access->thread)->tid),
		          cell_if(access->cpu != CPU_UNKNOWN, cell_integer(access->cpu)),
		          cell_count(access->time_ns),
		          cell_text(recording_code(&analysis->recording, access->code)->name),
		          cell_location(analysis, access->code),
		          cell_short_location(analysis, access->code));
	}
	vector_free(&extremes->slowest);
	return table;
}

const struct pass extremes_pass = {
	"extremes", "Slowest loads", obstacle_to_latencies,
	.survey = {extremes_start, run_search, .finish = extremes_finish}};
