/* Which of a program's calls meet on each shared line of the kernel. */
#include "analyze/passes/cells.h"
#include "analyze/passes/kernel_entry.h"
#include "c2cdb/dictionary.h"

enum {
	CALLS_A_LINE = 4
};

/* The contended accesses of one call to one line. */
struct call_use {
	struct kernel_entry entry;
	uint64_t accesses;
	id_set members; /* indexes in the line's layout */
};

struct call_uses {
	const struct analysis *analysis;
	struct layout layout;
	struct dictionary keys;
	VECTOR(struct call_use) rows;
};

static void call_uses_free(struct call_uses *uses)
{
	vector_for_each(use, &uses->rows)
		vector_free(&use->members);
	vector_free(&uses->rows);
	dictionary_free(&uses->keys);
	layout_free(&uses->layout);
}

static void access_count(void *context, const struct access *access)
{
	struct call_uses *uses = context;
	const struct recording *recording = &uses->analysis->recording;
	struct kernel_entry entry = kernel_entry_find(recording, access->stack);
	if (!access->contended || (!entry.call && !entry.caller))
		return;
	uint32_t key[] = {recording_code(recording, entry.call)->name_number, entry.caller};
	uint32_t number = dictionary_number(&uses->keys, key, sizeof(key), NULL);
	vector_extend(&uses->rows, number + 1);
	struct call_use *use = &uses->rows.items[number];
	use->entry = entry;
	use->accesses++;
	const struct layout_member *member =
		layout_member_at(&uses->layout, access->page_offset % uses->analysis->line_size);
	if (member && member->path)
		id_set_add(&use->members, (uint32_t)(member - uses->layout.members.items));
}

static int use_compare(const void *left, const void *right)
{
	const struct call_use *a = left, *b = right;
	return COMPARE(b->accesses, a->accesses) ?: COMPARE(a->entry.caller, b->entry.caller);
}

static const struct column columns[] = {
	COLUMN("line_id", "line"),
	COLUMN("verdict"),
	COLUMN("accesses"),
	COLUMN("call", NULL, COLUMN_SHRINK | COLUMN_SPARSE),
	COLUMN("function", "called from", COLUMN_OPTIONAL | COLUMN_SHRINK | COLUMN_SPARSE),
	COLUMN("location", NULL, COLUMN_DATA),
	COLUMN("at", NULL, COLUMN_DISPLAY | COLUMN_SPARSE),
	COLUMN("fields", NULL, COLUMN_SHRINK | COLUMN_SPARSE),
};

static struct error *line_tabulate(struct analysis *analysis, const struct line *line,
                                   struct table *table)
{
	CLEANUP(call_uses_free) struct call_uses uses = {.analysis = analysis};
	TRY(analysis_line_layout(analysis, line, &uses.layout));
	TRY(analysis_line_visit(analysis, line, access_count, &uses));
	vector_sort(&uses.rows, use_compare);
	for (size_t i = 0; i < analysis_top(analysis, uses.rows.count, CALLS_A_LINE); i++) {
		const struct call_use *use = &uses.rows.items[i];
		AUTO_FREE char *fields = NULL;
		vector_for_each(member, &use->members)
			string_append(&fields, "%s%s", fields ? ", " : "",
			              uses.layout.members.items[*member].path);
		const struct recording *recording = &analysis->recording;
		struct kernel_entry entry = use->entry;
		table_add(
			table, cell_count(line->stored.id),
			cell_verdict(line->stored.summary.verdict), cell_count(use->accesses),
			cell_if(entry.call, cell_text(recording_code(recording, entry.call)->name)),
			cell_if(entry.caller,
		                cell_text(recording_code(recording, entry.caller)->name)),
			cell_location(analysis, entry.caller),
			cell_short_location(analysis, entry.caller), cell_text(fields));
	}
	return NULL;
}

static bool line_is_shared_in_kernel(const struct line *line)
{
	return line->stored.kernel && line->stored.summary.shared;
}

static struct error *sharing_run(struct analysis *analysis, struct table **table)
{
	TRY(recording_frames_load(analysis->db, &analysis->recording));
	AUTO_TABLE struct table *made = table_new(columns);
	size_t left = analysis_top(analysis, analysis->lines.count, USUAL_LINES);
	vector_for_each(line, &analysis->lines)
		if (left && line_is_shared_in_kernel(*line)) {
			TRY(line_tabulate(analysis, *line, made));
			left--;
		}
	*table = TAKE(made);
	return NULL;
}

static const char *sharing_obstacle(const struct analysis *analysis)
{
	if (!analysis->recording.has_stacks && !recording_is_timer(&analysis->recording))
		return "no call chains were recorded; record with -g.";
	vector_for_each(line, &analysis->lines)
		if (line_is_shared_in_kernel(*line))
			return NULL;
	return "no line of the kernel was seen to be shared.";
}

static bool kernel_has_finding(const struct analysis *analysis)
{
	vector_for_each(finding, &analysis->findings)
		if (finding->lines.items[0]->stored.kernel)
			return !sharing_obstacle(analysis);
	return false;
}

const struct pass kernel_sharing_pass = {"kernel_sharing", "Calls that share the kernel's lines",
                                         sharing_obstacle, kernel_has_finding, .run = sharing_run};
