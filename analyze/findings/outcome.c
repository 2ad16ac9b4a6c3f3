#include "analyze/findings/outcome.h"

#include <inttypes.h>
#include <math.h>

#include "c2cdb/text.h"

enum {
	ENOUGH_SAMPLES = 100,
	ENOUGH_WINDOWS = 3,
	/* The share of the samples, in percent, that may be lost or be out of our sight. */
	BLIND_PERCENT_LIMIT = 25,
	/* Of the CPU time, the share that may be in kernel code whose addresses are unknown. */
	KERNEL_PERCENT_LIMIT = 50,
};

/* What the checks read. */
struct grounds {
	const struct recording *recording;
	const struct totals *totals;
	const finding_list *findings;
	const struct filter *filter;
	uint32_t line_size;
	size_t line_count;
	bool judged_anew;
};

#define note(notes, ...) vector_push(notes, string_format(__VA_ARGS__))

static double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* False if there is so little that further doubts would only be noise. */
static bool samples_check(const struct grounds *grounds, string_list *doubts)
{
	const struct totals *totals = grounds->totals;
	bool filtered = filter_is_set(grounds->filter);
	if (filtered && !totals->samples) {
		note(doubts, "No sample passes the filter; 'c2cdb report --section threads' "
		             "without it lists the threads.");
		return false;
	}
	enum source source = grounds->recording->rules.source;
	bool hardware = source != SOURCE_TIMER && source != SOURCE_OTHER;
	if (hardware && !filtered && totals->with_address < ENOUGH_SAMPLES) {
		note(doubts,
		     "Too few samples: %" PRIu64
		     " with a data address, where %d are needed. If the "
		     "run was not short, this machine's %s source does not work: check it with "
		     "'c2cdb doctor --self-test', and record with --source timer.",
		     totals->with_address, ENOUGH_SAMPLES, source_names[source]);
		return false;
	}
	if (totals->samples && !totals->with_address && !filtered &&
	    !recording_is_timer(grounds->recording)) {
		note(doubts,
		     "No sample has a data address. Record with 'c2cdb record -- COMMAND', or "
		     "with 'perf c2c record -- COMMAND' on a machine that samples memory.");
		return false;
	}
	if (totals->samples < ENOUGH_SAMPLES) {
		note(doubts, "Too few samples: %" PRIu64 ", where %d are needed. %s",
		     totals->samples, ENOUGH_SAMPLES,
		     filtered ? "Widen the filter, or record for longer."
		              : "Record for longer, or at a higher rate with 'c2cdb record -F "
		                "HZ'.");
		return false;
	}
	return true;
}

static void parallelism_check(const struct grounds *grounds, string_list *doubts)
{
	const struct recording *recording = grounds->recording;
	bool sees_transfers = recording->rules.reports_transfers;
	if (recording->parallel_windows < 0 && !sees_transfers)
		note(doubts,
		     "The samples lack times or CPUs, which this source needs to show contention. "
		     "Record with 'c2cdb record', or add --sample-cpu to 'perf record'.");
	else if (recording->parallel_windows >= 0 && !grounds->findings->count &&
	         recording->parallel_windows < (sees_transfers ? 1 : ENOUGH_WINDOWS))
		note(doubts,
		     "Threads %s ran at the same time on different CPUs, so they could not "
		     "contend. Record while at least two threads are busy, on an otherwise idle "
		     "machine.",
		     recording->parallel_windows ? "hardly ever" : "never");
}

static void ticks_check(const struct grounds *grounds, string_list *doubts)
{
	const struct recording *recording = grounds->recording;
	uint64_t ticks = MAXIMUM(recording->samples, 1);
	double unreadable = percent_of(recording->ticks_unreadable, ticks);
	uint64_t missed = recording->ticks_at_access -
	                  MINIMUM(recording->ticks_recovered, recording->ticks_at_access);
	if (unreadable > BLIND_PERCENT_LIMIT)
		note(doubts,
		     "%.0f%% of the ticks are in code that could not be read. The timer source "
		     "reads x86-64 code from its files, and JIT code only if c2cdb record kept it.",
		     unreadable);
	else if (percent_of(missed + recording->ticks_unreadable, ticks) > BLIND_PERCENT_LIMIT)
		note(doubts,
		     "%.0f%% of the ticks may have waited for memory whose address could not be "
		     "recovered. '--section stalls' lists that code; only hardware sampling sees "
		     "its data.",
		     percent_of(missed + recording->ticks_unreadable, ticks));
}

