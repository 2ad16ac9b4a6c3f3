#include "collect/import/input.h"

#include "collect/import/discounts.h"

struct error *import_input_open(const char *path, const struct symbol_options *symbols,
                                struct import_input *input)
{
	input->path = path;
	TRY(symbol_options_check(symbols));
	TRY(perf_reader_open(path, &input->reader));
	TRY(side_file_read(path, &input->side));
	TRY(kept_file_read(path, &input->kept));
	discounts_sort(&input->side.discounts);
	input->header = perf_reader_header(input->reader);
	input->tasks = tasks_new();
	input->binaries = binaries_new(symbols, input->header);
	binaries_use_kept(input->binaries, &input->kept, path);
	input->resolver = tick_resolver_new(input->binaries, input->tasks);
	tick_resolver_use_memory(input->resolver, tick_memory_from(&input->side.words));
	input->unwinder = unwinder_new(input->binaries, input->tasks);
	return NULL;
}

void import_input_advance(struct import_input *input, uint64_t time_ns)
{
	for (; input->kept_code_mapped < input->kept.code.count; input->kept_code_mapped++) {
		const struct kept_code *code = &input->kept.code.items[input->kept_code_mapped];
		if (code->time_ns > time_ns)
			return;
		binaries_map_code(input->binaries, input->tasks, code);
	}
}

void import_input_close(struct import_input *input)
{
	if (input->tasks) {
		unwinder_free(input->unwinder);
		tick_resolver_free(input->resolver);
		binaries_free(input->binaries);
		tasks_free(input->tasks);
	}
	perf_reader_close_at_exit(&input->reader);
	side_file_free(&input->side);
	kept_file_free(&input->kept);
	vector_free(&input->events.traits);
}
