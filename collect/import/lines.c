#include "collect/import/lines.h"

#include <sys/mman.h>

#include "c2cdb/message.h"
#include "collect/import/excerpts.h"
#include "collect/import/layouts.h"
#include "collect/import/line_tables.h"
#include "collect/import/page_sort.h"
#include "collect/import/region_tally.h"
#include "collect/import/sliced_pair.h"

enum {
	/* A line that is not shared is still named if it has one in this many of the samples. */
	BUSY_LINE_DIVISOR = 1000,
	ADDRESSLESS_BATCH = 1024,
	SAMPLES_PER_PROGRESS = 1 << 20,
};

struct line_store {
	const struct spooled_recording *spooled;
	struct census *census;
	struct judge *judge;
	struct sample_context context;
	struct line_tables tables;
	struct layouts layouts;
	struct region_tally *regions; /* NULL with one node */
	uint64_t *code_weights;       /* by id, for excerpts_store */

	/* The page in hand, or the piece of it. */
	const struct page_batch *batch;
	size_t first;
	struct page page;
	uint32_t page_id; /* of the page's first line */
	VECTOR(uint8_t) marks;
	judged_lines lines, pairs;
	stored_lines pair_summaries;
	struct sliced_pair sliced;
};

static void line_store_free(struct line_store *store)
{
	judge_free(store->judge);
	line_tables_free(&store->tables);
	region_tally_free_at_exit(&store->regions);
	layouts_free(&store->layouts);
	free(store->code_weights);
	vector_free(&store->marks);
	vector_free(&store->lines);
	vector_free(&store->pairs);
	vector_free(&store->pair_summaries);
	sliced_pair_free(&store->sliced);
}

/* By its place in the page in hand. */
static struct spooled_sample sample_at(const struct line_store *store, size_t index)
{
	return page_batch_sample(store->batch, store->first + index);
}

static bool mapping_is_read_only(const struct mapping *mapping)
{
	return mapping && !mapping->kernel && mapping->announced.detailed &&
	       !(mapping->announced.protection & PROT_WRITE);
}

static void page_load(struct line_store *store, size_t count)
{
	const struct tasks *tasks = store->context.tasks;
	struct spooled_sample sample = sample_at(store, 0);
	vector_reserve(&store->marks, count);
	store->page = (struct page){store->batch->accesses.items + store->first, count,
	                            spooled_place(tasks, &sample).region == REGION_KERNEL, true};
	for (size_t i = 0; i < count; i++)
		census_add(store->census, &store->page.accesses[i], true);
	for (size_t i = 0; i < count && store->page.read_only; i++) {
		sample = sample_at(store, i);
		store->page.read_only = mapping_is_read_only(spooled_place(tasks, &sample).mapping);
	}
}

/* Its ids are still to be set. */
static struct stored_line summary_of(const struct line_store *store, const struct judged_line *line,
                                     uint32_t line_size)
{
	struct spooled_sample first = sample_at(store, line->first);
	return (struct stored_line){
		.mapping = first.mapping,
		.address = first.address & ~(uint64_t)(line_size - 1),
		.kernel = store->page.kernel,
		.summary = line->summary,
		.representatives = representative_accesses_find(store->page.accesses + line->first,
	                                                        line->count),
	};
}

/* Pairs go first, since each judging overwrites the accesses' contended. */
static void page_judge(struct line_store *store)
{
	uint32_t line_size = store->tables.line_size;
	judge_page(store->judge, &store->page, 2 * line_size, &store->pairs);
	store->pair_summaries.count = 0;
	vector_for_each(pair, &store->pairs)
		if (pair->summary.shared)
			vector_push(&store->pair_summaries, summary_of(store, pair, 2 * line_size));
	for (size_t i = 0; i < store->page.count; i++)
		store->marks.items[i] = store->page.accesses[i].contended ? MARK_CONTENDED_PAIR : 0;
	judge_page(store->judge, &store->page, line_size, &store->lines);
}

static bool line_deserves_names(const struct line_store *store, const struct judged_line *line)
{
	if (line->summary.shared ||
	    line->count * BUSY_LINE_DIVISOR >= store->spooled->tally.samples)
		return true;
	for (size_t i = 0; i < line->count; i++)
		if (store->page.accesses[line->first + i].kind == KIND_SWITCH)
			return true;
	return false;
}

