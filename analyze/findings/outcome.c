#include "analyze/findings/outcome.h"

#include <inttypes.h>
#include <math.h>

#include "analyze/contention/thresholds.h"
#include "c2cdb/text.h"

/* What the checks read. */
struct grounds {
	const struct recording *recording;
	const struct totals *totals;
	const struct coverage *coverage;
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
		              : grounds->recording->gap_reason ?: "Record for longer, or at a higher rate with 'c2cdb record -F HZ'.");
		return false;
	}
	return true;
}

static void source_check(const struct grounds *grounds, string_list *doubts)
{
	const struct recording *recording = grounds->recording;
	if (recording_is_timer(recording))
		coverage_check_examined(grounds->coverage, recording, doubts);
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

/* The writes to one half of a pair of lines. */
struct paired_writer {
	uint32_t line_size, half;
	VECTOR(struct access) writes;
};

static void paired_write_keep(void *context, const struct access *access)
{
	struct paired_writer *writer = context;
	if (access->page_offset / writer->line_size % 2 == writer->half &&
	    (access->op & OP_STORE || access->flags & (FLAG_SAMPLED_STORE | FLAG_LOCKED)))
		vector_push(&writer->writes, *access);
}

static void paired_writer_note(struct scanner *scanner, const struct stored_line *line,
                               const char *waiter, string_list *doubts)
{
	uint32_t size = scanner->line_size;
	uint64_t address = line->address ^ size;
	struct paired_writer writer = {size, .half = (uint32_t)(address / size % 2)};
	struct stored_line other = *line;
	other.id = other.last_id = writer.half ? line->id + 1 : line->id - 1;
	error_free(scanner_line_visit(scanner, &other, true, paired_write_keep, &writer));
	struct representative_access busiest =
		representative_accesses_find(writer.writes.items, writer.writes.count).writer;
	vector_free(&writer.writes);
	const struct recorded_code *code = recording_code(scanner->recording, busiest.code);
	AUTO_FREE char *place = code->location ? string_format(" (%s)", code->location) : NULL;
	note(doubts,
	     "%s waits for the line at 0x%" PRIx64
	     ", whose only writer is in the paired line: %s%s "
	     "writes 0x%" PRIx64
	     ", and some CPUs fetch both lines together. '--line-size %u' judges them as one.",
	     waiter, line->address, code->name, place ?: "", address + busiest.page_offset % size,
	     2 * size);
}

/* Names the costliest cause that is no finding but has too much cost to ignore. */
static void suspects_check(struct scanner *scanner, const struct grounds *grounds,
                           const struct causes *causes, string_list *doubts)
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
	if (example->summary.doubt == DOUBT_PAIRED_WRITER)
		paired_writer_note(scanner, example, code->name, doubts);
	else
		note(doubts, "%s waits for the line at 0x%" PRIx64 ", but %s.", code->name,
		     example->address, doubt_words(grounds, example->summary.doubt));
}

static void caveats_add(const struct grounds *grounds, string_list *caveats)
{
	const struct recording *recording = grounds->recording;
	if (filter_is_set(grounds->filter))
		note(caveats,
		     "Only samples that pass the filter count; costs are shares of the whole run.");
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

static void gap_check(const struct recording *recording, struct conclusion *conclusion)
{
	bool told = !recording->gap_reason;
	vector_for_each(doubt, &conclusion->doubts)
		told = told || strstr(*doubt, recording->gap_reason);
	if (!told)
		note(&conclusion->caveats, "%s", recording->gap_reason);
}

struct conclusion outcome_decide(struct scanner *scanner, const struct totals *totals,
                                 const struct coverage *coverage, const struct causes *causes,
                                 const finding_list *findings)
{
	struct grounds grounds = {scanner->recording,
	                          totals,
	                          coverage,
	                          findings,
	                          &scanner->filter,
	                          scanner->line_size,
	                          causes->lines->count,
	                          !scanner->stored_mark};
	struct conclusion conclusion = {0};
	string_list *doubts = &conclusion.doubts;
	if (trigger_check(&grounds, doubts) && samples_check(&grounds, doubts)) {
		coverage_check_parallelism(coverage, scanner->recording, findings->count, doubts);
		source_check(&grounds, doubts);
	}
	loss_check(&grounds, doubts, &conclusion.caveats);
	suspects_check(scanner, &grounds, causes, doubts);
	caveats_add(&grounds, &conclusion.caveats);
	gap_check(scanner->recording, &conclusion);
	conclusion.outcome = findings->count ? OUTCOME_CONTENDED
	                     : doubts->count ? OUTCOME_INCONCLUSIVE
	                                     : OUTCOME_CLEAN;
	return conclusion;
}
