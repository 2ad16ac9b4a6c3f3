/*
 * A counting sort by line, which keeps the order of time. The bin is read twice, once to count and
 * once to place, so that it is never in memory twice.
 */
#include "collect/import/page_sort.h"

enum {
	BATCH_SAMPLES = 4096
};

struct sorted_line {
	uint32_t page; /* pages are numbered as first seen */
	uint32_t offset;
	uint32_t number, count;
};

struct line_counts {
	struct map numbers;
	struct dictionary page_keys;
	VECTOR(struct sorted_line) lines;
};

static void line_counts_free(struct line_counts *counts)
{
	dictionary_free(&counts->page_keys);
	map_free(&counts->numbers);
	vector_free(&counts->lines);
}

const struct process *spooled_process(const struct tasks *tasks,
                                      const struct spooled_sample *sample)
{
	return tasks_threads(tasks)->items[sample->thread - 1]->process;
}

struct memory_place spooled_place(const struct tasks *tasks, const struct spooled_sample *sample)
{
	struct mapping *mapping =
		sample->mapping ? tasks_mappings(tasks)->items[sample->mapping - 1] : NULL;
	return memory_place_in(spooled_process(tasks, sample), mapping, sample->address);
}

static uint32_t line_count(struct line_counts *counts, const struct page_sort *sort,
                           const struct spooled_sample *sample)
{
	struct memory_place place = spooled_place(sort->tasks, sample);
	uint64_t page_key[] = {place.region, place.position / PAGE_BYTES};
	uint32_t page = dictionary_number(&counts->page_keys, page_key, sizeof(page_key), NULL);
	uint32_t offset = (uint32_t)(sample->address % PAGE_BYTES) & ~(sort->line_size - 1);
	struct map_entry *entry = map_entry(&counts->numbers, (uint64_t)page * PAGE_BYTES + offset);
	if (!entry->value) {
		vector_push(&counts->lines, {page, offset, (uint32_t)counts->lines.count, 0});
		entry->value = counts->lines.count;
	}
	vector_extend(&counts->lines, entry->value);
	counts->lines.items[entry->value - 1].count++;
	return (uint32_t)entry->value - 1;
}

static int line_compare(const void *first, const void *second)
{
	const struct sorted_line *a = first, *b = second;
	return a->page != b->page ? COMPARE(a->page, b->page) : COMPARE(a->offset, b->offset);
}

/* Where each line's samples start, by line number. */
static uint32_t *lines_lay_out(struct line_counts *counts, struct page_sort *sort)
{
	vector_sort(&counts->lines, line_compare);
	uint32_t *starts = memory_zeroed(counts->lines.count, sizeof(*starts));
	uint32_t end = 0;
	sort->page_ends.count = dictionary_count(&counts->page_keys);
	vector_reserve(&sort->page_ends, sort->page_ends.count);
	vector_for_each(line, &counts->lines) {
		starts[line->number] = end;
		end += line->count;
		sort->page_ends.items[line->page] = end;
	}
	return starts;
}

static int time_compare(const void *first, const void *second)
{
	const struct spooled_sample *a = first, *b = second;
	return COMPARE(a->time_ns, b->time_ns);
}

/* A record can arrive late, and a sleep is only spooled when it ends. */
static void line_order_by_time(struct spooled_sample *samples, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (samples[i].time_ns < samples[i - 1].time_ns) {
			qsort(samples, count, sizeof(*samples), time_compare);
			return;
		}
	}
}

static struct error *batch_read(struct page_sort *sort, const struct spool *spool, unsigned bin,
                                uint64_t first)
{
	sort->batch.count = MINIMUM(spool_count(spool, bin) - first, BATCH_SAMPLES);
	return spool_read(spool, bin, first, sort->batch.count, sort->batch.items);
}

struct error *page_sort_bin(struct page_sort *sort, const struct spool *spool, unsigned bin)
{
	uint64_t count = spool_count(spool, bin);
	if (count > UINT32_MAX)
		return error_new("more than %u samples on a few pages", UINT32_MAX);
	vector_reserve(&sort->batch, BATCH_SAMPLES);
	vector_reserve(&sort->samples, count);
	vector_reserve(&sort->line_numbers, count);
	sort->samples.count = count;

	CLEANUP(line_counts_free) struct line_counts counts = {0};
	for (uint64_t done = 0; done < count;) {
		TRY(batch_read(sort, spool, bin, done));
		vector_for_each(sample, &sort->batch)
			sort->line_numbers.items[done++] = line_count(&counts, sort, sample);
	}
	AUTO_FREE uint32_t *next = lines_lay_out(&counts, sort);
	for (uint64_t done = 0; done < count;) {
		TRY(batch_read(sort, spool, bin, done));
		vector_for_each(sample, &sort->batch)
			sort->samples.items[next[sort->line_numbers.items[done++]]++] = *sample;
	}
	vector_for_each(line, &counts.lines)
		line_order_by_time(sort->samples.items + next[line->number] - line->count,
		                   line->count);
	return NULL;
}

void page_sort_free(struct page_sort *sort)
{
	vector_free(&sort->samples);
	vector_free(&sort->page_ends);
	vector_free(&sort->line_numbers);
	vector_free(&sort->batch);
}
