#include "analyze/findings/scanner.h"

/* One reading of pages. */
struct scan {
	struct analysis *analysis;
	bool judges;      /* if not, contended stays as stored and the summaries are empty */
	bool every_party; /* only the time range filters */
	line_run_visitor *visit;
	void *context;
	stored_lines *survey; /* where to list lines, or NULL */
};

struct error *scanner_open(struct analysis *analysis)
{
	struct scanner *scanner = analysis->scanner = memory_zeroed(1, sizeof(*scanner));
	scanner->judge = judge_new(&analysis->recording.rules);
	TRY(filter_compile(&analysis->options.filter, &analysis->recording, &scanner->filter));
	return stored_reader_open(analysis->db, &scanner->reader);
}

void scanner_close(struct scanner *scanner)
{
	if (!scanner)
		return;
	if (scanner->reader)
		stored_reader_close(scanner->reader);
	judge_free(scanner->judge);
	filter_free(&scanner->filter);
	vector_free(&scanner->judged);
	vector_free(&scanner->chosen);
	free(scanner);
}

/* The bit of sample_rows.marks that holds this analysis's "contended"; 0 if none does. */
static unsigned stored_mark(const struct analysis *analysis)
{
	uint32_t recorded = analysis->recording.rules.recorded_line_size;
	if (analysis->scanner->filter.limits_time || analysis->line_size > 2 * recorded)
		return 0;
	return analysis->line_size == recorded ? MARK_CONTENDED : MARK_CONTENDED_PAIR;
}

static void page_cut_to_time(struct page *page, const struct filter *filter)
{
	size_t kept = 0;
	for (size_t i = 0; i < page->count; i++)
		if (filter_keeps_time(filter, &page->accesses[i]))
			page->accesses[kept++] = page->accesses[i];
	page->count = kept;
}

static bool page_has_party(const struct page *page, const struct filter *filter)
{
	for (size_t i = 0; i < page->count; i++)
		if (filter_keeps_party(filter, &page->accesses[i]))
			return true;
	return false;
}

/* The runs that judge_page would give, without the judging. */
static void page_split(const struct page *page, uint32_t line_size, judged_lines *lines)
{
	lines->count = 0;
	struct judged_line *line = NULL;
	for (size_t i = 0; i < page->count; i++) {
		uint16_t start = (uint16_t)(page->accesses[i].page_offset & -line_size);
		if (!line || line->page_offset != start) {
			line = vector_add(lines);
			line->page_offset = start;
			line->first = i;
		}
		line->count++;
	}
}

static void run_choose_parties(const struct scan *scan, struct line_run *run)
{
	struct scanner *scanner = scan->analysis->scanner;
	if (scan->every_party || !filter_limits_parties(&scanner->filter))
		return;
	scanner->chosen.count = 0;
	for (size_t i = 0; i < run->count; i++)
		if (filter_keeps_party(&scanner->filter, &run->accesses[i]))
			vector_push(&scanner->chosen, run->accesses[i]);
	run->accesses = scanner->chosen.items;
	run->count = scanner->chosen.count;
}

/* Keeps the verdict that all the line's accesses gave, with the counts and cost of a few. */
static void summary_narrow(struct line_summary *summary, const struct line_run *whole,
                           const struct line_run *chosen)
{
	struct tally all = {0}, kept = {0};
	for (size_t i = 0; i < whole->count; i++)
		tally_add(&all, &whole->accesses[i]);
	for (size_t i = 0; i < chosen->count; i++)
		tally_add(&kept, &chosen->accesses[i]);
	summary->samples = kept.samples;
	summary->loads = kept.loads;
	summary->stores = kept.stores;
	summary->local_hitm = kept.local_hitm.count;
	summary->remote_hitm = kept.remote_hitm.count;
	summary->local_peer = kept.local_peer.count;
	summary->remote_peer = kept.remote_peer.count;
	summary->store_hitm = kept.store_hitm;
	summary->cost *= all.cost > 0 ? kept.cost / all.cost : 0;
}

/* Finds the recorded lines, from *next on, that make up a judged one. */
static struct stored_line line_identify(const struct stored_page *page, size_t *next,
                                        const struct judged_line *judged, uint32_t line_size)
{
	struct stored_line line = {.kernel = page->page.kernel, .summary = judged->summary};
	for (; *next < page->line_count; ++*next) {
		const struct stored_page_line *recorded = &page->lines[*next];
		if (recorded->page_offset >= judged->page_offset + line_size)
			break;
		if (recorded->page_offset < judged->page_offset)
			continue;
		if (!line.id) {
			line.id = recorded->id;
			line.mapping = recorded->mapping;
			line.address = recorded->address & -(uint64_t)line_size;
		}
		line.last_id = recorded->id;
	}
	return line;
}

static void line_offer(const struct scan *scan, struct stored_line *line,
                       const struct access *accesses, size_t count)
{
	struct line_run whole = {line->id,     line->mapping, line->address,
	                         line->kernel, accesses,      count};
	struct line_run chosen = whole;
	run_choose_parties(scan, &chosen);
	if (!chosen.count)
		return;
	scan->visit(scan->context, &chosen);
	if (!scan->survey || line->id == LINE_NONE ||
	    !(line->summary.shared || scan->analysis->options.show_all))
		return;
	if (chosen.count < whole.count)
		summary_narrow(&line->summary, &whole, &chosen);
	line->representatives = representative_accesses_find(accesses, count);
	vector_push(scan->survey, *line);
}

