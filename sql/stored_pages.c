/* Reads accesses back page by page. A second thread decodes one batch while another is visited. */
#include <pthread.h>

#include "sql/stored_reader.h"

enum {
	/* Few enough to stay in a core's cache. */
	BATCH_ACCESSES = 1 << 13
};

struct batched_page {
	size_t access_count, line_count;
	bool kernel, read_only;
};

struct batch {
	VECTOR(struct access) accesses;
	VECTOR(struct stored_page_line) lines;
	VECTOR(struct batched_page) pages;
};

struct page_source {
	const struct stored_reader *reader;
	unsigned contended_mark;
	bool may_cut;
	struct row_cursor lines, samples;
	struct line_fields line; /* the next one, or what is left of it */
	bool has_line;
	struct batch batches[2], *filling;
	struct error *error;
};

static void page_source_free(struct page_source *source)
{
	row_cursor_free(&source->lines);
	row_cursor_free(&source->samples);
	for (size_t i = 0; i < ARRAY_COUNT(source->batches); i++) {
		vector_free(&source->batches[i].accesses);
		vector_free(&source->batches[i].lines);
		vector_free(&source->batches[i].pages);
	}
	error_free(source->error);
}

static void line_advance(struct page_source *source)
{
	source->has_line = line_next(source->reader, &source->lines, UINT32_MAX, &source->line,
	                             &source->error);
}

/* Adds the line in hand to the batch's last page. Returns whether all of it went in. */
static bool line_read(struct page_source *source, struct batch *batch, struct batched_page *page)
{
	struct line_fields *line = &source->line;
	if (line->page) {
		vector_push(&batch->lines, line->place);
		page->line_count++;
	}
	size_t limit = source->may_cut || !line->page ? BATCH_ACCESSES : SIZE_MAX, count = 0;
	row_cursor_seek(&source->samples, line->first_sample);
	while (count < limit &&
	       row_cursor_next(&source->samples, line->end_sample, &source->error)) {
		source->error = access_decode(source->reader, source->samples.values,
		                              line->place.page_offset, source->contended_mark,
		                              vector_add(&batch->accesses));
		count++;
	}
	page->access_count += count;
	line->first_sample = source->samples.next_id;
	return count < limit;
}

static void page_read(struct page_source *source, struct batch *batch)
{
	const struct line_fields *line = &source->line;
	struct batched_page page = {
		.kernel = line->kernel,
		.read_only = line->read_only,
	};
	for (uint32_t page_id = line->page; line_read(source, batch, &page);) {
		uint16_t last_offset = line->place.page_offset;
		line_advance(source);
		if (!source->has_line || line->page != page_id || !page_id)
			break;
		if (line->place.page_offset <= last_offset) {
			source->error =
				error_new("damaged database: the lines of a page are out of order");
			break;
		}
	}
	vector_push(&batch->pages, page);
}

static void *batch_fill(void *argument)
{
	struct page_source *source = argument;
	struct batch *batch = source->filling;
	batch->accesses.count = batch->lines.count = batch->pages.count = 0;
	while (source->has_line && !source->error && batch->accesses.count < 4 * BATCH_ACCESSES)
		page_read(source, batch);
	return NULL;
}

static struct error *batch_visit(struct batch *batch, stored_page_visitor *visit, void *context)
{
	size_t accesses = 0, lines = 0;
	vector_for_each(each, &batch->pages) {
		if (each->access_count) {
			struct stored_page page = {
				.page = {.accesses = batch->accesses.items + accesses,
			                 .count = each->access_count,
			                 .kernel = each->kernel,
			                 .read_only = each->read_only},
				.lines = each->line_count ? batch->lines.items + lines : NULL,
				.line_count = each->line_count,
			};
			TRY(visit(context, &page));
		}
		accesses += each->access_count;
		lines += each->line_count;
	}
	return NULL;
}

static struct error *source_visit(struct page_source *source, stored_page_visitor *visit,
                                  void *context)
{
	source->filling = source->batches;
	batch_fill(source);
	while (source->has_line && !source->error) {
		struct batch *filled = source->filling;
		source->filling = &source->batches[filled == source->batches];
		pthread_t thread;
		int failure = pthread_create(&thread, NULL, batch_fill, source);
		if (failure)
			return error_new("cannot start a thread: %s", strerror(failure));
		struct error *error = batch_visit(filled, visit, context);
		pthread_join(thread, NULL);
		TRY(error);
	}
	TRY(TAKE(source->error));
	return batch_visit(source->filling, visit, context);
}

static struct page_source page_source_start(const struct stored_reader *reader)
{
	return (struct page_source){reader, .lines.table = &reader->line_table,
	                            .samples.table = &reader->sample_table};
}

struct error *stored_pages_visit(struct stored_reader *reader, unsigned contended_mark,
                                 bool may_cut, stored_page_visitor *visit, void *context)
{
	CLEANUP(page_source_free) struct page_source source = page_source_start(reader);
	source.contended_mark = contended_mark;
	source.may_cut = may_cut;
	line_advance(&source);
	return source_visit(&source, visit, context);
}

struct error *stored_page_visit(struct stored_reader *reader, uint32_t line_id,
                                stored_page_visitor *visit, void *context)
{
	CLEANUP(page_source_free) struct page_source source = page_source_start(reader);
	row_cursor_seek(&source.lines, line_id);
	line_advance(&source);
	if (source.has_line) {
		row_cursor_seek(&source.lines, source.line.page);
		line_advance(&source);
	}
	if (source.has_line && source.line.page)
		page_read(&source, source.batches);
	TRY(TAKE(source.error));
	return batch_visit(source.batches, visit, context);
}
