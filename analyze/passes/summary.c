/* The recording's main counts, and what it was made on. */
#include "analyze/passes/cells.h"

static void count_put(struct table *summary, const char *key, const char *heading,
                      struct cell count)
{
	table_put(summary, key, heading, COLUMN_SPARSE, count);
}

static void ticks_put(struct table *summary, const struct recording *recording)
{
	bool timer = recording_is_timer(recording);
	count_put(summary, "ticks_at_access", "ticks after a memory access",
	          cell_if(timer, cell_count(recording->ticks_at_access)));
	count_put(summary, "recovered_percent", "addresses recovered",
	          cell_share(recording->ticks_recovered, recording->ticks_at_access));
	count_put(summary, "ticks_unreadable", "ticks in unreadable code",
	          cell_if(timer, cell_count(recording->ticks_unreadable)));
}

static void kernel_put(struct table *summary, const struct analysis *analysis)
{
	bool known = recording_is_timer(&analysis->recording) &&
	             analysis->recording.kernel_sampling == KERNEL_SAMPLED;
	count_put(summary, "kernel_percent", "CPU time in the kernel",
	          cell_if(known, cell_cost(analysis, analysis->totals.kernel_cost)));
	count_put(summary, "kernel_lock_wait_percent", "waiting for its locks",
	          cell_if(known, cell_cost(analysis, analysis->totals.lock_wait_cost)));
}

static struct error *summary_run(struct analysis *analysis, struct table **table)
{
	static const struct {
		enum level level;
		const char *heading;
	} levels[] = {{LEVEL_LOCAL_HITM, "local HITM"},
	              {LEVEL_REMOTE_HITM, "remote HITM"},
	              {LEVEL_PEER, "peer"},
	              {LEVEL_LOCAL_DRAM, "local DRAM"},
	              {LEVEL_REMOTE_DRAM, "remote DRAM"}};
	const struct totals *totals = &analysis->totals;
	struct table *summary = *table = table_new_record();
	bool has_operations = totals->has_levels || totals->loads || totals->stores ||
	                      recording_is_timer(&analysis->recording);
	count_put(summary, "samples", NULL, cell_count(totals->samples));
	count_put(summary, "loads", NULL, cell_if(has_operations, cell_count(totals->loads)));
	count_put(summary, "stores",
	          recording_is_timer(&analysis->recording) ? "stores and rmw" : NULL,
	          cell_if(has_operations, cell_count(totals->stores)));
	for (size_t i = 0; i < ARRAY_COUNT(levels); i++)
		count_put(summary, level_names[levels[i].level], levels[i].heading,
		          cell_level_count(analysis, totals->load_levels[levels[i].level]));
	count_put(summary, "lost", NULL, cell_count(analysis->recording.lost));
	ticks_put(summary, &analysis->recording);
	kernel_put(summary, analysis);
	return NULL;
}

const struct pass summary_pass = {"summary", "Summary", .is_default = pass_is_always_default,
                                  .run = summary_run};

static struct error *recording_run(struct analysis *analysis, struct table **table)
{
	const struct recording *recording = &analysis->recording;
	const struct {
		const char *key, *heading;
		struct cell cell;
	} facts[] = {
		{"command", NULL, cell_text(recording->command)},
		{"events", NULL, cell_text(recording->events)},
		{"source_reason", "why this source", cell_text(recording->source_reason)},
		{"hostname", NULL, cell_text(recording->hostname)},
		{"kernel", NULL, cell_text(recording->kernel)},
		{"kernel_sampling", "kernel code",
	         cell_text(kernel_sampling_names[recording->kernel_sampling])},
		{"architecture", NULL, cell_text(recording->architecture)},
		{"cpu_model", "CPU", cell_text(recording->cpu_model)},
		{"line_size", "line size", cell_integer(recording->rules.recorded_line_size)},
		{"duration_ns", "duration (ns)",
	         cell_count(recording->end_ns - recording->start_ns)},
		{"cpu_time_ns", "CPU time (ns)",
	         cell_if(recording->cpu_time_ns >= 0, cell_count(recording->cpu_time_ns))},
		{"rate_hz", "rate (Hz)",
	         cell_if(recording->rate_hz > 0, cell_real(recording->rate_hz))},
		{"throttled", NULL, cell_count(recording->throttled)},
	};
	*table = table_new_record();
	for (size_t i = 0; i < ARRAY_COUNT(facts); i++)
		table_put(*table, facts[i].key, facts[i].heading, COLUMN_SPARSE, facts[i].cell);
	return NULL;
}

const struct pass recording_pass = {"recording", "Recording", .run = recording_run};
