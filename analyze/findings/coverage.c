#include "analyze/findings/coverage.h"

#include <math.h>

#include "analyze/contention/thresholds.h"

enum {
	FIRST_RULES_WITH_FLAGS = 2
};

#define note(notes, ...) vector_push(notes, string_format(__VA_ARGS__))

static double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : NAN;
}

static struct coverage census_cover(const struct census *census)
{
	uint64_t samples = 0, parallel = 0, starved = 0, unreadable = 0, unplaced = 0, kernel = 0;
	vector_for_each(row, &census->rows) {
		const struct census_class *class = &row->class;
		if (class->kind != KIND_HARDWARE && class->kind != KIND_TICK)
			continue;
		samples += row->count;
		parallel += class->flags & FLAG_PARALLEL ? row->count : 0;
		starved += class->flags & FLAG_STARVED ? row->count : 0;
		if (class->has_address)
			continue;
		if (class->flags & FLAG_IN_KERNEL && class->flags & FLAG_UNREADABLE)
			kernel += row->count;
		else if (class->flags & FLAG_UNREADABLE)
			unreadable += row->count;
		else if (class->op)
			unplaced += row->count;
	}
	return (struct coverage){
		.samples = samples,
		.parallel_percent = percent_of(parallel, samples),
		.starved_percent = percent_of(starved, samples),
		.unreadable_percent = percent_of(unreadable, samples),
		.unplaced_percent = percent_of(unplaced, samples),
		.kernel_percent = percent_of(kernel, samples),
	};
}

static double unsampled_percent(const struct recording *recording)
{
	double cpu_ns = recording->windowed_cpu_ns ? (double)recording->windowed_cpu_ns
	                                           : (double)recording->cpu_time_ns;
	double due = recording->rate_hz * cpu_ns / 1e9;
	return due > 0 ? fmax(0, 100 * (1 - (double)(recording->samples + recording->lost) / due))
	               : 0;
}

struct coverage coverage_find(const struct recording *recording, const struct census *census)
{
	struct coverage coverage = census_cover(census);
	bool has_flags = recording->rules_version >= FIRST_RULES_WITH_FLAGS;
	if (!has_flags)
		coverage.unreadable_percent =
			percent_of(recording->ticks_unreadable, recording->samples);
	if (!has_flags || recording->parallel_windows < 0)
		coverage.parallel_percent = coverage.starved_percent = NAN;
	coverage.unsampled_percent = unsampled_percent(recording);
	double examined = 100 - coverage.unreadable_percent - coverage.unplaced_percent -
	                  coverage.kernel_percent;
	coverage.examined_percent =
		recording_is_timer(recording)
			? MAXIMUM(examined, 0) * (1 - coverage.unsampled_percent / 100)
			: NAN;
	/* Where the kernel was not sampled, the ticks that it held back join the rest of its time.
	 */
	if (recording->kernel_sampling != KERNEL_SAMPLED) {
		coverage.unsampled_percent +=
			coverage.kernel_percent * (1 - coverage.unsampled_percent / 100);
		coverage.kernel_percent = 0;
	}
	return coverage;
}

void coverage_check_parallelism(const struct coverage *coverage, const struct recording *recording,
                                bool has_findings, string_list *doubts)
{
	bool sees_transfers = recording->rules.reports_transfers;
	if (recording->parallel_windows < 0) {
		if (!sees_transfers)
			note(doubts,
			     "The samples lack times or CPUs, which this source needs to show "
			     "contention. "
			     "Record with 'c2cdb record', or add --sample-cpu to 'perf record'.");
		return;
	}
	double meetings = fmin((double)recording->parallel_windows,
	                       round(coverage->parallel_percent / 100 * (double)coverage->samples));
	if (coverage->starved_percent > STARVED_PERCENT_LIMIT)
		note(doubts,
		     "For %.0f%% of the samples, threads were ready to run side by side but did "
		     "not "
		     "get two CPUs, so they could contend less than they would. Record on an idle "
		     "machine, with two CPUs or more for the workload.",
		     coverage->starved_percent);
	else if (!has_findings && meetings < (sees_transfers ? 1 : FINDING_WINDOWS))
		note(doubts,
		     "Threads %s ran at the same time on different CPUs, so they could not "
		     "contend. %s",
		     meetings > 0 ? "hardly ever" : "never",
		     recording->gap_reason
		             ?: "Record while at least two threads are busy, on an otherwise idle "
		                "machine.");
}

static void user_code_check(const struct coverage *coverage, string_list *doubts)
{
	if (coverage->unreadable_percent > BLIND_PERCENT_LIMIT)
		note(doubts,
		     "%.0f%% of the ticks are in code that could not be read. The timer source "
		     "reads x86-64 code from its files, and JIT code only if c2cdb record kept it.",
		     coverage->unreadable_percent);
	else if (coverage->unreadable_percent + coverage->unplaced_percent > BLIND_PERCENT_LIMIT)
		note(doubts,
		     "%.0f%% of the ticks may have waited for memory whose address could not be "
		     "recovered. '--section stalls' lists that code; only hardware sampling sees "
		     "its data.",
		     coverage->unreadable_percent + coverage->unplaced_percent);
}

void coverage_check_examined(const struct coverage *coverage, const struct recording *recording,
                             string_list *doubts)
{
	size_t known = doubts->count;
	user_code_check(coverage, doubts);
	bool asked_for_less =
		recording->kernel_sampling == KERNEL_NOT_ASKED && !recording->gap_reason;
	if (asked_for_less || !(100 - coverage->examined_percent > UNEXAMINED_PERCENT_LIMIT))
		return;
	if (coverage->kernel_percent > coverage->unsampled_percent)
		note(doubts,
		     "%.0f%% of the CPU time was in the kernel, whose data was not examined. "
		     "'--section kernel,kernel_calls' shows where; 'c2cdb record -u' judges user "
		     "code alone.",
		     coverage->kernel_percent);
	else if (recording->gap_reason)
		note(doubts, "%.0f%% of the CPU time went unseen. %s", coverage->unsampled_percent,
		     recording->gap_reason);
	else if (recording->kernel_sampling == KERNEL_REFUSED &&
	         coverage->unsampled_percent > BLIND_PERCENT_LIMIT)
		note(doubts,
		     "%.0f%% of the CPU time went unseen, since you may not sample the kernel. To "
		     "see it, record with sudo or set kernel.perf_event_paranoid to 1; 'c2cdb "
		     "record -u' judges user code alone.",
		     coverage->unsampled_percent);
	else if (doubts->count == known)
		note(doubts,
		     "%.0f%% of the CPU time got no ticks, as in threads that end before their "
		     "first. "
		     "Record at a higher rate with -F.",
		     coverage->unsampled_percent);
}
