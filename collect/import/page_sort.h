/* Takes one bin of the spool apart into pages, each in order of line and then time. */
#pragma once

#include "c2cdb/dictionary.h"
#include "collect/import/spool.h"
#include "collect/resolve/tasks.h"

/* Set the first two members; the rest start as zeroes, and are reused from bin to bin. */
struct page_sort {
	const struct tasks *tasks;
	uint32_t line_size;
	VECTOR(struct spooled_sample) samples;
	VECTOR(uint32_t) page_ends; /* where each page ends in samples */
	VECTOR(uint32_t) line_numbers;
	VECTOR(struct spooled_sample) batch;
};

MUST_CHECK struct error *page_sort_bin(struct page_sort *sort, const struct spool *spool,
                                       unsigned bin);
void page_sort_free(struct page_sort *sort);

/* The process that took the sample, and the memory that it touched. */
const struct process *spooled_process(const struct tasks *tasks,
                                      const struct spooled_sample *sample);
struct memory_place spooled_place(const struct tasks *tasks, const struct spooled_sample *sample);
