#include "analyze/fleet/documents.h"

#include "analyze/passes/cells.h"
#include "c2cdb/text.h"

enum {
	NAMES_SHOWN = 6
};

char *spread_words(const struct spread *spread)
{
	if (spread->runs < 2)
		return spread->runs ? string_format("%.1f%% in one recording", spread->most) : NULL;
	return string_format("%.1f%% to %.1f%% in %zu recordings, median %.1f%%", spread->least,
	                     spread->most, spread->runs, spread->median);
}

struct table *fleet_recordings_table(const struct fleet *fleet)
{
	static const struct column columns[] = {
		COLUMN("path", NULL, COLUMN_SHRINK),
		COLUMN("host", NULL, COLUMN_SPARSE),
		COLUMN("outcome"),
		COLUMN("source"),
		COLUMN("samples"),
		COLUMN("cost_basis", NULL, COLUMN_DATA),
		COLUMN("cpu_time_ns", NULL, COLUMN_DATA),
		COLUMN("doubt", NULL, COLUMN_DETAIL | COLUMN_SPARSE),
		COLUMN("command", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
	};
	struct table *table = table_new(columns);
	vector_for_each(recording, &fleet->recordings)
		table_add(table, cell_text(recording->path), cell_text(recording->host),
		          cell_text(outcome_names[recording->outcome]),
		          cell_text(source_names[recording->source]),
		          cell_count(recording->samples), cell_text(basis_names[recording->basis]),
		          cell_if(recording->cpu_time_ns >= 0, cell_count(recording->cpu_time_ns)),
		          cell_text(recording->doubt), cell_text(recording->command));
	return table;
}

void fleet_notes_add(const struct fleet *fleet, const char *adjective, string_list *notes)
{
	vector_for_each(skipped, &fleet->skipped)
		vector_push(notes, string_copy(*skipped));
	const struct fleet_recording *first = NULL;
	size_t doubtful = 0;
	vector_for_each(recording, &fleet->recordings)
		if (recording->doubt && !doubtful++)
			first = recording;
	if (first)
		vector_push(notes,
		            string_format("%zu of the %srecordings could hide contention; %s%s: %s",
		                          doubtful, adjective, doubtful > 1 ? "the first, " : "",
		                          first->path, first->doubt));
}

static const struct column finding_columns[] = {
	COLUMN("id", NULL, COLUMN_DATA),
	COLUMN("verdict", NULL, COLUMN_DATA),
	COLUMN("kind", NULL, COLUMN_DISPLAY | COLUMN_HEADLINE),
	COLUMN("share", NULL, COLUMN_DISPLAY | COLUMN_HEADLINE),
	COLUMN("object", NULL, COLUMN_HEADLINE),
	COLUMN("tag", NULL, COLUMN_DISPLAY | COLUMN_HEADLINE),
	COLUMN("advice", "Fix", COLUMN_PARAGRAPH),
	COLUMN("names", "Fields", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("seen", "Seen", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("range", "Cost", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("cost_basis", NULL, COLUMN_DATA),
	COLUMN("cost_percent", NULL, COLUMN_DATA),
	COLUMN("false_cost_percent", NULL, COLUMN_DATA),
	COLUMN("least_cost_percent", NULL, COLUMN_DATA),
	COLUMN("median_cost_percent", NULL, COLUMN_DATA),
	COLUMN("most_cost_percent", NULL, COLUMN_DATA),
	COLUMN("recordings", NULL, COLUMN_DATA),
	COLUMN("hosts", NULL, COLUMN_DATA),
	COLUMN("paths", NULL, COLUMN_DATA),
	COLUMN("fields", NULL, COLUMN_DATA),
	COLUMN("allocated_at", NULL, COLUMN_DATA),
	COLUMN("functions", NULL, COLUMN_DATA),
	COLUMN("line_ids", NULL, COLUMN_DATA),
};

static void finding_add(struct table *table, const struct fleet *fleet,
                        const struct fleet_finding *finding)
{
	static const char *const kinds[VERDICT_COUNT] = {"SHARING", "FALSE SHARING", "TRUE SHARING",
	                                                 "MIXED SHARING"};
	CLEANUP(string_list_free) string_list hosts = {0};
	AUTO_VECTOR VECTOR(char *) paths = {0};
	vector_for_each(seen, &finding->occurrences) {
		name_set_add(&hosts, fleet->recordings.items[seen->recording].host);
		vector_push(&paths, fleet->recordings.items[seen->recording].path);
	}
	AUTO_FREE char *where = hosts.count ? names_in_words(&hosts, NAMES_SHOWN, "") : NULL;
	enum verdict verdict = fleet_verdict(fleet, finding);
	double cost = fleet_cost_percent(fleet, finding);
	struct spread spread = spread_of(fleet, finding->basis, finding, false);
	table_add(table, cell_text(finding->id), cell_text(verdict_names[verdict]),
	          cell_toned(verdict_tone(verdict), cell_text(kinds[verdict])),
	          cell_if(!isnan(cost), cell_format("%.*f%% of %s", cost < 10, cost,
	                                            basis_words[finding->basis])),
	          cell_text(finding->title),
	          cell_toned(TONE_FAINT, cell_format("id %s", finding->id)),
	          cell_text(finding->advice),
	          cell_if(finding->fields.count,
	                  cell_take_text(names_in_words(&finding->fields, NAMES_SHOWN, ""))),
	          cell_format("in %zu of %zu recordings%s%s", paths.count,
	                      fleet->counts[finding->basis], where ? ", on " : "",
	                      where ? where : ""),
	          cell_take_text(spread_words(&spread)), cell_text(basis_names[finding->basis]),
	          cell_percent(cost), cell_percent(fleet_false_percent(fleet, finding)),
	          cell_percent(spread.least), cell_percent(spread.median),
	          cell_percent(spread.most), cell_count(paths.count),
	          cell_texts(hosts.items, hosts.count), cell_texts(paths.items, paths.count),
	          cell_texts(finding->fields.items, finding->fields.count),
	          cell_texts(finding->sites.items, finding->sites.count),
	          cell_texts(finding->functions.items, finding->functions.count),
	          (struct cell){.type = CELL_INTEGERS});
}

/* Those of each basis together, costliest first. */
static struct table *findings_table(const struct fleet *fleet)
{
	struct table *table = table_new(finding_columns);
	table->numbered = true;
	vector_for_each(finding, &fleet->findings)
		finding_add(table, fleet, finding);
	table_sort(table, table_find(table, "cost_percent"), true);
	table_sort(table, table_find(table, "cost_basis"), false);
	return table;
}

static char *answer(const struct fleet *fleet)
{
	enum outcome outcome = fleet_outcome(fleet);
	if (outcome != OUTCOME_CONTENDED)
		return string_copy(
			outcome == OUTCOME_CLEAN
				? "Clean: no recording has a cacheline that is worth fixing."
				: "Inconclusive: no finding, but not every recording could show "
				  "one.");
	char *text = string_format("%zu finding%s", fleet->findings.count,
	                           text_plural(fleet->findings.count));
	const char *joint = ", costing";
	for (enum cost_basis basis = 0; basis < BASIS_COUNT; basis++) {
		double percent = 0;
		vector_for_each(finding, &fleet->findings)
			percent += finding->basis == basis
			                   ? fmax(fleet_cost_percent(fleet, finding), 0)
			                   : 0;
		if (percent > 0) {
			string_append(&text, "%s about %.*f%% of all %s", joint, percent < 10,
			              percent, basis_words[basis]);
			joint = " and";
		}
	}
	string_append(&text, ".");
	return text;
}

static void head_put(struct table *report, const struct fleet *fleet)
{
	static const enum tone tones[OUTCOME_COUNT] = {TONE_GOOD, TONE_BAD, TONE_WARNING};
	const struct fleet_recording *first = fleet->recordings.items;
	size_t count = fleet->recordings.count;
	CLEANUP(string_list_free) string_list hosts = {0};
	bool one_source = true, one_basis = fleet->counts[first->basis] == count;
	vector_for_each(recording, &fleet->recordings) {
		name_set_add(&hosts, recording->host);
		one_source &= recording->source == first->source;
	}
	double false_percent = 0;
	vector_for_each(finding, &fleet->findings)
		if (fleet_verdict(fleet, finding) != VERDICT_TRUE)
			false_percent += fleet_false_percent(fleet, finding);
	enum outcome outcome = fleet_outcome(fleet);
	table_put(report, "version", NULL, COLUMN_DATA, cell_integer(1));
	table_put(report, "source", NULL, COLUMN_DATA,
	          cell_if(one_source, cell_text(source_names[first->source])));
	table_put(report, "outcome", NULL, COLUMN_DATA, cell_text(outcome_names[outcome]));
	table_put(report, "cost_basis", NULL, COLUMN_DATA,
	          cell_if(one_basis, cell_text(basis_names[first->basis])));
	table_put(report, "false_cost_percent", NULL, COLUMN_DATA,
	          cell_if(one_basis, cell_percent(false_percent)));
	table_put(report, "hosts", NULL, COLUMN_DATA, cell_texts(hosts.items, hosts.count));
	table_put(report, "run", "", COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_format("%zu recording%s from %zu host%s, merged by finding.", count,
	                      text_plural(count), hosts.count, text_plural(hosts.count)));
	table_put(report, "answer", "", COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_toned(tones[outcome], cell_take_text(answer(fleet))));
}

struct table *fleet_report(const struct fleet *fleet, size_t top)
{
	CLEANUP(string_list_free) string_list notes = {0};
	fleet_notes_add(fleet, "", &notes);
	if (fleet->counts[BASIS_CPU_TIME] && fleet->counts[BASIS_LOAD_LATENCY])
		vector_push(&notes,
		            string_copy("The timer's costs and hardware's are shares of different "
		                        "things, so each kind is merged by itself."));
	struct table *findings = findings_table(fleet), *recordings = fleet_recordings_table(fleet);
	if (findings->row_count > top || recordings->row_count > top)
		vector_push(&notes,
		            string_format("Each list stops at %zu; --top N shows more.", top));
	table_truncate(findings, MINIMUM(top, findings->row_count));
	table_truncate(recordings, MINIMUM(top, recordings->row_count));

	struct table *report = table_new_record();
	head_put(report, fleet);
	table_put(report, "findings", "", COLUMN_SPARSE, cell_table(findings));
	table_put(report, "notes", "Note", COLUMN_PARAGRAPH, cell_texts(notes.items, notes.count));
	table_put(report, "recordings", "Recordings", 0, cell_table(recordings));
	return report;
}
