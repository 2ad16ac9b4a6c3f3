#include "collect/record/page_query.h"

#include <numa.h>

#include "c2cdb/map.h"

enum {
	PAGE_LIMIT = 1 << 20
};

struct page_query {
	struct side_file *side;
	struct map places; /* from a page to its index in side->page_nodes + 1 */
	VECTOR(struct page_home) pending;
	bool full, refused;
};

static void page_want(struct page_query *query, int32_t pid, uint64_t address)
{
	if (pid > 0 && (int64_t)address > 0)
		vector_push(&query->pending,
		            {.pid = pid, .address = address & ~(uint64_t)(PAGE_BYTES - 1)});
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
	map_free(&query->places);
	vector_free(&query->pending);
	free(query);
}

/* NUMA balancing moves pages, so the latest answer replaces the earlier one. */
static void answer_keep(struct page_query *query, struct page_home page)
{
	uint64_t key = hash_mix(page.address) + (uint32_t)page.pid;
	uint64_t place = map_get(&query->places, key);
	if (place) {
		query->side->page_nodes.items[place - 1] = page;
	} else if (query->places.count < PAGE_LIMIT) {
		vector_push(&query->side->page_nodes, page);
		map_entry(&query->places, key)->value = query->side->page_nodes.count;
	} else if (!query->full) {
		query->full = true;
		vector_push(
			&query->side->notes,
			string_format("Home nodes are known only for the first %d sampled pages.",
		                      PAGE_LIMIT));
	}
}

static void refusal_note(struct page_query *query, int32_t pid, int cause)
{
	/* The other causes mean a process that has ended, or a kernel thread. */
	if (query->refused || (cause != EPERM && cause != EACCES && cause != ENOSYS))
		return;
	query->refused = true;
	vector_push(
		&query->side->notes,
		string_format("NUMA placement may be missed: move_pages, which tells the node of "
	                      "a page, was refused for process %d (%s). Use sudo; in a "
	                      "container, allow that call in the seccomp profile.",
	                      pid, strerror(cause)));
}

/* The COUNT PAGES are of one process. With no target nodes, numa_move_pages moves nothing. */
static void pages_locate(struct page_query *query, struct page_home *pages, size_t count)
{
	AUTO_FREE uintptr_t *addresses = memory_zeroed(count, sizeof(*addresses));
	AUTO_FREE int *nodes = memory_zeroed(count, sizeof(*nodes));
	for (size_t i = 0; i < count; i++)
		addresses[i] = pages[i].address;
	if (numa_move_pages(pages->pid, count, (void **)addresses, NULL, nodes, 0)) {
		refusal_note(query, pages->pid, errno);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		pages[i].node = (uint16_t)nodes[i];
		if (nodes[i] >= 0)
			answer_keep(query, pages[i]);
	}
}

static int page_compare(const void *left, const void *right)
{
	const struct page_home *a = left, *b = right;
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->address, b->address);
}

static void pending_drop_repeats(struct page_query *query)
{
	size_t kept = 0;
	vector_sort(&query->pending, page_compare);
	vector_for_each(page, &query->pending)
		if (!kept || page_compare(page, &query->pending.items[kept - 1]))
			query->pending.items[kept++] = *page;
	query->pending.count = kept;
}

void page_query_run(struct page_query *query)
{
	pending_drop_repeats(query);
	struct page_home *pages = query->pending.items;
	for (size_t first = 0, end = 0; first < query->pending.count; first = end) {
		while (end < query->pending.count && pages[end].pid == pages[first].pid)
			end++;
		pages_locate(query, pages + first, end - first);
	}
	query->pending.count = 0;
}
