#include "analyze/findings/scanner.h"

/* One reading of pages. */
struct scan {
	struct scanner *scanner;
	bool every_party; /* only the time range filters */
	line_run_visitor *visit;
	void *context;
	/* Only for a survey. */
	stored_lines *survey;
	bool show_all;
	stored_lines stored;
	struct map stored_numbers; /* line id -> its index in stored plus 1 */
};

static void scan_free(struct scan *scan)
{
	vector_free(&scan->stored);
	map_free(&scan->stored_numbers);
}

/* Judging a range of time by today's rules would contradict a database that others judged. */
static unsigned stored_mark_choose(const struct scanner *scanner)
{
	const struct recording *recording = scanner->recording;
	uint32_t recorded = recording->rules.recorded_line_size;
	if (scanner->line_size > 2 * recorded ||
	    (scanner->filter.limits_time && recording->rules_version == JUDGE_RULES_VERSION))
		return 0;
	return scanner->line_size == recorded ? MARK_CONTENDED : MARK_CONTENDED_PAIR;
}

struct error *scanner_open(sqlite3 *db, const struct recording *recording, uint32_t line_size,
                           const struct filter_options *options, struct scanner **scanner)
{
	struct scanner *self = *scanner = memory_zeroed(1, sizeof(*self));
	self->db = db;
	self->recording = recording;
	self->line_size = line_size;
	self->judge = judge_new(&recording->rules);
	TRY(filter_compile(options, recording, &self->filter));
	self->stored_mark = stored_mark_choose(self);
	return stored_reader_open(db, &self->reader);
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

static bool access_is_chosen(const struct filter *filter, bool every_party,
                             const struct access *access)
{
	return filter_keeps_time(filter, access) &&
	       (every_party || filter_keeps_party(filter, access));
}

static void run_choose(const struct scan *scan, struct line_run *run)
{
	struct scanner *scanner = scan->scanner;
	if (!filter_is_set(&scanner->filter))
		return;
	scanner->chosen.count = 0;
	for (size_t i = 0; i < run->count; i++)
		if (access_is_chosen(&scanner->filter, scan->every_party, &run->accesses[i]))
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
	run_choose(scan, &chosen);
	if (!chosen.count)
		return;
	scan->visit(scan->context, &chosen);
	uint64_t number = map_get(&scan->stored_numbers, line->id);
	if (number)
		line->summary = scan->stored.items[number - 1].summary;
	if (!scan->survey || line->id == LINE_NONE || !(line->summary.shared || scan->show_all))
		return;
	if (chosen.count < whole.count)
		summary_narrow(&line->summary, &whole, &chosen);
	line->representatives = representative_accesses_find(accesses, count);
	vector_push(scan->survey, *line);
}

static struct error *page_scan(void *context, struct stored_page *stored)
{
	const struct scan *scan = context;
	struct scanner *scanner = scan->scanner;
	uint32_t line_size = scanner->line_size;
	struct page *page = &stored->page;
	if (scanner->filter.limits_time && !scanner->stored_mark)
		page_cut_to_time(page, &scanner->filter);
	if (!page_has_party(page, &scanner->filter))
		return NULL;
	if (!stored->line_count) {
		line_offer(scan, &(struct stored_line){0}, page->accesses, page->count);
		return NULL;
	}
	if (scanner->stored_mark)
		judge_page_count(scanner->judge, page, line_size, &scanner->judged);
	else
		judge_page(scanner->judge, page, line_size, &scanner->judged);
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

struct error *scanner_survey(struct scanner *scanner, bool show_all, struct census *census,
                             stored_lines *lines)
{
	if (scanner->stored_mark && !filter_is_set(&scanner->filter) && !show_all) {
		TRY(stored_census_load(scanner->db, census));
		return stored_lines_load(scanner->db, scanner->line_size, lines);
	}
	CLEANUP(scan_free)
	struct scan scan = {scanner, .visit = census_count, .context = census, .survey = lines,
	                    .show_all = show_all};
	if (scanner->stored_mark)
		TRY(stored_lines_load(scanner->db, scanner->line_size, &scan.stored));
	for (size_t i = 0; i < scan.stored.count; i++)
		map_entry(&scan.stored_numbers, scan.stored.items[i].id)->value = i + 1;
	return stored_pages_visit(scanner->reader, scanner->stored_mark, false, page_scan, &scan);
}

struct error *scanner_scan(struct scanner *scanner, line_run_visitor *visit, void *context)
{
	struct scan scan = {scanner, .visit = visit, .context = context};
	return stored_pages_visit(scanner->reader, scanner->stored_mark,
	                          scanner->stored_mark == MARK_CONTENDED, page_scan, &scan);
}

/* Passes on the chosen accesses to one line. */
struct relay {
	uint32_t line_id;
	const struct filter *filter;
	bool every_party;
	stored_access_visitor *visit;
	void *context;
};

static void access_relay(void *context, const struct access *access)
{
	const struct relay *relay = context;
	if (access_is_chosen(relay->filter, relay->every_party, access))
		relay->visit(relay->context, access);
}

static void run_relay(void *context, const struct line_run *run)
{
	const struct relay *relay = context;
	for (size_t i = 0; run->line_id == relay->line_id && i < run->count; i++)
		access_relay(context, &run->accesses[i]);
}

struct error *scanner_line_visit(struct scanner *scanner, const struct stored_line *line,
                                 bool every_party, stored_access_visitor *visit, void *context)
{
	struct relay relay = {line->id, &scanner->filter, every_party, visit, context};
	if (scanner->stored_mark)
		return stored_accesses_visit(scanner->reader, line->id, line->last_id,
		                             scanner->stored_mark, access_relay, &relay);
	struct scan scan = {scanner, .every_party = true, .visit = run_relay, .context = &relay};
	return stored_page_visit(scanner->reader, line->id, page_scan, &scan);
}

struct error *scanner_line_groups(struct scanner *scanner, const struct stored_line *line,
                                  bool every_party, unsigned keys, access_group_list *groups)
{
	struct access_grouper grouper = {scanner->recording, scanner->line_size, keys,
	                                 .groups = groups};
	struct error *error =
		scanner_line_visit(scanner, line, every_party, access_grouper_add, &grouper);
	access_grouper_finish(&grouper);
	return error;
}
