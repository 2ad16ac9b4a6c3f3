#include "collect/record/page_query.h"

#include <numa.h>

#include "c2cdb/map.h"

enum {
	PAGE_LIMIT = 1 << 20
};

enum page_state {
	PAGE_ABSENT = 1, /* when it was asked about; a later sample asks again */
	PAGE_ASKED
};

struct page_query {
	struct side_file *side;
	struct map states;
	VECTOR(struct page_home) pending;
	bool full;
};

static struct map_entry *page_entry(struct page_query *query, const struct page_home *page)
{
	return map_entry(&query->states, hash_mix(page->address) + (uint32_t)page->pid);
}

static void page_want(struct page_query *query, int32_t pid, uint64_t address)
{
	if (pid <= 0 || (int64_t)address <= 0 || query->full)
		return;
	struct page_home page = {.pid = pid, .address = address & ~(uint64_t)(PAGE_BYTES - 1)};
	struct map_entry *entry = page_entry(query, &page);
	if (entry->value != PAGE_ASKED)
		vector_push(&query->pending, page);
	entry->value = PAGE_ASKED;
	query->full = query->states.count >= PAGE_LIMIT;
	if (query->full)
		vector_push(
			&query->side->notes,
			string_format("Home nodes are known only for the first %d sampled pages.",
		                      PAGE_LIMIT));
}

static void sample_observe(void *query, const struct live_sample *sample)
{
	if (sample->accesses)
		vector_for_each(access, sample->accesses)
			page_want(query, sample->record->pid, access->address);
}

struct page_query *page_query_new(struct live_resolver *resolver, struct side_file *side)
{
	const struct perf_header *header = resolver->path.header;
	bool physical = header->events.items[0]->attr.sample_type & PERF_SAMPLE_PHYS_ADDR;
	if (header->nodes.count < 2 || (physical && header->memory.count))
		return NULL;
	struct page_query *query = memory_zeroed(1, sizeof(*query));
	query->side = side;
	resolver->resolves_all = true;
	vector_push(&resolver->observers, {sample_observe, .context = query});
	return query;
}

void page_query_free(struct page_query *query)
{
	map_free(&query->states);
	vector_free(&query->pending);
	free(query);
}

/* The COUNT PAGES are of one process. With no target nodes, numa_move_pages moves nothing. */
static void pages_locate(struct page_query *query, struct page_home *pages, size_t count)
{
	AUTO_FREE uintptr_t *addresses = memory_zeroed(count, sizeof(*addresses));
	AUTO_FREE int *nodes = memory_zeroed(count, sizeof(*nodes));
	for (size_t i = 0; i < count; i++)
		addresses[i] = pages[i].address;
	if (numa_move_pages(pages->pid, count, (void **)addresses, NULL, nodes, 0))
		return;
	for (size_t i = 0; i < count; i++) {
		pages[i].node = (uint16_t)nodes[i];
		if (nodes[i] >= 0)
			vector_push(&query->side->page_nodes, pages[i]);
		else
			page_entry(query, &pages[i])->value = PAGE_ABSENT;
	}
}

static int page_compare(const void *left, const void *right)
{
	return COMPARE(((const struct page_home *)left)->pid,
	               ((const struct page_home *)right)->pid);
}

void page_query_run(struct page_query *query)
{
	vector_sort(&query->pending, page_compare);
	struct page_home *pages = query->pending.items;
	for (size_t first = 0, end = 0; first < query->pending.count; first = end) {
		while (end < query->pending.count && pages[end].pid == pages[first].pid)
			end++;
		pages_locate(query, pages + first, end - first);
	}
	query->pending.count = 0;
}