static struct error *page_name(struct line_store *store)
{
	bool found_lock = false;
	const struct judged_line *pair = store->pairs.items;
	uint32_t id = line_tables_next_id(&store->tables);
	vector_for_each(line, &store->lines) {
		pair += line->first >= pair->first + pair->count;
		if (pair->summary.shared || line_deserves_names(store, line))
			TRY(layouts_add(&store->layouts, id, store->tables.line_size, store->batch,
			                store->first + line->first, line->count, &found_lock));
		id++;
	}
	if (found_lock)
		page_judge(store);
	return NULL;
}

static struct line_row row_of(const struct line_store *store, const struct judged_line *line)
{
	struct spooled_sample first = sample_at(store, line->first);
	uint64_t offset = first.address & (store->tables.line_size - 1);
	return (struct line_row){
		.page = store->page_id,
		.mapping = first.mapping,
		.address = first.address - offset,
		.physical_address = first.physical_address ? first.physical_address - offset : 0,
		.sample_count = line->count,
		.kernel = store->page.kernel,
		.read_only = store->page.read_only,
	};
}

static struct held_sample judged_sample(const struct line_store *store, size_t index)
{
	const struct access *access = &store->page.accesses[index];
	unsigned marks = store->marks.items[index] | (access->contended ? MARK_CONTENDED : 0U) |
	                 (access->in_lock ? MARK_IN_LOCK : 0U);
	return (struct held_sample){sample_at(store, index), access->home_node, (uint16_t)marks};
}

static void line_write(struct line_store *store, const struct judged_line *line)
{
	struct line_row row = row_of(store, line);
	line_tables_add_line(&store->tables, &row);
	for (size_t i = line->first; i < line->first + line->count; i++) {
		struct held_sample held = judged_sample(store, i);
		line_tables_add_sample(&store->tables, &row, &held.sample, held.home_node,
		                       held.marks);
	}
}

/* A line's writer may be seldom sampled, so it weighs as much as the line that it disturbs. */
static void codes_weigh(struct line_store *store, const struct judged_line *line,
                        const struct stored_line *summary)
{
	for (size_t i = line->first; i < line->first + line->count; i++)
		store->code_weights[store->page.accesses[i].code]++;
	store->code_weights[summary->representatives.writer.code] += line->count;
}

static void page_write(struct line_store *store)
{
	const struct judged_line *pair = store->pairs.items;
	struct stored_line *pair_summary = store->pair_summaries.items;
	vector_for_each(line, &store->lines) {
		uint32_t id = line_tables_next_id(&store->tables);
		line_write(store, line);
		if (line->summary.shared) {
			struct stored_line summary =
				summary_of(store, line, store->tables.line_size);
			summary.id = summary.last_id = id;
			line_tables_add_summary(&store->tables, &summary, false);
			codes_weigh(store, line, &summary);
		}
		pair += line->first >= pair->first + pair->count;
		if (pair->summary.shared && pair->first == line->first) {
			pair_summary->id = id;
			pair_summary->last_id = id + (pair->count > line->count);
			if (pair->count > line->count)
				codes_weigh(store, pair, pair_summary);
			line_tables_add_summary(&store->tables, pair_summary++, true);
		}
	}
}

/* A line is named from the first slice that has it, and what is a lock there stays one. */
static struct error *slice_name(struct line_store *store)
{
	uint32_t line_size = store->tables.line_size;
	judge_page_count(store->judge, &store->page, line_size, &store->lines);
	vector_for_each(line, &store->lines) {
		bool is_second = line->page_offset != store->batch->slice.first_offset,
		     found = false;
		bool *is_named = &store->sliced.lines[is_second].is_named;
		if (!*is_named)
			TRY(layouts_add(&store->layouts,
			                line_tables_next_id(&store->tables) + is_second, line_size,
			                store->batch, line->first, line->count, &found));
		*is_named = true;
	}
	for (size_t i = 0; i < store->page.count; i++) {
		struct access *access = &store->page.accesses[i];
		bool *in_lock = &store->sliced.in_lock[access->page_offset % (2 * line_size)];
		access->in_lock = *in_lock = *in_lock || access->in_lock;
	}
	return NULL;
}

