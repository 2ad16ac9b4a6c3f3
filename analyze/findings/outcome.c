/* Decides whether a recording could have shown contention, and words the notes. */
#include <inttypes.h>

#include "analyze/findings/findings.h"
#include "analyze/findings/scanner.h"
#include "c2cdb/text.h"

enum {
	ENOUGH_SAMPLES = 100,
	ENOUGH_WINDOWS = 3,
	/* The share of the samples, in percent, that may be lost or be out of our sight. */
	BLIND_PERCENT_LIMIT = 25,
};

#define doubt(analysis, ...) vector_push(&(analysis)->doubts, string_format(__VA_ARGS__))
#define caveat(analysis, ...) vector_push(&(analysis)->caveats, string_format(__VA_ARGS__))

static double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static bool analysis_is_filtered(const struct analysis *analysis)
{
	const struct filter *filter = &analysis->scanner->filter;
	return filter->limits_time || filter_limits_parties(filter);
}

/* False if there is so little that further doubts would only be noise. */
static bool samples_check(struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	bool filtered = analysis_is_filtered(analysis);
	if (filtered && !totals->samples) {
		doubt(analysis, "No sample passes the filter; 'c2cdb report --section threads' "
		                "without it lists the threads.");
		return false;
	}
	if (totals->samples && !totals->with_address && !filtered &&
	    !recording_is_timer(&analysis->recording)) {
		doubt(analysis,
		      "No sample has a data address. Record with 'c2cdb record -- COMMAND', or "
		      "with 'perf c2c record -- COMMAND' on a machine that samples memory.");
		return false;
	}
	if (totals->samples < ENOUGH_SAMPLES) {
		doubt(analysis, "Too few samples: %" PRIu64 ", where %d are needed. %s",
		      totals->samples, ENOUGH_SAMPLES,
		      filtered ? "Widen the filter, or record for longer."
		               : "Record for longer, or at a higher rate with 'c2cdb record -F "
		                 "HZ'.");
		return false;
	}
	return true;
}

static void parallelism_check(struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	bool sees_transfers = recording->rules.reports_transfers;
	if (recording->parallel_windows < 0 && !sees_transfers)
		doubt(analysis,
		      "The samples lack times or CPUs, which this source needs to show contention. "
		      "Record with 'c2cdb record', or add --sample-cpu to 'perf record'.");
	else if (recording->parallel_windows >= 0 && !analysis->findings.count &&
	         recording->parallel_windows < (sees_transfers ? 1 : ENOUGH_WINDOWS))
		doubt(analysis,
		      "Threads %s ran at the same time on different CPUs, so they could not "
		      "contend. Record while at least two threads are busy, on an otherwise idle "
		      "machine.",
		      recording->parallel_windows ? "hardly ever" : "never");
}

static void ticks_check(struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	uint64_t ticks = MAXIMUM(recording->samples, 1);
	double unreadable = percent_of(recording->ticks_unreadable, ticks);
	uint64_t missed = recording->ticks_at_access -
	                  MINIMUM(recording->ticks_recovered, recording->ticks_at_access);
	if (unreadable > BLIND_PERCENT_LIMIT)
		doubt(analysis,
		      "%.0f%% of the ticks are in code that could not be read. The timer source "
		      "needs x86-64 user code that is in a file, unlike JIT and kernel code; for a "
		      "perf.data, pass the binaries to 'c2cdb import --symfs DIR'.",
		      unreadable);
	else if (percent_of(missed + recording->ticks_unreadable, ticks) > BLIND_PERCENT_LIMIT)
		doubt(analysis,
		      "%.0f%% of the ticks may have waited for memory whose address could not be "
		      "recovered. '--section stalls' lists that code; only hardware sampling sees "
		      "its data.",
		      percent_of(missed + recording->ticks_unreadable, ticks));
}

static void source_check(struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	if (recording_is_timer(recording))
		ticks_check(analysis);
	else if (recording->rules.reports_transfers)
		return;
	else if (!recording->samples_stores)
		doubt(analysis,
		      "This recording has neither stores nor transfers between caches, so it "
		      "cannot show a writer. Record stores too, as 'c2cdb record' does.");
}

/* Samples taken on another trigger, such as page faults or a watchpoint. */
static bool trigger_check(struct analysis *analysis)
{
	const struct judge_rules *rules = &analysis->recording.rules;
	const struct totals *totals = &analysis->totals;
	if (rules->source != SOURCE_OTHER || rules->reports_transfers ||
	    (totals->samples && !totals->with_address))
		return true;
	doubt(analysis,
	      "These events do not sample memory accesses at large, so contention may lie "
	      "elsewhere. Record with 'c2cdb record -- COMMAND' and no --event.");
	return false;
}

