#include "analyze/fleet/export.h"

#include "analyze/findings/finding_id.h"
#include "analyze/fleet/fleet.h"

enum {
	BATCH_ROWS = 1024
};

/* As in sql/clickhouse/tables.sql, which explains them. */
static const struct column columns[] = {
	COLUMN("recording"),  COLUMN("host"),     COLUMN("command"),  COLUMN("build"),
	COLUMN("source"),     COLUMN("kind"),     COLUMN("time_ns"),  COLUMN("pid"),
	COLUMN("tid"),        COLUMN("comm"),     COLUMN("cpu"),      COLUMN("node"),
	COLUMN("binary"),     COLUMN("function"), COLUMN("location"), COLUMN("address"),
	COLUMN("mapping"),    COLUMN("field"),    COLUMN("op"),       COLUMN("level"),
	COLUMN("latency"),    COLUMN("finding"),  COLUMN("object"),   COLUMN("verdict"),
	COLUMN("cost_basis"), COLUMN("weight"),   COLUMN("cost"),
};

struct shared_line {
	const struct line *line;
	struct layout layout;
	struct finding_id id;
	double shares; /* the sum of access_share */
};

struct exporter {
	const struct analysis *analysis;
	char id[17];
	const char *build;
	double scale; /* from sampled cost to the recording's weight */
	VECTOR(struct shared_line) shared;
	struct map shared_numbers; /* line id -> index + 1 */
	struct table *rows;
	export_sink *sink;
	void *context;
	bool unwanted;
};

static void exporter_free(struct exporter *exporter)
{
	vector_for_each(shared, &exporter->shared)
		layout_free(&shared->layout);
	vector_free(&exporter->shared);
	map_free(&exporter->shared_numbers);
	table_free(exporter->rows);
}

static void rows_flush(struct exporter *exporter)
{
	exporter->unwanted =
		exporter->unwanted || !exporter->sink(exporter->context, exporter->rows);
	table_truncate(exporter->rows, 0);
}

static void row_add(struct exporter *exporter, const struct line_run *run,
                    const struct shared_line *shared, const struct access *access, double cost)
{
	const struct analysis *analysis = exporter->analysis;
	const struct recording *recording = &analysis->recording;
	const struct recorded_thread *thread = recording_thread(recording, access->thread);
	const struct recorded_code *code = recording_code(recording, access->code);
	uint32_t offset = access->page_offset % analysis->line_size;
	uint16_t node = recording_node_of(recording, access->cpu);
	const struct layout_member *member =
		shared ? layout_member_at(&shared->layout, offset) : NULL;
	uint32_t number = shared ? shared->line->finding : 0;
	const struct finding *finding = number ? &analysis->findings.items[number - 1] : NULL;
	table_add(exporter->rows, cell_text(exporter->id),
	          cell_text(recording->hostname ? recording->hostname : ""),
	          cell_text(recording->command), cell_text(exporter->build ? exporter->build : ""),
	          cell_text(source_names[recording->rules.source]),
	          cell_text(kind_names[access->kind]), cell_count(access->time_ns),
	          cell_integer(thread->pid), cell_integer(thread->tid), cell_text(thread->comm),
	          cell_if(access->cpu != CPU_UNKNOWN, cell_integer(access->cpu)),
	          cell_if(node != NODE_UNKNOWN, cell_integer(node)), cell_text(code->object),
	          cell_text(code->function), cell_text(code->location),
	          cell_if(run->line_id != LINE_NONE, cell_address(run->address + offset)),
	          cell_text(recording_mapping(recording, run->mapping)->path),
	          cell_if(member, cell_text(member->pattern)), cell_text(op_names[access->op]),
	          cell_text(level_names[access->level]),
	          cell_if(access->latency, cell_count(access->latency)),
	          cell_if(finding, cell_text(shared->id.text)),
	          cell_if(finding, cell_text(finding->title)),
	          cell_if(finding, cell_text(verdict_names[finding->summary.verdict])),
	          cell_text(analysis_cost_basis(analysis)),
	          cell_count(llround(access_cost(access) * exporter->scale)),
	          cell_count(finding ? llround(cost * exporter->scale) : 0));
	if (exporter->rows->row_count == BATCH_ROWS)
		rows_flush(exporter);
}

static double access_share(const struct access *access)
{
	return access->kind == KIND_TICK && !access->contended ? 0 : access_discounted_cost(access);
}

static void share_add(void *sum, const struct access *access)
{
	*(double *)sum += access_share(access);
}

/* The line's cost is dealt out to its samples, so that sums of rows are the report's costs. */
static void run_export(void *context, const struct line_run *run)
{
	struct exporter *exporter = context;
	uint64_t number = map_get(&exporter->shared_numbers, run->line_id);
	const struct shared_line *shared = number ? &exporter->shared.items[number - 1] : NULL;
	double unit = shared && shared->shares > 0
	                      ? shared->line->stored.summary.cost / shared->shares
	                      : 0;
	for (size_t i = 0; i < run->count && !exporter->unwanted; i++)
		if (run->accesses[i].kind != KIND_SIGHTING)
			row_add(exporter, run, shared, &run->accesses[i],
			        unit * access_share(&run->accesses[i]));
}

struct error *samples_export(struct analysis *analysis, const char *build, export_sink *sink,
                             void *context)
{
	const struct recording *recording = &analysis->recording;
	AUTO_FREE char *build_id = NULL;
	TRY(stored_program_build_id(analysis->db, &build_id));
	double weight = analysis_weight(analysis);
	CLEANUP(exporter_free)
	struct exporter exporter = {analysis,
	                            .build = build ? build : build_id,
	                            .scale = weight > 0 ? weight / analysis->whole_cost : 0,
	                            .rows = table_new(columns),
	                            .sink = sink,
	                            .context = context};
	AUTO_FREE char *key =
		string_format("%s %" PRIu64 " %" PRIu64 " %" PRIu64,
	                      recording->hostname ? recording->hostname : "", recording->start_ns,
	                      recording->end_ns, recording->samples);
	snprintf(exporter.id, sizeof(exporter.id), "%016" PRIx64, lasting_hash(key));
	vector_for_each(line, &analysis->lines) {
		struct shared_line *shared = vector_add(&exporter.shared);
		shared->line = *line;
		if ((*line)->finding)
			shared->id = finding_identify(
				recording, &analysis->findings.items[(*line)->finding - 1]);
		map_entry(&exporter.shared_numbers, (*line)->stored.id)->value =
			exporter.shared.count;
		TRY(analysis_line_visit(analysis, *line, share_add, &shared->shares));
		TRY(analysis_line_layout(analysis, *line, &shared->layout));
	}
	TRY(analysis_scan(analysis, run_export, &exporter));
	rows_flush(&exporter);
	return NULL;
}