static void kernel_check(const struct grounds *grounds, string_list *doubts)
{
	const struct recording *recording = grounds->recording;
	const struct totals *totals = grounds->totals;
	double unexamined = totals_cost_percent(totals, totals->kernel_cost_without_address);
	if (unexamined > KERNEL_PERCENT_LIMIT)
		note(doubts,
		     "%.0f%% of the CPU time was in the kernel, whose data was not examined. "
		     "'--section kernel,kernel_calls' shows where; 'c2cdb record -u' judges user "
		     "code alone.",
		     unexamined);
	if (recording->kernel_sampling != KERNEL_REFUSED || recording->cpu_time_ns <= 0)
		return;
	double due = recording->rate_hz * (double)recording->cpu_time_ns / 1e9;
	double unseen = 100 * (1 - (double)(recording->samples + recording->lost) / due);
	if (unseen > KERNEL_PERCENT_LIMIT)
		note(doubts,
		     "%.0f%% of the CPU time went unseen, since you may not sample the kernel. To "
		     "see it, record with sudo or set kernel.perf_event_paranoid to 1; 'c2cdb "
		     "record "
		     "-u' judges user code alone.",
		     unseen);
}

static void source_check(const struct grounds *grounds, string_list *doubts)
{
	const struct recording *recording = grounds->recording;
	if (recording_is_timer(recording))
		ticks_check(grounds, doubts);
	else if (recording->rules.reports_transfers)
		return;
	else if (!recording->samples_stores)
		note(doubts,
		     "This recording has neither stores nor transfers between caches, so it "
		     "cannot show a writer. Record stores too, as 'c2cdb record' does.");
}

/* Samples taken on another trigger, such as page faults or a watchpoint. */
static bool trigger_check(const struct grounds *grounds, string_list *doubts)
{
	const struct judge_rules *rules = &grounds->recording->rules;
	const struct totals *totals = grounds->totals;
	if (rules->source != SOURCE_OTHER || rules->reports_transfers ||
	    (totals->samples && !totals->with_address))
		return true;
	note(doubts, "These events do not sample memory accesses at large, so contention may lie "
	             "elsewhere. Record with 'c2cdb record -- COMMAND' and no --event.");
	return false;
}

static void loss_check(const struct grounds *grounds, string_list *doubts, string_list *caveats)
{
	const struct recording *recording = grounds->recording;
	double lost = percent_of(recording->lost, recording->lost + recording->samples);
	if (lost > BLIND_PERCENT_LIMIT)
		note(doubts, "%.0f%% of the samples were lost. Record at a lower rate with -F.",
		     lost);
	if (recording->throttled)
		note(caveats,
		     "The kernel throttled sampling %" PRIu64
		     " time%s; a lower rate (-F) avoids that.",
		     recording->throttled, text_plural(recording->throttled));
}

static const char *doubt_words(const struct grounds *grounds, enum doubt doubt)
{
	if (doubt == DOUBT_NONE)
		return "its writer was watched too briefly. Record for longer";
	if (doubt == DOUBT_ONE_PARTY)
		return "only one side was sampled. Record the other process too (-p or -a), or for "
		       "longer";
	if (recording_is_timer(grounds->recording))
		return "its writer was only glimpsed. Record for longer, with watchpoints allowed "
		       "(no --no-watch)";
	return grounds->recording->samples_stores
	               ? "no writer was sampled. Record for longer, or all processes with -a"
	               : "stores were not sampled. Record them too, as 'c2cdb record' does";
}