static void loss_check(struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	double lost = percent_of(recording->lost, recording->lost + recording->samples);
	if (lost > BLIND_PERCENT_LIMIT)
		doubt(analysis, "%.0f%% of the samples were lost. Record at a lower rate with -F.",
		      lost);
	if (recording->throttled)
		caveat(analysis,
		       "The kernel throttled sampling %" PRIu64
		       " time%s; a lower rate (-F) avoids that.",
		       recording->throttled, text_plural(recording->throttled));
}

static const char *doubt_words(const struct analysis *analysis, enum doubt doubt)
{
	if (doubt == DOUBT_NONE)
		return "its writer was watched too briefly. Record for longer";
	if (doubt == DOUBT_ONE_PARTY)
		return "only one side was sampled. Record the other process too (-p or -a), or for "
		       "longer";
	if (recording_is_timer(&analysis->recording))
		return "its writer was only glimpsed. Record for longer, with watchpoints allowed "
		       "(no --no-watch)";
	return analysis->recording.samples_stores
	               ? "no writer was sampled. Record for longer, or all processes with -a"
	               : "stores were not sampled. Record them too, as 'c2cdb record' does";
}

/* Names the costliest cause that is no finding but has too much cost to ignore. */
static void suspects_check(struct analysis *analysis, const struct causes *causes)
{
	const struct line_summary *worst = NULL;
	const struct stored_line *example = NULL;
	for (size_t i = 0; i < causes->of_line.count; i++) {
		const struct line_summary *sum = &causes->sums.items[causes->of_line.items[i]];
		const struct stored_line *line = &analysis->lines.items[i]->stored;
		if (example && sum == worst && line->summary.cost > example->summary.cost)
			example = line;
		if ((worst && sum->cost <= worst->cost) || causes->of_line.items[i] == CAUSE_NONE ||
		    !line_summary_is_suspect(sum, analysis_cost_percent(analysis, sum->cost)))
			continue;
		worst = sum;
		example = line;
	}
	if (!example)
		return;
	const struct representative_accesses *sides = &example->representatives;
	const struct recorded_code *code = recording_code(
		&analysis->recording,
		recording_is_timer(&analysis->recording) ? sides->other.code : sides->writer.code);
	doubt(analysis, "%s waits for the line at 0x%" PRIx64 ", but %s.", code->name,
	      example->address, doubt_words(analysis, example->summary.doubt));
}

static void caveats_add(struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	if (analysis_is_filtered(analysis))
		caveat(analysis, "Counts and costs cover only the samples that pass the filter.");
	if (analysis->line_size != recording->rules.recorded_line_size)
		caveat(analysis, "Lines are taken as %u bytes; the recorded machine's have %u.",
		       analysis->line_size, recording->rules.recorded_line_size);
	bool hardware = !recording_is_timer(recording) && recording->rules.source != SOURCE_OTHER;
	if (hardware && !recording->rules.reports_transfers && analysis->totals.with_address)
		caveat(analysis,
		       "This CPU does not report every transfer between caches, so contention is "
		       "also inferred from threads that use a line at the same time.");
	if (analysis->lines.count && isnan(analysis_cost_percent(analysis, 0)))
		caveat(analysis, "Costs are unknown: too few samples (%" PRIu64 ") carry one.",
		       analysis->totals.costed);
	bool sizes_unknown = false;
	vector_for_each(finding, &analysis->findings)
		sizes_unknown |= finding->lines.items[0]->stored.summary.sizes_unknown;
	if (sizes_unknown)
		caveat(analysis,
		       "Some access sizes are unknown, so verdicts compare start offsets.");
	vector_for_each(note, &recording->notes)
		caveat(analysis, "%s", *note);
}

void outcome_decide(struct analysis *analysis, const struct causes *causes)
{
	if (trigger_check(analysis) && samples_check(analysis)) {
		parallelism_check(analysis);
		source_check(analysis);
	}
	loss_check(analysis);
	suspects_check(analysis, causes);
	caveats_add(analysis);
	analysis->outcome = analysis->findings.count ? OUTCOME_CONTENDED
	                    : analysis->doubts.count ? OUTCOME_INCONCLUSIVE
	                                             : OUTCOME_CLEAN;
}
