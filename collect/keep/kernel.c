#include "collect/keep/kernel.h"

#include <inttypes.h>

#include "c2cdb/dictionary.h"
#include "collect/binary/kernel_files.h"

void kernel_keeper_observe(struct kernel_keeper *keeper, const struct perf_record *record)
{
	const struct perf_sample *sample = &record->sample;
	keeper->saw_addresses |= sample->address >> 63;
	if (sample->ip >> 63)
		map_entry(&keeper->ips, sample->ip)->value = true;
	/* The chain starts with a marker and the ip. The byte before a return address is the call.
	 */
	for (size_t i = 2; i < sample->callchain_count && sample->callchain[i] >> 63 &&
	                   sample->callchain[i] < (uint64_t)PERF_CONTEXT_MAX;
	     i++)
		map_entry(&keeper->ips, sample->callchain[i] - 1)->value = true;
}

/* Those with a sampled name, and their cold parts, which jump back into them. */
static symbol_list functions_choose(const struct map *ips, const symbol_list *all)
{
	AUTO_DICTIONARY struct dictionary names = {0};
	map_for_each(entry, ips) {
		const struct symbol *function = symbols_find(all, entry->key);
		if (function)
			dictionary_number(&names, function->name, strcspn(function->name, "."),
			                  NULL);
	}
	size_t sampled = dictionary_count(&names);
	symbol_list chosen = {0};
	vector_for_each(function, all)
		if (dictionary_number(&names, function->name, strcspn(function->name, "."), NULL) <
		    sampled)
			vector_push(&chosen, *function);
	return chosen;
}

static void listing_line_print(FILE *stream, uint64_t address, const char *name, const char *module)
{
	fprintf(stream, "%" PRIx64 " t %s", address, name);
	fprintf(stream, module ? "\t[%s]\n" : "\n", module);
}

/* A listing of only FUNCTIONS. A symbol ends where the next starts, so gaps get a label. */
static void listing_shorten(struct kernel_file *listing, const symbol_list *functions)
{
	uint64_t text_start = kallsyms_label_address(listing->bytes, "_text");
	free(listing->bytes);
	FILE *stream = memory_checked(open_memstream(&listing->bytes, &listing->size));
	fprintf(stream, "%" PRIx64 " t _text\n", text_start);
	vector_for_each(function, functions) {
		listing_line_print(stream, function->address, function->name, function->origin);
		listing_line_print(stream, function->address + function->size, KALLSYMS_GAP,
		                   function->origin);
	}
	fclose(stream);
}

void kernel_keeper_close(struct kernel_keeper *keeper, const struct keeper_context *context)
{
	const char *root = context->host->root;
	AUTO_MAP struct map ips = keeper->ips;
	CLEANUP(kernel_files_free) kernel_files files = {0};
	if (ips.count)
		kernel_files_read_running_symbols(&files, root);
	if (!files.count)
		return;
	CLEANUP(symbols_free) struct symbols symbols = {0};
	symbols_parse_kallsyms(&symbols, files.items->bytes, files.items->size);
	AUTO_VECTOR symbol_list functions = functions_choose(&ips, &symbols.functions);
	kernel_files_read_running_code(&files, root, &functions);
	if (keeper->saw_addresses || kernel_files_find(&files, KERNEL_CODE)) {
		kernel_files_read_running_types(&files, root, KERNEL_IMAGE);
		vector_for_each(function, &functions)
			if (function->origin)
				kernel_files_read_running_types(&files, root, function->origin);
	} else {
		listing_shorten(files.items, &functions);
	}
	kernel_files_keep(&files, context->writer);
}
