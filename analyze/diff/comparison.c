#include "analyze/diff/comparison.h"

#include "analyze/passes/cells.h"
#include "c2cdb/text.h"

enum {
	FIELDS_SHOWN = 6
};

static const enum tone change_tones[CHANGE_KIND_COUNT] = {
	[CHANGE_FIXED] = TONE_GOOD, [CHANGE_BETTER] = TONE_GOOD, [CHANGE_NEW] = TONE_BAD,
	[CHANGE_WORSE] = TONE_BAD,  [CHANGE_SAME] = TONE_STRONG, [CHANGE_UNKNOWN] = TONE_WARNING,
};

struct cell cell_change(enum change_kind kind)
{
	return cell_toned(change_tones[kind], cell_text(change_names[kind]));
}

/* What record measured or, failing that, what the ticks add up to; NAN without either. */
static double cpu_seconds(const struct analysis *analysis)
{
	if (analysis->recording.cpu_time_ns >= 0)
		return (double)analysis->recording.cpu_time_ns / 1e9;
	if (recording_is_timer(&analysis->recording) && analysis->recording.rate_hz > 0)
		return (double)analysis->totals.samples / analysis->recording.rate_hz;
	return NAN;
}

/* The cost of all its findings, true and false. */
static double contention_percent(const struct analysis *analysis)
{
	double percent = analysis->outcome == OUTCOME_INCONCLUSIVE ? NAN : 0;
	vector_for_each(finding, &analysis->findings)
		percent += finding->cost_percent;
	return percent;
}

static double cpu_change_percent(const struct analysis *old, const struct analysis *new)
{
	return cpu_seconds(old) > 0 ? 100 * (cpu_seconds(new) / cpu_seconds(old) - 1) : NAN;
}

static struct cell cell_cpu_change(const struct analysis *old, const struct analysis *new)
{
	double percent = cpu_change_percent(old, new);
	if (isnan(percent))
		return cell_null();
	bool measured = old->recording.cpu_time_ns >= 0 && new->recording.cpu_time_ns >= 0;
	return cell_toned(TONE_STRONG, cell_format("CPU time: %s%.2f s, then %.2f s (%+.0f%%).",
	                                           measured ? "" : "about ", cpu_seconds(old),
	                                           cpu_seconds(new), round(percent) + 0.0));
}

static struct cell cell_contention_change(const struct analysis *old, const struct analysis *new)
{
	double before = contention_percent(old), after = contention_percent(new);
	if (!costs_are_comparable(old, new) || isnan(before) || isnan(after))
		return cell_null();
	return cell_toned(TONE_STRONG, cell_format("All contention: %.0f%% of %s, then %.0f%%.",
	                                           before, analysis_cost_words(old), after));
}

static struct table *run_record(const struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	struct table *run = table_new_record();
	table_put(run, "command", NULL, 0, cell_text(recording->command));
	table_put(run, "source", NULL, 0, cell_text(source_names[recording->rules.source]));
	table_put(run, "outcome", NULL, 0, cell_text(outcome_names[analysis->outcome]));
	table_put(run, "cost_basis", NULL, 0, cell_text(analysis_cost_basis(analysis)));
	table_put(run, "samples", NULL, 0, cell_count(analysis->totals.samples));
	table_put(run, "cpu_time_ns", NULL, 0,
	          cell_if(recording->cpu_time_ns >= 0, cell_count(recording->cpu_time_ns)));
	table_put(run, "cost_percent", NULL, 0, cell_percent(contention_percent(analysis)));
	return run;
}

static void run_add(struct table *runs, const char *name, const struct analysis *analysis)
{
	const struct recording *recording = &analysis->recording;
	double seconds = cpu_seconds(analysis);
	AUTO_FREE char *command = command_shorten(recording);
	table_add(runs, cell_text(name), cell_text(outcome_names[analysis->outcome]),
	          cell_if(!isnan(seconds),
	                  cell_format("%s%.2f s", recording->cpu_time_ns < 0 ? "about " : "",
	                              seconds)),
	          cell_text(source_names[recording->rules.source]), cell_text(recording->label),
	          cell_text(command));
}

