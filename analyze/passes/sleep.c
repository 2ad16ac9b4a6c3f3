/* Where threads slept: by the code that went to sleep, and by the lock that it waited for. */
#include <inttypes.h>

#include "analyze/passes/cells.h"
#include "c2cdb/dictionary.h"

struct sleep_group {
	uint64_t asleep_ns, count;
	id_set threads;
	struct access longest;
	/* For a lock. */
	uint32_t line_id;
	uint64_t address;
	char *name;
};

struct sleep_survey {
	struct analysis *analysis;
	struct error *error;
	uint64_t asleep_ns; /* of all sleeps, also those in no group */
	struct dictionary keys;
	VECTOR(struct sleep_group) groups;
};

static void sleep_survey_free(struct sleep_survey *survey)
{
	vector_for_each(group, &survey->groups) {
		vector_free(&group->threads);
		free(group->name);
	}
	vector_free(&survey->groups);
	dictionary_free(&survey->keys);
	error_free(survey->error);
}

static struct sleep_group *sleep_count(struct sleep_survey *survey, const struct access *sleep,
                                       uint64_t major_key, uint64_t minor_key)
{
	const uint64_t key[] = {major_key, minor_key};
	uint32_t number = dictionary_number(&survey->keys, key, sizeof(key), NULL);
	struct sleep_group *group = number < survey->groups.count ? &survey->groups.items[number]
	                                                          : vector_add(&survey->groups);
	group->asleep_ns += sleep->period;
	group->count++;
	id_set_add(&group->threads, sleep->thread);
	if (sleep->period >= group->longest.period)
		group->longest = *sleep;
	return group;
}

static int group_compare(const void *first, const void *second)
{
	const struct sleep_group *a = first, *b = second;
	return a->asleep_ns != b->asleep_ns ? COMPARE(b->asleep_ns, a->asleep_ns)
	                                    : COMPARE(a->longest.time_ns, b->longest.time_ns);
}

typedef void group_row_adder(struct table *table, const struct sleep_survey *survey,
                             const struct sleep_group *group);

static struct error *sleeps_tabulate(struct analysis *analysis, line_run_visitor *count,
                                     group_row_adder *add_row, struct table *table)
{
	CLEANUP(sleep_survey_free) struct sleep_survey survey = {.analysis = analysis};
	TRY(recording_frames_load(analysis->db, &analysis->recording));
	TRY(analysis_scan(analysis, count, &survey));
	TRY(TAKE(survey.error));
	vector_sort(&survey.groups, group_compare);
	size_t shown = analysis_top(analysis, survey.groups.count, USUAL_LINES);
	for (size_t i = 0; i < shown; i++)
		add_row(table, &survey, &survey.groups.items[i]);
	if (shown < survey.groups.count)
		table->caption = string_format("The %zu with the most sleep, of %zu.", shown,
		                               survey.groups.count);
	return NULL;
}

/* The importer charges a sleep to the library function that the user's code called. */
static const struct recorded_code *sleep_caller(const struct recording *recording,
                                                const struct access *sleep)
{
	return recording_code(recording, recording_frame(recording, sleep->stack)->code);
}

static const char *sleep_obstacle(const struct analysis *analysis)
{
	if (!wall_is_recorded(analysis))
		return "it was not recorded; record with --wall.";
	vector_for_each(row, &analysis->census.rows)
		if (row->class.kind == KIND_SWITCH)
			return NULL;
	return "no sleep was sampled; naming its callers and locks takes root, CAP_PERFMON or "
	       "kernel.perf_event_paranoid at 1 or less.";
}

static const struct column caller_columns[] = {
	COLUMN("asleep_ms", "asleep ms"),
	COLUMN("asleep_percent", "share"),
	COLUMN("sleeps"),
	COLUMN("threads", NULL, COLUMN_OPTIONAL),
	COLUMN("call", "in", COLUMN_SHRINK),
	COLUMN("function", "called from", COLUMN_SHRINK),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("at", NULL, COLUMN_DISPLAY | COLUMN_SPARSE),
};

static void callers_count(void *context, const struct line_run *run)
{
	struct sleep_survey *survey = context;
	const struct recording *recording = &survey->analysis->recording;
	run_for_each(access, run) {
		if (access->kind != KIND_SWITCH)
			continue;
		const struct recorded_code *caller = sleep_caller(recording, access);
		uint64_t call = recording_code(recording, access->code)->name_number;
		sleep_count(survey, access, call << 32 | caller->name_number,
		            caller->object_offset);
		survey->asleep_ns += access->period;
	}
}

static void caller_row_add(struct table *table, const struct sleep_survey *survey,
                           const struct sleep_group *group)
{
	const struct recording *recording = &survey->analysis->recording;
	uint32_t code = recording_frame(recording, group->longest.stack)->code;
	table_add(table, cell_real((double)group->asleep_ns / 1e6),
	          cell_share(group->asleep_ns, survey->asleep_ns), cell_count(group->count),
	          cell_count(group->threads.count),
	          cell_text(recording_code(recording, group->longest.code)->name),
	          cell_if(group->longest.stack, cell_text(recording_code(recording, code)->name)),
	          cell_location(survey->analysis, code),
	          cell_short_location(survey->analysis, code));
}

