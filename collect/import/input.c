#include "collect/import/input.h"

#include "collect/import/discounts.h"

struct error *import_input_open(const char *path, const struct symbol_options *symbols,
                                struct import_input *input)
{
	input->path = path;
	TRY(symbol_options_check(symbols));
	TRY(perf_reader_open(path, &input->reader));
	TRY(side_file_read(path, &input->side));
	discounts_sort(&input->side.discounts);
	input->header = perf_reader_header(input->reader);
	input->tasks = tasks_new();
	input->binaries = binaries_new(symbols, input->header);
	input->resolver = tick_resolver_new(input->binaries, input->tasks);
	tick_resolver_use_memory(input->resolver, tick_memory_from(&input->side.words));
	input->unwinder = unwinder_new(input->binaries, input->tasks);
	return NULL;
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
	vector_free(&input->events.traits);
}