static struct table *runs_table(const struct analysis *old, const struct analysis *new)
{
	static const struct column columns[] = {
		COLUMN("run"),
		COLUMN("outcome"),
		COLUMN("cpu_time", "CPU time"),
		COLUMN("source"),
		COLUMN("label", NULL, COLUMN_SPARSE),
		COLUMN("command", NULL, COLUMN_SPARSE | COLUMN_SHRINK),
	};
	struct table *runs = table_new(columns);
	run_add(runs, "old", old);
	run_add(runs, "new", new);
	return runs;
}

/* Why a side has no finding; NULL if that is because there is nothing to find. */
static const char *absence_doubt(const struct change *change, const struct analysis *analysis)
{
	return change->lacks_names           ? "not recognized"
	       : analysis->doubts.count      ? "not seen"
	       : change->kind == CHANGE_SAME ? "just too small for a finding"
	                                     : NULL;
}

static struct cell side_percent(const struct change *change, const struct change_side *side,
                                const struct analysis *analysis)
{
	return cell_if(side->costliest || !absence_doubt(change, analysis),
	               cell_percent(side->cost_percent));
}

static struct cell side_sentence(const struct change *change, const struct change_side *side,
                                 const struct analysis *analysis)
{
	const char *doubt = absence_doubt(change, analysis);
	if (!side->costliest)
		return cell_text(doubt ? doubt : "none");
	char *sentence =
		string_format("%s sharing", verdict_names[side->costliest->summary.verdict]);
	if (!isnan(side->cost_percent))
		string_append(&sentence, ", %.1f%% of %s", side->cost_percent,
		              analysis_cost_words(analysis));
	if (cost_is_discounted(side->cost_percent, side->access_percent))
		string_append(&sentence, " (%.1f%% at its accesses)", side->access_percent);
	return cell_take_text(sentence);
}

static struct cell move_sentence(const struct change *change)
{
	if (!change->moved_field)
		return cell_null();
	if (change->kind == CHANGE_NEW)
		return cell_format("The contention moved here with %s.", change->moved_field);
	return cell_format("The contention only moved: %s now contends in another line.",
	                   change->moved_field);
}

/* For a reader, "fixed" would be the wrong word. */
static bool change_reads_as_moved(const struct change *change)
{
	return change->moved_field && change->kind != CHANGE_BETTER && change->kind != CHANGE_WORSE;
}

static struct cell change_word(const struct change *change)
{
	return change_reads_as_moved(change) ? cell_toned(TONE_WARNING, cell_text("moved"))
	                                     : cell_change(change->kind);
}

static struct cell side_verdict(const struct change_side *side)
{
	return cell_if(side->costliest, cell_text(verdict_names[side->costliest->summary.verdict]));
}

/* A title without fields already names the functions. */
static struct cell fields_sentence(const struct finding *finding)
{
	return cell_if(finding->fields.count,
	               cell_take_text(names_in_words(&finding->fields, FIELDS_SHOWN, "")));
}

