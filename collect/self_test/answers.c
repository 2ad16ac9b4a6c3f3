#include "collect/self_test/answers.h"

#include <inttypes.h>
#include <math.h>

#include "c2cdb/memory_regions.h"
#include "c2cdb/recording.h"
#include "c2cdb/stored.h"

enum {
	FEWEST_NODE_SAMPLES = 20,
	RIGHT_PERCENT = 80, /* of a node's samples, that must be rightly local or remote */
};

static struct error *samples_check(const struct recording *recording, enum subject_kind kind)
{
	/* With a latency threshold, a workload that never waits may rightly give nothing. */
	if (kind == SUBJECT_PADDED && !recording_is_timer(recording))
		return NULL;
	if (!recording->samples)
		return error_new("the source gave no samples");
	if (!recording->parallel_windows)
		return error_new("the two threads were never sampled at the same time");
	return NULL;
}

/* The lines that a report would make findings of. */
static struct error *findings_load(sqlite3 *db, const struct recording *recording,
                                   stored_lines *findings)
{
	CLEANUP(census_free) struct census census = {0};
	AUTO_VECTOR stored_lines lines = {0};
	TRY(stored_census_load(db, &census));
	TRY(stored_lines_load(db, recording->rules.recorded_line_size, &lines));
	double cost = 0;
	vector_for_each(row, &census.rows)
		cost += row->cost;
	vector_for_each(line, &lines)
		if (!line->kernel &&
		    line_summary_is_finding(&line->summary,
		                            cost > 0 ? 100 * line->summary.cost / cost : NAN))
			vector_push(findings, *line);
	return NULL;
}

static struct error *sharing_check(sqlite3 *db, const struct recording *recording,
                                   const struct subject *subject, char **evidence)
{
	AUTO_VECTOR stored_lines findings = {0};
	TRY(findings_load(db, recording, &findings));
	vector_for_each(line, &findings)
		if (subject->kind == SUBJECT_PADDED || line->address != subject->address)
			return error_new("it saw contention at %#" PRIx64 ", where there is none",
			                 line->address);
	if (subject->kind == SUBJECT_PADDED) {
		*evidence =
			string_format("no contention in %" PRIu64 " samples", recording->samples);
		return NULL;
	}
	if (!findings.count)
		return error_new("it missed the contended line, in %" PRIu64 " samples",
		                 recording->samples);
	const struct line_summary *summary = &findings.items[0].summary;
	if (summary->verdict != (subject->kind == SUBJECT_FALSE ? VERDICT_FALSE : VERDICT_TRUE))
		return error_new("it called the sharing %s", verdict_names[summary->verdict]);
	*evidence = string_format("%" PRIu64 " samples on the line; evidence: %s", summary->samples,
	                          evidence_names[summary->evidence]);
	return NULL;
}

static struct error *placement_check(sqlite3 *db, const struct subject *subject, char **evidence)
{
	CLEANUP(memory_regions_free) memory_regions regions = {0};
	TRY(memory_regions_load(db, &regions));
	struct node_traffic near = {0}, far = {0};
	vector_for_each(region, &regions)
		vector_for_each(user, &region->users)
			if (region->pid >= 0)
				traffic_add(user->node == subject->nodes[0] ? &near : &far,
				            user->traffic);
	if (far.remote < FEWEST_NODE_SAMPLES)
		return error_new("it saw hardly any access to the other node's memory");
	if (near.samples < FEWEST_NODE_SAMPLES)
		return error_new("it saw hardly any access to the thread's own node's memory");
	double near_percent = 100.0 * (double)near.remote / (double)near.samples;
	double far_percent = 100.0 * (double)far.remote / (double)far.samples;
	AUTO_FREE char *shares =
		string_format("%.0f%% remote from node %u, and %.0f%% from node %u, "
	                      "where it lies",
	                      far_percent, subject->nodes[1], near_percent, subject->nodes[0]);
	if (far_percent < RIGHT_PERCENT || near_percent > 100 - RIGHT_PERCENT)
		return error_new("it called the array %s", shares);
	*evidence = TAKE(shares);
	return NULL;
}

struct error *answer_check(sqlite3 *db, const struct subject *subject, char **evidence)
{
	CLEANUP(recording_free) struct recording recording = {0};
	TRY(recording_load(db, &recording));
	struct error *error = samples_check(&recording, subject->kind);
	if (!error)
		error = subject->kind == SUBJECT_REMOTE
		                ? placement_check(db, subject, evidence)
		                : sharing_check(db, &recording, subject, evidence);
	for (size_t i = 0; error && i < recording.notes.count; i++)
		string_append(&error->message, "%s %s", i ? "" : ".", recording.notes.items[i]);
	return error;
}
