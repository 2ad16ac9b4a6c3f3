#include "analyze/fleet/fleet.h"

#include "analyze/advice/advice.h"
#include "analyze/findings/finding_id.h"
#include "analyze/findings/lower_bound.h"
#include "analyze/fleet/inputs.h"
#include "c2cdb/message.h"

static struct error *recording_visit(const struct fleet_reader *reader, const char *path,
                                     recording_visitor *visit, void *context)
{
	AUTO_DB sqlite3 *db = NULL;
	TRY(reader->invocation->open_input(path, reader->symbols, &db));
	AUTO_ANALYSIS struct analysis *analysis = NULL;
	TRY(error_wrap(analysis_open(db, reader->options, &analysis), "%s", path));
	return error_wrap(visit(context, path, analysis), "%s", path);
}

struct error *recordings_visit(const struct fleet_reader *reader, const string_list *paths,
                               recording_visitor *visit, void *context, string_list *skipped)
{
	CLEANUP(string_list_free) string_list files = {0};
	TRY(inputs_list(paths, &files));
	vector_for_each(file, &files) {
		struct error *error = recording_visit(reader, *file, visit, context);
		if (!error)
			continue;
		if (files.count == 1 || error->status == STATUS_USAGE)
			return error;
		message_warn("skipping a recording: %s", error->message);
		vector_push(skipped, string_format("A recording was skipped: %s.", error->message));
		error_free(error);
	}
	return skipped->count < files.count
	               ? NULL
	               : error_new("none of the %zu recordings can be read", files.count);
}

double analysis_weight(const struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	if (isnan(analysis_cost_percent(analysis, 0)))
		return 0;
	return recording_is_timer(recording) && recording->cpu_time_ns > 0
	               ? (double)recording->cpu_time_ns
	               : analysis->whole_cost;
}

static void names_merge(string_list *set, const string_list *more)
{
	vector_for_each(name, more)
		name_set_add(set, *name);
}

/* Findings of one recording that have one id are one occurrence. */
static void occurrence_add(struct fleet_finding *merged, size_t recording,
                           const struct finding *finding)
{
	enum verdict verdict = finding->summary.verdict;
	size_t count = merged->occurrences.count;
	if (!count || merged->occurrences.items[count - 1].recording != recording)
		vector_push(&merged->occurrences,
		            (struct occurrence){recording, .verdict = verdict});
	struct occurrence *seen = &merged->occurrences.items[merged->occurrences.count - 1];
	seen->cost_percent += finding->cost_percent;
	seen->false_percent +=
		verdict == VERDICT_TRUE ? 0 : finding->cost_percent * finding->summary.false_share;
	seen->access_percent += finding->access_percent;
	seen->cost_samples += finding->cost_samples;
	seen->verdict = seen->verdict == verdict ? verdict : VERDICT_MIXED;
}

/* It is of the last recording. Takes ADVICE. */
static void finding_merge(struct fleet *fleet, const struct finding *finding, const char *id,
                          char *advice)
{
	size_t last = fleet->recordings.count - 1;
	const struct fleet_recording *recording = &fleet->recordings.items[last];
	AUTO_FREE char *key = string_format("%s %s", id, basis_names[recording->basis]);
	bool added = false;
	uint32_t number = dictionary_number_text(&fleet->numbers, key, &added);
	if (added)
		vector_push(&fleet->findings,
		            (struct fleet_finding){string_copy(id), .basis = recording->basis});
	struct fleet_finding *merged = &fleet->findings.items[number];
	double cost = fmax(finding->cost_percent * recording->weight, 0);
	if (added || cost > merged->greatest_cost) {
		free(merged->title);
		free(merged->advice);
		merged->title = string_copy(finding->title);
		merged->advice = TAKE(advice);
		merged->greatest_cost = cost;
	}
	free(advice);
	names_merge(&merged->fields, &finding->fields);
	names_merge(&merged->sites, &finding->sites);
	names_merge(&merged->functions, &finding->functions);
	occurrence_add(merged, last, finding);
}

