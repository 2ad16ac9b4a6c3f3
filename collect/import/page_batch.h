/* Spooled samples in the form that the judge reads, with the rest of each kept small beside it. */
#pragma once

#include "collect/import/catalog.h"
#include "collect/import/page_nodes.h"

/* What spooled samples' ids refer to. */
struct sample_context {
	const struct tasks *tasks;
	const struct catalog *catalog;
	struct page_nodes page_nodes;
};

/* A page as one process saw it. It is a dictionary's key, so it has no padding. */
struct placement {
	uint64_t address, physical_address;
	uint32_t mapping, has_physical_address;
};

/* What a sample has beyond its access. */
struct sample_rest {
	uint32_t class, call_path, placement;
};

/* A page's samples or, where they are very many, those of some of its pairs of lines. */
struct page_piece {
	uint32_t count;
	bool starts_page;
};

/* A pair of lines with too many samples to hold comes as several batches, in order of time. */
struct time_slice {
	uint32_t number, count; /* count is 0 in any other batch */
	uint32_t first_offset;  /* in the page, of the first line that any slice has */
};

struct page_batch {
	struct time_slice slice;
	VECTOR(struct access) accesses;
	VECTOR(struct sample_rest) rests; /* one for each access */
	struct dictionary placements;
	VECTOR(struct page_piece) pieces;
};

void page_batch_free(struct page_batch *batch);

struct access spooled_access(const struct sample_context *context,
                             const struct spooled_sample *sample);

/* There must be room at INDEX. */
void page_batch_set(struct page_batch *batch, size_t index, const struct sample_context *context,
                    const struct spooled_sample *sample);

void page_batch_order_by_time(struct page_batch *batch, size_t first, size_t count);

/* The sample as it was set. */
static inline struct spooled_sample page_batch_sample(const struct page_batch *batch, size_t index)
{
	const struct access *access = &batch->accesses.items[index];
	const struct sample_rest *rest = &batch->rests.items[index];
	const struct placement *page = dictionary_key(&batch->placements, rest->placement);
	return (struct spooled_sample){
		.time_ns = access->time_ns,
		.address = page->address + access->page_offset,
		.physical_address = page->has_physical_address
	                                    ? page->physical_address + access->page_offset
	                                    : 0,
		.period = access->period,
		.thread = access->thread,
		.code = access->code,
		.class = rest->class,
		.stack = access->stack,
		.call_path = rest->call_path,
		.mapping = page->mapping,
		.latency = access->latency,
		.cpu = access->cpu,
	};
}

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
