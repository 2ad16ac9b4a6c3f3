/* Reads the spool back in batches of pages, each page in order of line and then time. */
#pragma once

#include "collect/import/page_batch.h"

struct page_sort;

/* It sorts on a thread of its own: until it is freed, nothing may be added to SPOOL or CONTEXT. */
struct page_sort *page_sort_start(struct spool *spool, const struct sample_context *context,
                                  uint32_t line_size);
void page_sort_free(struct page_sort *sort);
DEFINE_CLEANUP(struct page_sort, page_sort_free)

/* The next batch, which holds until the next call; NULL after the last. */
MUST_CHECK struct error *page_sort_next(struct page_sort *sort, const struct page_batch **batch);