struct error *fleet_add(struct fleet *fleet, const char *path, struct analysis *analysis)
{
	/* All that can fail comes first, so that a damaged file adds nothing. */
	CLEANUP(string_list_free) string_list advice = {0};
	vector_for_each(finding, &analysis->findings)
		TRY(advice_make(analysis, finding, vector_add(&advice)));
	const struct recording *recording = &analysis->recording;
	struct fleet_recording added = {
		.path = string_copy(path),
		.host = string_copy(recording->hostname),
		.command = string_copy(recording->command),
		.doubt = analysis->doubts.count ? string_copy(analysis->doubts.items[0]) : NULL,
		.unplaced_percent = lower_bound_margin(analysis),
		.source = recording->rules.source,
		.basis = recording_is_timer(recording) ? BASIS_CPU_TIME : BASIS_LOAD_LATENCY,
		.outcome = analysis->outcome,
		.cpu_time_ns = recording->cpu_time_ns,
		.samples = analysis->totals.samples,
		.weight = analysis_weight(analysis),
	};
	vector_push(&fleet->recordings, added);
	fleet->weights[added.basis] += added.weight;
	fleet->counts[added.basis]++;
	for (size_t i = 0; i < advice.count; i++) {
		const struct finding *finding = &analysis->findings.items[i];
		finding_merge(fleet, finding, finding_identify(recording, finding).text,
		              TAKE(advice.items[i]));
	}
	return NULL;
}

static struct error *fleet_visit(void *fleet, const char *path, struct analysis *analysis)
{
	return fleet_add(fleet, path, analysis);
}

struct error *fleet_load(const struct fleet_reader *reader, const string_list *paths,
                         struct fleet *fleet)
{
	return recordings_visit(reader, paths, fleet_visit, fleet, &fleet->skipped);
}

void fleet_free(struct fleet *fleet)
{
	vector_for_each(recording, &fleet->recordings) {
		free(recording->path);
		free(recording->host);
		free(recording->command);
		free(recording->doubt);
	}
	vector_for_each(finding, &fleet->findings) {
		free(finding->id);
		free(finding->title);
		free(finding->advice);
		string_list_free(&finding->fields);
		string_list_free(&finding->sites);
		string_list_free(&finding->functions);
		vector_free(&finding->occurrences);
	}
	vector_free(&fleet->recordings);
	vector_free(&fleet->findings);
	string_list_free(&fleet->skipped);
	dictionary_free(&fleet->numbers);
}

const struct fleet_finding *fleet_find(const struct fleet *fleet, const char *id,
                                       enum cost_basis basis)
{
	vector_for_each(finding, &fleet->findings)
		if (finding->basis == basis && !strcmp(finding->id, id))
			return finding;
	return NULL;
}

static double share_weigh(const struct fleet *fleet, const struct fleet_finding *finding,
                          bool only_false)
{
	double sum = 0, weight = 0;
	vector_for_each(seen, &finding->occurrences) {
		double its_weight = fleet->recordings.items[seen->recording].weight;
		if (its_weight > 0)
			sum += its_weight * (only_false ? seen->false_percent : seen->cost_percent);
		weight += its_weight;
	}
	return weight > 0 ? sum / fleet->weights[finding->basis] : NAN;
}

double fleet_cost_percent(const struct fleet *fleet, const struct fleet_finding *finding)
{
	return share_weigh(fleet, finding, false);
}

double fleet_false_percent(const struct fleet *fleet, const struct fleet_finding *finding)
{
	return share_weigh(fleet, finding, true);
}

enum verdict fleet_verdict(const struct fleet *fleet, const struct fleet_finding *finding)
{
	enum verdict first = finding->occurrences.items[0].verdict;
	bool agree = true;
	vector_for_each(seen, &finding->occurrences)
		agree &= seen->verdict == first;
	double share = fleet_false_percent(fleet, finding) / fleet_cost_percent(fleet, finding);
	return agree ? first : isnan(share) ? VERDICT_MIXED : verdict_from_share(share);
}

enum outcome fleet_outcome(const struct fleet *fleet)
{
	if (fleet->findings.count)
		return OUTCOME_CONTENDED;
	vector_for_each(recording, &fleet->recordings)
		if (recording->outcome == OUTCOME_INCONCLUSIVE)
			return OUTCOME_INCONCLUSIVE;
	return fleet->skipped.count ? OUTCOME_INCONCLUSIVE : OUTCOME_CLEAN;
}
