/* Reads the spool back in batches of pages, each page in order of line and then time. */
#pragma once

#include "c2cdb/dictionary.h"
#include "collect/import/spool.h"
#include "collect/resolve/tasks.h"

/* A page's samples or, where they are very many, those of some of its pairs of lines. */
struct page_piece {
	uint32_t count;
	bool starts_page;
};

struct page_batch {
	VECTOR(struct spooled_sample) samples;
	VECTOR(struct page_piece) pieces;
};

struct page_sort;

/* It sorts on a thread of its own: until it is freed, nothing may be added to SPOOL or TASKS. */
struct page_sort *page_sort_start(const struct spool *spool, const struct tasks *tasks,
                                  uint32_t line_size);
void page_sort_free(struct page_sort *sort);
DEFINE_CLEANUP(struct page_sort, page_sort_free)

/* The next batch, which holds until the next call; NULL after the last. */
MUST_CHECK struct error *page_sort_next(struct page_sort *sort, const struct page_batch **batch);

/* The process that took the sample, and the memory that it touched. */
static inline const struct process *spooled_process(const struct tasks *tasks,
                                                    const struct spooled_sample *sample)
{
	return tasks_threads(tasks)->items[sample->thread - 1]->process;
}

static inline struct memory_place spooled_place(const struct tasks *tasks,
                                                const struct spooled_sample *sample)
{
	struct mapping *mapping =
		sample->mapping ? tasks_mappings(tasks)->items[sample->mapping - 1] : NULL;
	return memory_place_in(spooled_process(tasks, sample), mapping, sample->address);
}