static struct error *page_scan(void *context, struct stored_page *stored)
{
	const struct scan *scan = context;
	struct scanner *scanner = scan->analysis->scanner;
	uint32_t line_size = scan->analysis->line_size;
	struct page *page = &stored->page;
	if (scanner->filter.limits_time)
		page_cut_to_time(page, &scanner->filter);
	if (!page_has_party(page, &scanner->filter))
		return NULL;
	if (!stored->line_count) {
		line_offer(scan, &(struct stored_line){0}, page->accesses, page->count);
		return NULL;
	}
	if (scan->judges)
		judge_page(scanner->judge, page, line_size, &scanner->judged);
	else
		page_split(page, line_size, &scanner->judged);
	size_t next = 0;
	vector_for_each(judged, &scanner->judged) {
		struct stored_line line = line_identify(stored, &next, judged, line_size);
		line_offer(scan, &line, page->accesses + judged->first, judged->count);
	}
	return NULL;
}

static void census_count(void *context, const struct line_run *run)
{
	for (size_t i = 0; i < run->count; i++)
		census_add(context, &run->accesses[i], run->line_id != LINE_NONE);
}

struct error *scanner_survey(struct analysis *analysis, stored_lines *lines)
{
	struct scanner *scanner = analysis->scanner;
	if (stored_mark(analysis) && !filter_limits_parties(&scanner->filter) &&
	    !analysis->options.show_all) {
		TRY(stored_census_load(analysis->db, &analysis->census));
		return stored_lines_load(analysis->db, analysis->line_size, lines);
	}
	struct scan scan = {analysis, .judges = true, .visit = census_count,
	                    .context = &analysis->census, .survey = lines};
	return stored_pages_visit(scanner->reader, page_scan, &scan);
}

struct error *analysis_scan(struct analysis *analysis, line_run_visitor *visit, void *context)
{
	struct scan scan = {analysis, .judges = stored_mark(analysis) != MARK_CONTENDED,
	                    .visit = visit, .context = context};
	return stored_pages_visit(analysis->scanner->reader, page_scan, &scan);
}

/* Passes on the accesses to one line. */
struct relay {
	uint32_t line_id;
	const struct filter *filter; /* NULL passes every party */
	stored_access_visitor *visit;
	void *context;
};

static void access_relay(void *context, const struct access *access)
{
	const struct relay *relay = context;
	if (!relay->filter || filter_keeps_party(relay->filter, access))
		relay->visit(relay->context, access);
}

static void run_relay(void *context, const struct line_run *run)
{
	const struct relay *relay = context;
	for (size_t i = 0; run->line_id == relay->line_id && i < run->count; i++)
		access_relay(context, &run->accesses[i]);
}

static struct error *scanner_line_visit(struct analysis *analysis, const struct line *line,
                                        bool every_party, stored_access_visitor *visit,
                                        void *context)
{
	struct scanner *scanner = analysis->scanner;
	struct relay relay = {line->stored.id, NULL, visit, context};
	if (!every_party && filter_limits_parties(&scanner->filter))
		relay.filter = &scanner->filter;
	if (stored_mark(analysis))
		return stored_accesses_visit(scanner->reader, line->stored.id, line->stored.last_id,
		                             stored_mark(analysis), access_relay, &relay);
	struct scan scan = {analysis, .judges = true, .every_party = true, .visit = run_relay,
	                    .context = &relay};
	return stored_page_visit(scanner->reader, line->stored.id, page_scan, &scan);
}

struct error *analysis_line_visit(struct analysis *analysis, const struct line *line,
                                  stored_access_visitor *visit, void *context)
{
	return scanner_line_visit(analysis, line, false, visit, context);
}

struct error *scanner_line_groups(struct analysis *analysis, const struct line *line,
                                  bool every_party, unsigned keys, access_group_list *groups)
{
	struct access_grouper collector = {&analysis->recording, analysis->line_size, keys,
	                                   .groups = groups};
	struct error *error =
		scanner_line_visit(analysis, line, every_party, access_grouper_add, &collector);
	access_grouper_finish(&collector);
	return error;
}

struct error *analysis_line_groups(struct analysis *analysis, const struct line *line,
                                   unsigned keys, access_group_list *groups)
{
	return scanner_line_groups(analysis, line, false, keys, groups);
}

static int line_compare_id(const void *left, const void *right)
{
	return COMPARE((*(struct line *const *)left)->stored.id,
	               (*(struct line *const *)right)->stored.id);
}

static void access_choose(void *context, const struct access *access)
{
	struct scanner *scanner = context;
	vector_push(&scanner->chosen, *access);
}

struct error *analysis_scan_shared(struct analysis *analysis, line_run_visitor *visit,
                                   void *context)
{
	if (!stored_mark(analysis))
		return analysis_scan(analysis, visit, context);
	AUTO_VECTOR VECTOR(struct line *) shared = {0};
	vector_for_each(line, &analysis->lines)
		if ((*line)->stored.summary.shared)
			vector_push(&shared, *line);
	vector_sort(&shared, line_compare_id);
	struct scanner *scanner = analysis->scanner;
	vector_for_each(line, &shared) {
		const struct stored_line *stored = &(*line)->stored;
		scanner->chosen.count = 0;
		TRY(analysis_line_visit(analysis, *line, access_choose, scanner));
		visit(context, &(struct line_run){stored->id, stored->mapping, stored->address,
		                                  stored->kernel, scanner->chosen.items,
		                                  scanner->chosen.count});
	}
	return NULL;
}
