#include "analyze/fleet/documents.h"

#include "analyze/diff/comparison.h"

/* One finding in one set of recordings. */
struct side {
	const struct fleet *fleet;
	const struct fleet_finding *finding; /* NULL if it is not there */
	struct spread spread;
};

static struct side side_of(const struct fleet *fleet, const struct fleet_finding *wanted)
{
	const struct fleet_finding *finding = fleet_find(fleet, wanted->id, wanted->basis);
	return (struct side){fleet, finding, spread_of(fleet, wanted->basis, finding, false)};
}

/* A finding that only some runs show can be missing from others by chance. */
static enum change_kind change_judge(const struct side *old, const struct side *new)
{
	if (!old->spread.runs || !new->spread.runs)
		return CHANGE_UNKNOWN;
	int order = spread_compare(&old->spread, &new->spread);
	if (!new->finding && (order || old->spread.least > 0))
		return CHANGE_FIXED;
	if (!old->finding && (order || new->spread.least > 0))
		return CHANGE_NEW;
	return !order ? CHANGE_SAME : order < 0 ? CHANGE_BETTER : CHANGE_WORSE;
}

static struct cell side_verdict(const struct side *side)
{
	return cell_if(side->finding,
	               cell_text(verdict_names[fleet_verdict(side->fleet, side->finding)]));
}

static struct cell side_percent(const struct side *side)
{
	return cell_if(
		side->spread.runs,
		cell_percent(side->finding ? fleet_cost_percent(side->fleet, side->finding) : 0));
}

static struct cell side_sentence(const struct side *side)
{
	if (!side->finding)
		return cell_text(side->spread.runs ? "none" : "not seen");
	AUTO_FREE char *spread = spread_words(&side->spread);
	return cell_format("%s sharing, %s",
	                   verdict_names[fleet_verdict(side->fleet, side->finding)],
	                   spread ? spread : "with no costs");
}

static const struct column columns[] = {
	COLUMN("change", NULL, COLUMN_HEADLINE),
	COLUMN("object", NULL, COLUMN_HEADLINE),
	COLUMN("before", "old", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("after", "new", COLUMN_DISPLAY | COLUMN_PARAGRAPH),
	COLUMN("id", NULL, COLUMN_DATA),
	COLUMN("cost_basis", NULL, COLUMN_DATA),
	COLUMN("old_verdict", NULL, COLUMN_DATA),
	COLUMN("new_verdict", NULL, COLUMN_DATA),
	COLUMN("old_cost_percent", NULL, COLUMN_DATA),
	COLUMN("new_cost_percent", NULL, COLUMN_DATA),
	COLUMN("most_cost_percent", NULL, COLUMN_DATA),
	COLUMN("old_recordings", NULL, COLUMN_DATA),
	COLUMN("new_recordings", NULL, COLUMN_DATA),
	COLUMN("fields", NULL, COLUMN_DATA),
	COLUMN("allocated_at", NULL, COLUMN_DATA),
	COLUMN("functions", NULL, COLUMN_DATA),
};

static enum change_kind change_add(struct table *table, const struct fleet *old_fleet,
                                   const struct fleet *new_fleet,
                                   const struct fleet_finding *finding)
{
	struct side old = side_of(old_fleet, finding), new = side_of(new_fleet, finding);
	enum change_kind kind = change_judge(&old, &new);
	table_add(table, cell_change(kind), cell_text(finding->title), side_sentence(&old),
	          side_sentence(&new), cell_text(finding->id),
	          cell_text(basis_names[finding->basis]), side_verdict(&old), side_verdict(&new),
	          side_percent(&old), side_percent(&new),
	          cell_percent(fmax(old.spread.most, new.spread.most)),
	          cell_count(old.finding ? old.finding->occurrences.count : 0),
	          cell_count(new.finding ? new.finding->occurrences.count : 0),
	          cell_texts(finding->fields.items, finding->fields.count),
	          cell_texts(finding->sites.items, finding->sites.count),
	          cell_texts(finding->functions.items, finding->functions.count));
	return kind;
}

static struct cell side_record(const struct fleet *fleet)
{
	struct table *record = table_new_record();
	table_put(record, "outcome", NULL, 0, cell_text(outcome_names[fleet_outcome(fleet)]));
	table_put(record, "recordings", NULL, 0, cell_table(fleet_recordings_table(fleet)));
	return cell_table(record);
}

struct table *fleet_comparison(const struct fleet *old, const struct fleet *new)
{
	size_t counts[CHANGE_KIND_COUNT] = {0};
	struct table *changes = table_new(columns);
	vector_for_each(finding, &new->findings)
		counts[change_add(changes, old, new, finding)]++;
	vector_for_each(finding, &old->findings)
		if (!fleet_find(new, finding->id, finding->basis))
			counts[change_add(changes, old, new, finding)]++;
	table_sort(changes, table_find(changes, "most_cost_percent"), true);
	CLEANUP(string_list_free) string_list notes = {0};
	fleet_notes_add(old, "old ", &notes);
	fleet_notes_add(new, "new ", &notes);

	struct table *document = table_new_record();
	table_put(document, "version", NULL, COLUMN_DATA, cell_integer(1));
	table_put(document, "tally", NULL, COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_change_tally(counts, 0));
	table_put(document, "runs", "", COLUMN_DISPLAY | COLUMN_PARAGRAPH,
	          cell_format("Recordings: %zu old, %zu new. A change must exceed the spread "
	                      "between them.",
	                      old->recordings.count, new->recordings.count));
	table_put(document, "old", NULL, COLUMN_DATA, side_record(old));
	table_put(document, "new", NULL, COLUMN_DATA, side_record(new));
	table_put(document, "lines", "", COLUMN_SPARSE, cell_table(changes));
	table_put(document, "notes", "Note", COLUMN_PARAGRAPH,
	          cell_texts(notes.items, notes.count));
	return document;
}
