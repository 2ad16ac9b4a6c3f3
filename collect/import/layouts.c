#include "collect/import/layouts.h"

struct error *layouts_start(struct layouts *layouts, const struct import_input *input,
                            const struct catalog *catalog, sqlite3 *db)
{
	*layouts = (struct layouts){.input = input, .catalog = catalog};
	TRY(heap_blocks_open(input->path, input->tasks, input->binaries, &layouts->heap));
	layouts->namer = data_namer_new(input->binaries, input->tasks, layouts->heap, &input->kept);
	return layout_writer_open(db, &layouts->writer);
}

struct error *layouts_finish(struct layouts *layouts, string_list *warnings)
{
	if (layouts->heap)
		vector_for_each(warning, heap_blocks_warnings(layouts->heap))
			vector_push(warnings, string_copy(*warning));
	return layout_writer_finish(layouts->writer);
}

void layouts_free(struct layouts *layouts)
{
	layout_writer_free_at_exit(&layouts->writer);
	data_namer_free_at_exit(&layouts->namer);
	heap_blocks_close_at_exit(&layouts->heap);
	vector_free(&layouts->touches);
}

static void touch_add_callers(struct line_touch *touch, const struct catalog *catalog,
                              uint32_t call_path)
{
	if (call_path)
		memcpy(touch->callers, dictionary_key(&catalog->call_paths, call_path - 1),
		       sizeof(touch->callers));
	while (touch->caller_count < TOUCH_CALLER_LIMIT &&
	       touch->callers[touch->caller_count].mapping)
		touch->caller_count++;
}

static void touches_gather(struct layouts *layouts, uint32_t line_size,
                           const struct sample_rest *rests, const struct access *accesses,
                           size_t count)
{
	const struct catalog *catalog = layouts->catalog;
	AUTO_DICTIONARY struct dictionary numbers = {0};
	layouts->touches.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct access *access = &accesses[i];
		uint16_t offset = (uint16_t)(access->page_offset & (line_size - 1));
		uint64_t key[] = {(uint64_t)access->code << 16 | offset, rests[i].call_path};
		bool added = false;
		uint32_t number = dictionary_number(&numbers, key, sizeof(key), &added);
		vector_extend(&layouts->touches, number + 1);
		struct line_touch *touch = &layouts->touches.items[number];
		if (added) {
			*touch = (struct line_touch){
				.code = catalog->codes.items[access->code - 1].place,
				.offset = offset,
				.size = access->size,
				.first_ns = access->time_ns,
			};
			touch_add_callers(touch, catalog, rests[i].call_path);
		}
		touch->count++;
		touch->last_ns = access->time_ns;
	}
}

struct error *layouts_add(struct layouts *layouts, uint32_t line_id, uint32_t line_size,
                          const struct page_batch *batch, size_t first, size_t count, bool *marked)
{
	struct access *accesses = batch->accesses.items + first;
	struct spooled_sample sample = page_batch_sample(batch, first);
	touches_gather(layouts, line_size, batch->rests.items + first, accesses, count);
	struct line_question question = {
		.process = spooled_process(layouts->input->tasks, &sample),
		.mapping = spooled_place(layouts->input->tasks, &sample).mapping,
		.address = sample.address & ~(uint64_t)(line_size - 1),
		.size = line_size,
		.touches = layouts->touches.items,
		.touch_count = layouts->touches.count,
	};
	CLEANUP(layout_free) struct layout layout = {0};
	data_namer_describe(layouts->namer, &question, &layout);
	for (size_t i = 0; layout.members.count && i < count; i++) {
		const struct layout_member *member =
			layout_member_at(&layout, accesses[i].page_offset & (line_size - 1));
		if (member && member->is_lock && !accesses[i].in_lock)
			*marked = accesses[i].in_lock = true;
	}
	return layout_writer_add(layouts->writer, line_id, &layout);
}
