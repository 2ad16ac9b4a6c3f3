/*
 * A counting sort by line, which keeps the order of time. A bin is read once to count, and once
 * more for each batch that it is cut into, so that memory does not follow the length of the
 * recording.
 */
#include "collect/import/page_sort.h"

#include <pthread.h>

enum {
	READ_SAMPLES = 2048,
	PREFETCH_DISTANCE = 16,
	PIECE_SAMPLES = 1 << 16,
	BATCH_SAMPLES = 1 << 17,
	/* Batches grow rather than have a bin read more often than this. */
	BATCHES_IN_BIN = 16,
	/* A verdict gains nothing from seeing more of one line at once. */
	SLICE_SAMPLES = 1 << 20,
};

struct sorted_line {
	uint32_t page; /* pages are numbered as first seen */
	uint32_t offset;
	uint32_t number, count;
};

struct page_sort {
	struct spool *spool;
	const struct sample_context *context;
	uint32_t line_size;

	/* The bin in hand. */
	unsigned bins_started;
	VECTOR(struct sorted_line) lines;
	size_t lines_done;
	VECTOR(uint32_t) line_numbers; /* of each sample */
	VECTOR(uint32_t) places;       /* by line number: where its next sample goes, plus one */
	uint32_t slices_done;          /* of the next line's pair */
	size_t slice_start;            /* the bin's sample where the next one begins */
	struct spooled_sample buffer[READ_SAMPLES];

	/* The caller has one batch while the other is filled. */
	struct page_batch batches[2], *filling;
	struct error *error;
	pthread_t thread;
	bool thread_runs;
};

static struct error *buffer_fill(struct page_sort *sort, size_t first, size_t end, size_t *count)
{
	*count = MINIMUM(end - first, READ_SAMPLES);
	return spool_read(sort->spool, sort->bins_started - 1, first, *count, sort->buffer);
}

static uint32_t line_count(struct page_sort *sort, struct dictionary *pages, struct map *numbers,
                           const struct spooled_sample *sample)
{
	struct memory_place place = spooled_place(sort->context->tasks, sample);
	uint64_t page_key[] = {place.region, place.position / PAGE_BYTES};
	uint32_t page = dictionary_number(pages, page_key, sizeof(page_key), NULL);
	uint32_t offset = (uint32_t)(sample->address % PAGE_BYTES) & ~(sort->line_size - 1);
	struct map_entry *entry = map_entry(numbers, (uint64_t)page * PAGE_BYTES + offset);
	if (!entry->value) {
		vector_push(&sort->lines, {page, offset, (uint32_t)sort->lines.count, 0});
		entry->value = sort->lines.count;
	}
	sort->lines.items[entry->value - 1].count++;
	return (uint32_t)entry->value - 1;
}

static int line_compare(const void *first, const void *second)
{
	const struct sorted_line *a = first, *b = second;
	return a->page != b->page ? COMPARE(a->page, b->page) : COMPARE(a->offset, b->offset);
}

static struct error *bin_start(struct page_sort *sort)
{
	spool_advance(sort->spool, sort->bins_started);
	uint64_t total = spool_count(sort->spool, sort->bins_started++);
	if (total >= UINT32_MAX)
		return error_new("more than %u samples on a few pages", UINT32_MAX);
	vector_reserve(&sort->line_numbers, total);
	vector_reserve(&sort->lines, 1);
	sort->line_numbers.count = total;
	sort->lines.count = sort->lines_done = 0;

	AUTO_DICTIONARY struct dictionary pages = {0};
	AUTO_MAP struct map numbers = {0};
	for (size_t done = 0, count = 0; done < total; done += count) {
		TRY(buffer_fill(sort, done, total, &count));
		for (size_t i = 0; i < count; i++)
			sort->line_numbers.items[done + i] =
				line_count(sort, &pages, &numbers, &sort->buffer[i]);
	}
	vector_sort(&sort->lines, line_compare);
	return NULL;
}

