#include "collect/record/page_query.h"

#include <numa.h>

#include "c2cdb/map.h"
#include "collect/access/live_tasks.h"

enum {
	PAGE_LIMIT = 1 << 20,
	/* Ticks are decoded to find their pages; of more than this many a round, only a share. */
	TICKS_A_ROUND = 1000
};

enum page_state {
	PAGE_ABSENT = 1, /* when it was asked about; a later sample asks again */
	PAGE_ASKED
};

struct page_query {
	struct side_file *side;
	struct map states;
	VECTOR(struct page_home) pending;
	struct live_tasks live;
	uint64_t ticks, tick_stride;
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

static void tick_observe(struct page_query *query, const struct perf_record *record)
{
	if (query->ticks++ % query->tick_stride)
		return;
	struct tick tick;
	tick_resolve(query->live.resolver,
	             tasks_thread(query->live.tasks, record->pid, record->tid), record, &tick);
	if (tick.outcome == TICK_RECOVERED)
		page_want(query, record->pid, tick.stalled.address);
	for (size_t i = 0; i < tick.sighting_count; i++)
		page_want(query, record->pid, tick.sightings[i].address);
}

static void record_observe(void *context, const struct perf_record *record)
{
	struct page_query *query = context;
	if (record->type != PERF_RECORD_SAMPLE)
		live_tasks_observe(&query->live, record);
	else if (record->sample.address)
		page_want(query, record->pid, record->sample.address);
	else if (record->sample.user_registers)
		tick_observe(query, record);
}

struct page_query *page_query_new(struct output *output, struct side_file *side)
{
	const struct perf_header *header = &output->header;
	bool physical = header->events.items[0]->attr.sample_type & PERF_SAMPLE_PHYS_ADDR;
	if (header->nodes.count < 2 || (physical && header->memory.count))
		return NULL;
	struct page_query *query = memory_zeroed(1, sizeof(*query));
	*query = (struct page_query){.side = side, .tick_stride = 1};
	live_tasks_start(&query->live, header);
	vector_push(&output->observers, {record_observe, query});
	return query;
}

void page_query_free(struct page_query *query)
{
	live_tasks_free(&query->live);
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
	live_tasks_end_round(&query->live);
	vector_sort(&query->pending, page_compare);
	struct page_home *pages = query->pending.items;
	for (size_t first = 0, end = 0; first < query->pending.count; first = end) {
		while (end < query->pending.count && pages[end].pid == pages[first].pid)
			end++;
		pages_locate(query, pages + first, end - first);
	}
	query->pending.count = 0;
	query->tick_stride = query->ticks / TICKS_A_ROUND + 1;
	query->ticks = 0;
}