static struct table *changes_table(const change_list *changes, const struct analysis *old,
                                   const struct analysis *new)
{
	static const struct column columns[] = {
		COLUMN("word", NULL, COLUMN_HEADLINE | COLUMN_DISPLAY),
		COLUMN("change", NULL, COLUMN_DATA),
		COLUMN("object", NULL, COLUMN_HEADLINE),
		COLUMN("names", NULL, COLUMN_DISPLAY | COLUMN_PARAGRAPH),
		COLUMN("before", "old", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
		COLUMN("after", "new", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
		COLUMN("move", NULL, COLUMN_DISPLAY | COLUMN_PARAGRAPH),
		COLUMN("old_verdict", NULL, COLUMN_DATA),
		COLUMN("new_verdict", NULL, COLUMN_DATA),
		COLUMN("old_cost_percent", NULL, COLUMN_DATA),
		COLUMN("new_cost_percent", NULL, COLUMN_DATA),
		COLUMN("fields", NULL, COLUMN_DATA),
		COLUMN("allocated_at", NULL, COLUMN_DATA),
		COLUMN("functions", NULL, COLUMN_DATA),
		COLUMN("moved_field", NULL, COLUMN_DATA),
		COLUMN("moved", NULL, COLUMN_DATA),
	};
	struct table *table = table_new(columns);
	vector_for_each(change, changes) {
		const struct finding *finding =
			change->new.costliest ? change->new.costliest : change->old.costliest;
		table_add(table, change_word(change), cell_change(change->kind),
		          cell_text(finding->title), fields_sentence(finding),
		          side_sentence(change, &change->old, old),
		          side_sentence(change, &change->new, new), move_sentence(change),
		          side_verdict(&change->old), side_verdict(&change->new),
		          side_percent(change, &change->old, old),
		          side_percent(change, &change->new, new),
		          cell_texts(finding->fields.items, finding->fields.count),
		          cell_texts(finding->sites.items, finding->sites.count),
		          cell_texts(finding->functions.items, finding->functions.count),
		          cell_text(change->moved_field), cell_boolean(change->moved_field));
	}
	return table;
}

struct cell cell_change_tally(const size_t *counts, size_t moved)
{
	char *tally = moved ? string_format("%zu moved", moved) : NULL;
	for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++)
		if (counts[kind])
			string_append(&tally, "%s%zu %s", tally ? ", " : "", counts[kind],
			              change_names[kind]);
	AUTO_FREE char *listed = tally;
	return cell_toned(TONE_STRONG,
	                  cell_format("Cacheline contention: %s.",
	                              listed ? listed : "no findings in either recording"));
}

static string_list notes_of(const struct analysis *old, const struct analysis *new,
                            const change_list *changes)
{
	string_list notes = {0};
	enum source old_source = old->recording.rules.source,
		    new_source = new->recording.rules.source;
	if (old_source != new_source)
		vector_push(&notes,
		            string_format("The sources differ (%s and %s), so only the presence of "
		                          "each finding is compared, not its cost.",
		                          source_names[old_source], source_names[new_source]));
	else if (changes->count && !costs_are_comparable(old, new))
		vector_push(&notes,
		            string_copy("A recording has too few samples for costs, so only the "
		                        "presence of each finding is compared."));
	bool lacks_names = false;
	vector_for_each(change, changes)
		lacks_names |= change->lacks_names;
	if (lacks_names)
		vector_push(&notes, string_copy("Findings without names cannot be matched across "
		                                "builds. Keep each recording as a database, made "
		                                "while its binary is there with its symbols."));
	vector_for_each(doubt, &old->doubts)
		vector_push(&notes,
		            string_format("The old recording could hide contention: %s", *doubt));
	vector_for_each(doubt, &new->doubts)
		vector_push(&notes,
		            string_format("The new recording could hide contention: %s", *doubt));
	return notes;
}

struct table *comparison_table(const struct analysis *old, const struct analysis *new)
{
	AUTO_VECTOR change_list changes = changes_find(old, new);
	CLEANUP(string_list_free) string_list notes = notes_of(old, new, &changes);
	size_t counts[CHANGE_KIND_COUNT] = {0};
	size_t moved = 0;
	vector_for_each(change, &changes) {
		if (!change_reads_as_moved(change))
			counts[change->kind]++;
		else if (change->old.costliest)
			moved++;
	}
	struct table *document = table_new_record();
	table_put(document, "version", NULL, COLUMN_DATA, cell_integer(1));
	table_put(document, "cpu_change", NULL, COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_cpu_change(old, new));
	table_put(document, "contention_change", NULL, COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_contention_change(old, new));
	table_put(document, "cpu_time_change_percent", NULL, COLUMN_DATA,
	          cell_percent(cpu_change_percent(old, new)));
	table_put(document, "tally", NULL, COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_change_tally(counts, moved));
	table_put(document, "runs", "", COLUMN_DISPLAY, cell_table(runs_table(old, new)));
	table_put(document, "old", NULL, COLUMN_DATA, cell_table(run_record(old)));
	table_put(document, "new", NULL, COLUMN_DATA, cell_table(run_record(new)));
	table_put(document, "lines", "", COLUMN_SPARSE,
	          cell_table(changes_table(&changes, old, new)));
	table_put(document, "notes", "Note", COLUMN_PARAGRAPH,
	          cell_texts(notes.items, notes.count));
	return document;
}