/* Names the costliest cause that is no finding but has too much cost to ignore. */
static void suspects_check(const struct grounds *grounds, const struct causes *causes,
                           string_list *doubts)
{
	const struct line_summary *worst = NULL;
	const struct stored_line *example = NULL;
	for (size_t i = 0; i < causes->of_line.count; i++) {
		const struct line_summary *sum = &causes->sums.items[causes->of_line.items[i]];
		const struct stored_line *line = &causes->lines->items[i]->stored;
		if (example && sum == worst && line->summary.cost > example->summary.cost)
			example = line;
		if ((worst && sum->cost <= worst->cost) || causes->of_line.items[i] == CAUSE_NONE ||
		    !line_summary_is_suspect(sum, totals_cost_percent(grounds->totals, sum->cost)))
			continue;
		worst = sum;
		example = line;
	}
	if (!example)
		return;
	const struct representative_accesses *sides = &example->representatives;
	const struct recorded_code *code = recording_code(
		grounds->recording,
		recording_is_timer(grounds->recording) ? sides->other.code : sides->writer.code);
	note(doubts, "%s waits for the line at 0x%" PRIx64 ", but %s.", code->name,
	     example->address, doubt_words(grounds, example->summary.doubt));
}

static void caveats_add(const struct grounds *grounds, string_list *caveats)
{
	const struct recording *recording = grounds->recording;
	if (filter_is_set(grounds->filter))
		note(caveats, "Counts and costs cover only the samples that pass the filter.");
	if (grounds->line_size != recording->rules.recorded_line_size)
		note(caveats, "Lines are taken as %u bytes; the recorded machine's have %u.",
		     grounds->line_size, recording->rules.recorded_line_size);
	if (recording->rules_version != JUDGE_RULES_VERSION)
		note(caveats,
		     "Another release of c2cdb judged this database, %s. For this release's "
		     "verdicts, record or import again.",
		     grounds->judged_anew
		             ? "but not at this line size, so these may differ from its own"
		             : "and these verdicts are its own");
	bool hardware = !recording_is_timer(recording) && recording->rules.source != SOURCE_OTHER;
	if (hardware && !recording->rules.reports_transfers && grounds->totals->with_address)
		note(caveats,
		     "This CPU does not report every transfer between caches, so contention is "
		     "also inferred from threads that use a line at the same time.");
	if (grounds->line_count && isnan(totals_cost_percent(grounds->totals, 0)))
		note(caveats, "Costs are unknown: too few samples (%" PRIu64 ") carry one.",
		     grounds->totals->costed);
	bool sizes_unknown = false;
	vector_for_each(finding, grounds->findings)
		sizes_unknown |= finding->lines.items[0]->stored.summary.sizes_unknown;
	if (sizes_unknown)
		note(caveats, "Some access sizes are unknown, so verdicts compare start offsets.");
	vector_for_each(text, &recording->notes)
		note(caveats, "%s", *text);
}

struct conclusion outcome_decide(const struct scanner *scanner, const struct totals *totals,
                                 const struct causes *causes, const finding_list *findings)
{
	struct grounds grounds = {scanner->recording,
	                          totals,
	                          findings,
	                          &scanner->filter,
	                          scanner->line_size,
	                          causes->lines->count,
	                          !scanner->stored_mark};
	struct conclusion conclusion = {0};
	string_list *doubts = &conclusion.doubts;
	if (trigger_check(&grounds, doubts) && samples_check(&grounds, doubts)) {
		parallelism_check(&grounds, doubts);
		source_check(&grounds, doubts);
		kernel_check(&grounds, doubts);
	}
	loss_check(&grounds, doubts, &conclusion.caveats);
	suspects_check(&grounds, causes, doubts);
	caveats_add(&grounds, &conclusion.caveats);
	conclusion.outcome = findings->count ? OUTCOME_CONTENDED
	                     : doubts->count ? OUTCOME_INCONCLUSIVE
	                                     : OUTCOME_CLEAN;
	return conclusion;
}
