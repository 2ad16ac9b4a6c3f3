#include "collect/import/page_batch.h"

void page_batch_free(struct page_batch *batch)
{
	vector_free(&batch->accesses);
	vector_free(&batch->rests);
	dictionary_free(&batch->placements);
	vector_free(&batch->pieces);
}

struct access spooled_access(const struct sample_context *context,
                             const struct spooled_sample *sample)
{
	const struct catalog *catalog = context->catalog;
	const struct access_class *class = &catalog->classes.items[sample->class - 1];
	int32_t pid = spooled_process(context->tasks, sample)->pid;
	return (struct access){
		.time_ns = sample->time_ns,
		.period = sample->period,
		.thread = sample->thread,
		.code = sample->code,
		.stack = sample->stack,
		.latency = sample->latency,
		.flags = class->flags,
		.cpu = sample->cpu,
		.home_node = page_nodes_find(&context->page_nodes, pid, sample),
		.page_offset = (uint16_t)(sample->address % PAGE_BYTES),
		.size = class->size,
		.kind = class->kind,
		.op = class->op,
		.level = class->level,
		.in_lock = catalog->codes.items[sample->code - 1].in_lock,
	};
}

void page_batch_set(struct page_batch *batch, size_t index, const struct sample_context *context,
                    const struct spooled_sample *sample)
{
	uint64_t offset = sample->address % PAGE_BYTES, physical = sample->physical_address;
	struct placement page = {sample->address - offset, physical ? physical - offset : 0,
	                         sample->mapping, physical != 0};
	batch->accesses.items[index] = spooled_access(context, sample);
	batch->rests.items[index] = (struct sample_rest){
		sample->class, sample->call_path,
		dictionary_number(&batch->placements, &page, sizeof(page), NULL)};
}

struct whole_sample {
	struct access access;
	struct sample_rest rest;
};

static int time_compare(const void *first, const void *second)
{
	const struct whole_sample *a = first, *b = second;
	return COMPARE(a->access.time_ns, b->access.time_ns);
}

/* A record can arrive late, and a sleep is only spooled when it ends. */
void page_batch_order_by_time(struct page_batch *batch, size_t first, size_t count)
{
	struct access *accesses = batch->accesses.items + first;
	struct sample_rest *rests = batch->rests.items + first;
	size_t ordered = 1;
	while (ordered < count && accesses[ordered - 1].time_ns <= accesses[ordered].time_ns)
		ordered++;
	if (ordered >= count)
		return;
	AUTO_FREE struct whole_sample *samples = memory_resize(NULL, count, sizeof(*samples));
	for (size_t i = 0; i < count; i++)
		samples[i] = (struct whole_sample){accesses[i], rests[i]};
	qsort(samples, count, sizeof(*samples), time_compare);
	for (size_t i = 0; i < count; i++) {
		accesses[i] = samples[i].access;
		rests[i] = samples[i].rest;
	}
}