/* The samples of the line FIRST and, if it follows, of the other line of its pair. */
static uint32_t pair_measure(const struct page_sort *sort, size_t first, size_t *end)
{
	const struct sorted_line *line = &sort->lines.items[first];
	bool has_both = first + 1 < sort->lines.count && line[0].page == line[1].page &&
	                (line[0].offset ^ line[1].offset) < 2 * sort->line_size;
	*end = first + 1 + has_both;
	return line[0].count + (has_both ? line[1].count : 0);
}

/* The piece that starts at the next line, and in *END the line after it. Pairs stay together. */
static struct page_piece piece_measure(const struct page_sort *sort, size_t *end)
{
	const struct sorted_line *lines = sort->lines.items;
	size_t first = sort->lines_done, next = 0;
	struct page_piece piece = {pair_measure(sort, first, end),
	                           !first || lines[first - 1].page != lines[first].page};
	while (piece.count < PIECE_SAMPLES && *end < sort->lines.count &&
	       lines[*end].page == lines[first].page) {
		uint32_t count = pair_measure(sort, *end, &next);
		if (count > SLICE_SAMPLES)
			break;
		piece.count += count;
		*end = next;
	}
	return piece;
}

/* Takes pieces while they fit, and gives each of their lines its place. */
static void batch_lay_out(struct page_sort *sort, struct page_batch *batch)
{
	size_t limit = MINIMUM(MAXIMUM(BATCH_SAMPLES, sort->line_numbers.count / BATCHES_IN_BIN),
	                       SLICE_SAMPLES);
	for (size_t end = 0; sort->lines_done < sort->lines.count;) {
		struct page_piece piece = piece_measure(sort, &end);
		if (batch->accesses.count && batch->accesses.count + piece.count > limit)
			break;
		vector_push(&batch->pieces, piece);
		for (; sort->lines_done < end; sort->lines_done++) {
			const struct sorted_line *line = &sort->lines.items[sort->lines_done];
			sort->places.items[line->number] = (uint32_t)batch->accesses.count + 1;
			batch->accesses.count += line->count;
		}
	}
}

/* Its memory is not kept, and no other batch is held beside it. */
static bool batch_is_outsize(const struct page_batch *batch)
{
	return batch->pieces.count == 1 && batch->accesses.count > BATCH_SAMPLES;
}

static void place_prefetch(const struct page_sort *sort, const struct page_batch *batch,
                           size_t sample)
{
	uint32_t place = sort->places.items[sort->line_numbers.items[sample]];
	__builtin_prefetch(&batch->accesses.items[place], 1);
	__builtin_prefetch(&batch->rests.items[place], 1);
}

/* Puts the bin's samples FIRST up to END in their places, if they have any. */
static struct error *samples_place(struct page_sort *sort, struct page_batch *batch, size_t first,
                                   size_t end)
{
	vector_reserve(&batch->accesses, batch->accesses.count);
	vector_reserve(&batch->rests, batch->accesses.count);
	for (size_t done = first, count = 0; done < end; done += count) {
		TRY(buffer_fill(sort, done, end, &count));
		for (size_t i = 0; i < count; i++) {
			if (i + PREFETCH_DISTANCE < count)
				place_prefetch(sort, batch, done + i + PREFETCH_DISTANCE);
			uint32_t *place = &sort->places.items[sort->line_numbers.items[done + i]];
			if (*place)
				page_batch_set(batch, (*place)++ - 1, sort->context,
				               &sort->buffer[i]);
		}
	}
	return NULL;
}