static struct error *slice_store(struct line_store *store)
{
	const struct time_slice *slice = &store->batch->slice;
	struct sliced_pair *pair = &store->sliced;
	uint32_t line_size = store->tables.line_size;
	TRY(slice_name(store));
	page_judge(store);
	struct stored_line summary = store->pair_summaries.count
	                                     ? store->pair_summaries.items[0]
	                                     : summary_of(store, store->pairs.items, 2 * line_size);
	slice_summary_add(&pair->summary, &summary);
	vector_for_each(line, &store->lines) {
		struct sliced_line *whole = &pair->lines[line->page_offset != slice->first_offset];
		struct line_row row = row_of(store, line);
		summary = summary_of(store, line, line_size);
		slice_summary_add(&whole->summary, &summary);
		if (line->summary.shared || store->pair_summaries.count)
			codes_weigh(store, line, &summary);
		TRY(sliced_line_extend(pair, whole, &row));
		for (size_t i = line->first; i < line->first + line->count; i++) {
			struct held_sample held = judged_sample(store, i);
			sliced_line_hold(whole, &held);
		}
	}
	return slice->number + 1 < slice->count ? NULL : sliced_pair_write(pair, &store->tables);
}

static struct error *batch_store(struct line_store *store, const struct page_batch *batch)
{
	store->batch = batch;
	store->first = 0;
	vector_for_each(piece, &batch->pieces) {
		if (piece->starts_page)
			store->page_id = line_tables_next_id(&store->tables);
		page_load(store, piece->count);
		if (batch->slice.count) {
			TRY(slice_store(store));
		} else {
			page_judge(store);
			TRY(page_name(store));
			page_write(store);
			if (store->regions)
				region_tally_add(store->regions, batch, store->first, piece->count);
		}
		store->first += piece->count;
	}
	return TAKE(store->tables.file.error);
}

static struct error *pages_store(struct line_store *store)
{
	struct spool *spool = store->spooled->spool;
	CLEANUP(page_sort_free_at_exit)
	struct page_sort *sort = page_sort_start(spool, &store->context, store->tables.line_size);
	for (;;) {
		const struct page_batch *batch = NULL;
		TRY(page_sort_next(sort, &batch));
		if (!batch)
			return NULL;
		uint64_t before = store->tables.samples.last_id;
		TRY(batch_store(store, batch));
		uint64_t done = store->tables.samples.last_id;
		if (before / SAMPLES_PER_PROGRESS != done / SAMPLES_PER_PROGRESS)
			progress_show("storing: %" PRIu64 "%%", 100 * done / spool_total(spool));
	}
}

static struct error *addressless_store(struct line_store *store)
{
	struct line_row row = {.sample_count =
	                               spool_count(store->spooled->spool, SPOOL_NO_ADDRESS)};
	line_tables_add_line(&store->tables, &row);
	struct spooled_sample batch[ADDRESSLESS_BATCH];
	for (uint64_t done = 0; done < row.sample_count; done += ARRAY_COUNT(batch)) {
		size_t count = MINIMUM(row.sample_count - done, ARRAY_COUNT(batch));
		TRY(spool_read(store->spooled->spool, SPOOL_NO_ADDRESS, done, count, batch));
		for (size_t i = 0; i < count; i++) {
			struct access access = spooled_access(&store->context, &batch[i]);
			census_add(store->census, &access, false);
			line_tables_add_sample(&store->tables, &row, &batch[i], NODE_UNKNOWN, 0);
		}
	}
	return NULL;
}

struct error *lines_store(struct import_input *input, const struct spooled_recording *spooled,
                          sqlite3 *db, const struct draft *draft, struct lines_result *result)
{
	struct judge_rules rules = events_rules(&input->events, input->header);
	CLEANUP(line_store_free)
	struct line_store store = {
		.spooled = spooled,
		.census = &result->census,
		.judge = judge_new(&rules),
		.context = {input->tasks, &spooled->catalog,
	                    page_nodes_prepare(input->header, &input->side)},
		.sliced.beside = draft->path,
		.tables.line_size = rules.recorded_line_size,
		.code_weights = memory_zeroed(spooled->catalog.codes.count + 1, sizeof(uint64_t)),
	};
	TRY(line_tables_start(&store.tables, db, draft->descriptor));
	TRY(layouts_start(&store.layouts, input, &spooled->catalog, db));
	store.regions = region_tally_new(input, store.layouts.heap, spooled->tally.samples);
	TRY(pages_store(&store));
	TRY(addressless_store(&store));
	TRY(line_tables_finish(&store.tables));
	TRY(layouts_finish(&store.layouts, &result->warnings));
	if (store.regions)
		TRY(region_tally_store(store.regions, db));
	return excerpts_store(&spooled->catalog, store.code_weights, db);
}

void lines_result_free(struct lines_result *result)
{
	census_free(&result->census);
	string_list_free(&result->warnings);
}