static struct error *sleep_run(struct analysis *analysis, struct table **table)
{
	AUTO_TABLE struct table *callers = table_new(caller_columns);
	TRY(sleeps_tabulate(analysis, callers_count, caller_row_add, callers));
	*table = TAKE(callers);
	return NULL;
}

const struct pass sleep_pass = {"sleep", "Sleep by caller", sleep_obstacle, wall_is_recorded,
                                .run = sleep_run};

static const struct column lock_columns[] = {
	COLUMN("asleep_ms", "asleep ms"),
	COLUMN("sleeps"),
	COLUMN("threads", NULL, COLUMN_DETAIL),
	COLUMN("lock", NULL, COLUMN_SHRINK | COLUMN_SPARSE),
	COLUMN("address", NULL, COLUMN_OPTIONAL),
	COLUMN("call", "in", COLUMN_SHRINK),
	COLUMN("function", "called from", COLUMN_DETAIL),
	COLUMN("line_id", "line"),
	COLUMN("verdict", "sharing", COLUMN_SPARSE),
	COLUMN("cost_percent", "cost", COLUMN_SPARSE),
};

static char *lock_name(const struct layout *layout, int64_t offset)
{
	const struct layout_member *member = layout_member_at(layout, offset);
	const struct layout_object *object = layout_object_at(layout, offset);
	if (member && member->path)
		return string_copy(member->path);
	if (object && object->allocated_at)
		return string_format("block from %s +%" PRId64, object->allocated_at,
		                     offset - object->offset);
	return NULL;
}

/* The line as the layouts know it: at a larger line size, a run spans several recorded lines. */
static struct line line_of_run(const struct analysis *analysis, const struct line_run *run)
{
	struct line line = {.stored = {.id = run->line_id,
	                               .last_id = run->line_id,
	                               .mapping = run->mapping,
	                               .address = run->address}};
	uint32_t size = analysis->recording.rules.recorded_line_size;
	for (size_t i = 1; i < run->count; i++)
		line.stored.last_id += run->accesses[i].page_offset / size !=
		                       run->accesses[i - 1].page_offset / size;
	return line;
}

static bool run_has_sleep(const struct line_run *run)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->accesses[i].kind == KIND_SWITCH)
			return true;
	return false;
}

/* A condition variable or a read-write lock has several futex words, which count as one. */
static void locks_count(void *context, const struct line_run *run)
{
	struct sleep_survey *survey = context;
	if (run->line_id == LINE_NONE || survey->error || !run_has_sleep(run))
		return;
	struct line line = line_of_run(survey->analysis, run);
	CLEANUP(layout_free) struct layout layout = {0};
	survey->error = analysis_line_layout(survey->analysis, &line, &layout);
	run_for_each(access, run) {
		if (access->kind != KIND_SWITCH)
			continue;
		int64_t offset = access->page_offset & (survey->analysis->line_size - 1);
		const struct layout_member *member = layout_member_at(&layout, offset);
		uint64_t address = run->address +
		                   (uint64_t)(member && member->is_lock ? member->offset : offset);
		struct sleep_group *group = sleep_count(survey, access, run->line_id, address);
		if (group->count == 1) {
			group->line_id = run->line_id;
			group->address = address;
			group->name = lock_name(&layout, offset);
		}
	}
}

/* NULL unless the line is shared. */
static const struct line_summary *summary_of(const struct analysis *analysis, uint32_t line_id)
{
	vector_for_each(line, &analysis->lines)
		if ((*line)->stored.id == line_id && (*line)->stored.summary.shared)
			return &(*line)->stored.summary;
	return NULL;
}

static void lock_row_add(struct table *table, const struct sleep_survey *survey,
                         const struct sleep_group *group)
{
	const struct analysis *analysis = survey->analysis;
	const struct recording *recording = &analysis->recording;
	const struct line_summary *summary = summary_of(analysis, group->line_id);
	table_add(table, cell_real((double)group->asleep_ns / 1e6), cell_count(group->count),
	          cell_count(group->threads.count), cell_text(group->name),
	          cell_address(group->address),
	          cell_text(recording_code(recording, group->longest.code)->name),
	          cell_if(group->longest.stack,
	                  cell_text(sleep_caller(recording, &group->longest)->name)),
	          cell_integer(group->line_id), cell_if(summary, cell_verdict(summary->verdict)),
	          cell_if(summary, cell_cost(analysis, summary->cost)));
}

static bool locks_were_waited_for(const struct analysis *analysis)
{
	vector_for_each(row, &analysis->census.rows)
		if (row->class.kind == KIND_SWITCH && row->class.has_address)
			return true;
	return false;
}

static const char *locks_obstacle(const struct analysis *analysis)
{
	if (locks_were_waited_for(analysis))
		return NULL;
	const char *obstacle = sleep_obstacle(analysis);
	return obstacle ? obstacle : "no thread was seen asleep on a futex.";
}

static struct error *locks_run(struct analysis *analysis, struct table **table)
{
	AUTO_TABLE struct table *locks = table_new(lock_columns);
	TRY(sleeps_tabulate(analysis, locks_count, lock_row_add, locks));
	*table = TAKE(locks);
	return NULL;
}

const struct pass locks_pass = {"locks", "Sleep by lock", locks_obstacle, locks_were_waited_for,
                                .run = locks_run};