/* The next of PAIR's slices, which are equally large. END is the line after the pair. */
static struct error *slice_fill(struct page_sort *sort, struct page_batch *batch,
                                struct page_piece pair, size_t end)
{
	const struct sorted_line *first = &sort->lines.items[sort->lines_done];
	const struct sorted_line *last = &sort->lines.items[end - 1];
	uint32_t slices = (pair.count - 1) / SLICE_SAMPLES + 1, number = sort->slices_done++;
	uint32_t size = pair.count / slices + (number < pair.count % slices), counts[2] = {0};
	size_t start = sort->slice_start, stop = start;
	for (; counts[0] + counts[1] < size; stop++) {
		uint32_t line = sort->line_numbers.items[stop];
		counts[line != first->number] += line == first->number || line == last->number;
	}
	sort->places.items[last->number] = counts[0] + 1;
	sort->places.items[first->number] = 1;
	sort->slice_start = stop;
	if (sort->slices_done == slices) {
		sort->lines_done = end;
		sort->slice_start = sort->slices_done = 0;
	}
	batch->slice = (struct time_slice){number, slices, first->offset};
	batch->accesses.count = size;
	vector_push(&batch->pieces, {size, pair.starts_page});
	TRY(samples_place(sort, batch, start, stop));
	page_batch_order_by_time(batch, 0, counts[0]);
	page_batch_order_by_time(batch, counts[0], counts[1]);
	return NULL;
}

/* It stays empty when no bin is left. */
static struct error *batch_fill(struct page_sort *sort, struct page_batch *batch)
{
	if (batch_is_outsize(batch) && !sort->slices_done)
		page_batch_free(batch);
	batch->accesses.count = batch->pieces.count = batch->slice.count = 0;
	dictionary_free(&batch->placements);
	while (sort->lines_done == sort->lines.count) {
		if (sort->bins_started == SPOOL_PAGE_BINS)
			return NULL;
		TRY(bin_start(sort));
	}
	sort->places.count = 0;
	vector_extend(&sort->places, sort->lines.count);
	size_t first_line = sort->lines_done, end = 0;
	struct page_piece piece = piece_measure(sort, &end);
	if (pair_measure(sort, first_line, &end) > SLICE_SAMPLES)
		return slice_fill(sort, batch, piece, end);
	batch_lay_out(sort, batch);
	TRY(samples_place(sort, batch, 0, sort->line_numbers.count));
	for (size_t i = first_line, first = 0; i < sort->lines_done;
	     first += sort->lines.items[i++].count)
		page_batch_order_by_time(batch, first, sort->lines.items[i].count);
	return NULL;
}

static void *filling_run(void *argument)
{
	struct page_sort *sort = argument;
	sort->error = batch_fill(sort, sort->filling);
	return NULL;
}

static struct error *filling_start(struct page_sort *sort)
{
	int failure = pthread_create(&sort->thread, NULL, filling_run, sort);
	sort->thread_runs = !failure;
	return failure ? error_new("cannot start a thread: %s", strerror(failure)) : NULL;
}

static struct error *filling_finish(struct page_sort *sort)
{
	if (sort->thread_runs)
		pthread_join(sort->thread, NULL);
	sort->thread_runs = false;
	return TAKE(sort->error);
}

struct page_sort *page_sort_start(struct spool *spool, const struct sample_context *context,
                                  uint32_t line_size)
{
	struct page_sort *sort = memory_zeroed(1, sizeof(*sort));
	sort->spool = spool;
	sort->context = context;
	sort->line_size = line_size;
	sort->filling = sort->batches;
	return sort;
}

struct error *page_sort_next(struct page_sort *sort, const struct page_batch **batch)
{
	TRY(sort->thread_runs ? filling_finish(sort) : batch_fill(sort, sort->filling));
	*batch = sort->filling->pieces.count ? sort->filling : NULL;
	if (!*batch)
		return NULL;
	struct page_batch *other = &sort->batches[sort->filling == sort->batches];
	if (batch_is_outsize(*batch)) {
		page_batch_free(other);
		return NULL;
	}
	sort->filling = other;
	return filling_start(sort);
}

void page_sort_free(struct page_sort *sort)
{
	error_free(filling_finish(sort));
	for (size_t i = 0; i < ARRAY_COUNT(sort->batches); i++)
		page_batch_free(&sort->batches[i]);
	vector_free(&sort->lines);
	vector_free(&sort->line_numbers);
	vector_free(&sort->places);
	free(sort);
}
