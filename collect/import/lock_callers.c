#include "collect/import/lock_callers.h"

#include "collect/binary/library_names.h"
#include "collect/naming/linkage.h"

void lock_callers_free(struct lock_callers *cache)
{
	traced_functions_free(&cache->functions);
	map_free(&cache->tail_calls);
	vector_free(&cache->chain);
}

struct frame {
	const char *function;
	const struct mapping *mapping;
	bool is_lock;
};

static struct frame frame_at(struct catalog *catalog, const struct process *process, uint64_t ip)
{
	uint32_t id = catalog_code(catalog, process, ip);
	struct code *code = &catalog->codes.items[id - 1];
	const char *function = catalog->instructions.items[code->instruction].name.function;
	if (!code->knows_lock_name) {
		code->knows_lock_name = true;
		code->has_lock_name = is_lock_function(function, ip >> 63);
	}
	return (struct frame){function, code->place.mapping, code->has_lock_name};
}

/* A stripped library's entry points end in jumps to code without a name. */
static bool frame_may_be_lock(struct frame frame)
{
	return !frame.function || frame.is_lock || !strcmp(frame.function, "syscall");
}

/* 0 unless the call before RETURN_ADDRESS is to a function that goes on to a lock by a jump. */
static uint64_t tail_call_find(struct lock_callers *cache, struct catalog *catalog,
                               const struct process *process, uint64_t return_address)
{
	uint32_t id = catalog_code(catalog, process, return_address - 1);
	struct map_entry *known = map_entry(&cache->tail_calls, id);
	if (!known->value) {
		uint64_t bias = 0, end = 0;
		struct binary *binary = binaries_peek_at(
			catalog->binaries, &catalog->codes.items[id - 1].place, &bias);
		uint64_t address = return_address - 1 - bias;
		const struct traced_function *caller =
			binary ? traced_function_at(&cache->functions, binary, address) : NULL;
		size_t index = 0;
		if (caller && flow_graph_find(&caller->code, address, &index))
			end = link_tail_call_to_lock(caller, index);
		known->value = end ? end + bias : UINT64_MAX;
	}
	return known->value == UINT64_MAX ? 0 : known->value;
}

static size_t kernel_lock_caller_find(struct catalog *catalog, const struct process *process,
                                      uint64_t ip, const struct call_chain *chain)
{
	if (!frame_at(catalog, process, ip).is_lock)
		return chain->count;
	for (size_t own = 0; own < chain->count && chain->items[own] >> 63; own++)
		if (!frame_at(catalog, process, chain->items[own] - 1).is_lock)
			return own;
	return chain->count;
}

size_t lock_caller_find(struct lock_callers *cache, struct catalog *catalog,
                        const struct process *process, uint64_t ip, struct call_chain *chain)
{
	if (ip >> 63)
		return kernel_lock_caller_find(catalog, process, ip, chain);
	/* The locks inside malloc or printf are theirs, so it matters how the library was entered.
	 */
	struct frame innermost = frame_at(catalog, process, ip), entry = innermost,
		     outermost = entry;
	size_t own = 0;
	for (uint64_t return_address = ip + 1;; return_address = chain->items[own++]) {
		struct frame frame = frame_at(catalog, process, return_address - 1);
		if (!frame.is_lock && !catalog_own_caller(catalog, process, &return_address, 1))
			break;
		if (own == chain->count)
			return own;
		outermost = frame;
		entry = frame.mapping == innermost.mapping ? frame : entry;
	}
	if (!own-- || (!frame_may_be_lock(entry) && !frame_may_be_lock(outermost)))
		return chain->count;
	uint64_t jump = tail_call_find(cache, catalog, process, chain->items[own]);
	if (!jump)
		return own;
	cache->chain.count = 0;
	for (size_t index = 0; index < chain->count; index++) {
		if (index == own)
			vector_push(&cache->chain, jump);
		vector_push(&cache->chain, chain->items[index]);
	}
	*chain = (struct call_chain){cache->chain.items, cache->chain.count};
	return own;
}
