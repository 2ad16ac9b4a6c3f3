/* Asks the kernel, while the workload runs, which NUMA node each sampled page is on. */
#pragma once

#include "collect/perfdata/side_file.h"
#include "collect/record/live/live_resolver.h"

struct page_query;

/*
 * Observes the samples of RESOLVER; answers go to SIDE. NULL where there is no
 * need, since one node, or physical addresses, say enough.
 */
struct page_query *page_query_new(struct live_resolver *resolver, struct side_file *side);
void page_query_free(struct page_query *query);

/* Asks about the pages sampled since the last call. */
void page_query_run(struct page_query *query);
