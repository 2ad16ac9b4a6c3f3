#include "collect/keep/jit_code.h"

#include "collect/binary/kept_code.h"

enum {
	/* Where a function's bounds are unknown, a block is kept with this much on either side: */
	BLOCK_BYTES = 1024,
	CONTEXT_BYTES = 2048, /* enough to fall into step, and to see the jumps into most loops */
	/* Decoding more at once would hold up the recorder. An interpreter is kept in blocks. */
	METHOD_BYTES_LIMIT = 256 << 10,
	STUB_BYTES_LIMIT = 8 << 10,
	/* What a tick's address is worked out from, and so must be as it was kept. */
	CHECKED_BYTES_BEFORE = 64,
	CHECKED_BYTES_AFTER = 16,
	LONGEST_INSTRUCTION_BYTES = 15,
	KEPT_BYTES_LIMIT = 128 << 20,
};

/* Watchpoint hits, and samples in another CPU's ring, arrive up to this much after later ones. */
#define LATE_SAMPLE_NS UINT64_C(10000000)

struct code_copy {
	struct hotspot_code origin; /* all zeroes unless the JVM described it */
	uint64_t checked_round;     /* the latest in which it ran, and was still there */
};

/* The visits of this round that one copy has to cover. */
struct visit_run {
	const struct code_visit *first, *end;
};

static struct visit_run run_up_to(struct visit_run rest, uint64_t end_address)
{
	struct visit_run run = {rest.first, rest.first + 1};
	while (run.end < rest.end && run.end->ip < end_address)
		run.end++;
	return run;
}

static bool bytes_remain(const struct runtime *runtime, const struct kept_code *code,
                         struct visit_run run)
{
	uint64_t low = run.first->ip - code->first_address;
	uint64_t high = run.end[-1].ip - code->first_address;
	low -= MINIMUM(low, CHECKED_BYTES_BEFORE);
	high = MINIMUM(high + CHECKED_BYTES_AFTER, code->byte_count);
	AUTO_FREE uint8_t *now = memory_zeroed(high - low, 1);
	/* Of a process that has ended, the copy is the best that there is. */
	if (!runtime_read(runtime, code->first_address + low, now, high - low))
		return true;
	for (const struct code_visit *visit = run.first; visit < run.end; visit++) {
		uint64_t at = visit->ip - code->first_address;
		uint64_t start = at - MINIMUM(at, CHECKED_BYTES_BEFORE);
		size_t size = MINIMUM(at + CHECKED_BYTES_AFTER, high) - start;
		if (memcmp(code->bytes + start, now + (start - low), size) != 0)
			return false;
	}
	return true;
}

static void code_narrow_to_block(struct kept_code *code, uint64_t ip)
{
	uint64_t low = code->start, high = code->start + code->size;
	code->start = MAXIMUM(ip - ip % BLOCK_BYTES, low);
	code->size = MINIMUM(ip - ip % BLOCK_BYTES + BLOCK_BYTES, high) - code->start;
	code->first_address = code->start - MINIMUM(code->start - low, CONTEXT_BYTES);
	code->byte_count =
		MINIMUM(code->start + code->size + CONTEXT_BYTES, high) - code->first_address;
	/* The instruction that a tick waited for is the one before it. */
	uint64_t lead = ip - code->start < LONGEST_INSTRUCTION_BYTES
	                        ? MINIMUM(code->start - low, LONGEST_INSTRUCTION_BYTES)
	                        : 0;
	code->start -= lead;
	code->size += lead;
}

/* Sets the bounds of the code around IP, and returns its name or NULL. */
static char *code_delimit(const struct code_keeper *keeper, struct runtime *runtime, uint64_t ip,
                          struct kept_code *code, struct hotspot_code *origin)
{
	if (!runtime->vm && runtime->perf_map_round != keeper->round)
		perf_map_update(&runtime->perf_map, runtime->context->host->root,
		                runtime->process->pid);
	runtime->perf_map_round = keeper->round;
	const struct symbol *listed = perf_map_find(&runtime->perf_map, ip);
	char *name = NULL;
	uint64_t limit = METHOD_BYTES_LIMIT;
	if (runtime->vm && hotspot_code_find(runtime->vm, ip, origin)) {
		code->start = origin->start;
		code->size = origin->size;
		name = hotspot_code_name(runtime->vm, origin);
		limit = origin->method ? METHOD_BYTES_LIMIT : STUB_BYTES_LIMIT;
		runtime->runs_java |= origin->method || (name && strstr(name, "Interpreter"));
	} else if (listed) {
		code->start = listed->address;
		code->size = listed->size;
		name = perf_map_readable_name(listed->name);
	} else {
		*origin = (struct hotspot_code){0};
		code->size = INT64_MAX;
	}
	code->first_address = code->start;
	code->byte_count = code->size;
	if (code->size > limit)
		code_narrow_to_block(code, ip);
	return name;
}

/* A block's surroundings may not all be mapped. BYTES has room for them. */
static bool code_read(const struct runtime *runtime, struct kept_code *code, uint64_t ip,
                      bool is_block, uint8_t *bytes)
{
	code->bytes = bytes;
	if (runtime_read(runtime, code->first_address, bytes, code->byte_count))
		return true;
	if (!is_block)
		return false;
	uint64_t page = ip - ip % PAGE_BYTES, end = code->start + code->size;
	uint64_t last = MINIMUM(code->first_address + code->byte_count, page + PAGE_BYTES);
	code->first_address = MAXIMUM(code->first_address, page);
	code->byte_count = last - code->first_address;
	code->start = MAXIMUM(code->start, page);
	code->size = end - code->start;
	return runtime_read(runtime, code->first_address, bytes, code->byte_count);
}

static const struct mapping *code_publish(const struct keeper_context *context,
                                          const struct kept_code *code)
{
	kept_write_code(context->writer, code);
	return binaries_map_code(context->binaries, context->tasks, code);
}

/* Other code ran there a round ago, so it is unknown which of the two RUN's samples were in. */
static void code_start_after(const struct keeper_context *context, struct kept_code *code,
                             struct visit_run run)
{
	code_publish(context, &(struct kept_code){code->pid, code->time_ns, code->start,
	                                          .size = code->size});
	for (const struct code_visit *visit = run.first; visit < run.end; visit++)
		code->time_ns = MAXIMUM(code->time_ns, visit->time_ns + 1);
}

/* Keeps the code of the first of the visits, in place of any OLD copy. Returns those it covers. */
static struct visit_run code_keep(struct code_keeper *keeper, struct runtime *runtime,
                                  struct visit_run rest, const struct code_copy *old)
{
	const struct keeper_context *context = runtime->context;
	struct kept_code code = {.pid = runtime->process->pid, .language = runtime->language};
	struct code_copy copy = {.checked_round = keeper->round};
	AUTO_FREE char *name = code_delimit(keeper, runtime, rest.first->ip, &code, &copy.origin);
	struct visit_run run = run_up_to(rest, code.start + code.size);
	AUTO_FREE uint8_t *bytes = memory_zeroed(code.byte_count, 1);
	if (!code_read(runtime, &code, run.first->ip, !name, bytes) ||
	    (runtime->vm && !hotspot_code_remains(runtime->vm, &copy.origin)))
		return run;
	code.name = name;
	code.time_ns = UINT64_MAX;
	for (const struct code_visit *visit = run.first; visit < run.end; visit++)
		code.time_ns = MINIMUM(code.time_ns, visit->time_ns);
	if (!old)
		code.time_ns -= MINIMUM(code.time_ns, LATE_SAMPLE_NS);
	code.time_ns = MAXIMUM(code.time_ns, runtime->process->start_ns + 1);
	bool is_patched = old && old->origin.blob && old->origin.blob == copy.origin.blob &&
	                  old->origin.compilation == copy.origin.compilation;
	if (old && !is_patched && old->checked_round + 1 >= keeper->round)
		code_start_after(context, &code, run);
	keeper->kept_bytes += code.byte_count;
	if (keeper->kept_bytes > KEPT_BYTES_LIMIT) {
		keeper_note(context, string_format("Only the first %d MiB of JIT code were kept.",
		                                   KEPT_BYTES_LIMIT >> 20));
		if (!old)
			return run;
		code.byte_count = 0;
	}
	const struct mapping *mapping = code_publish(context, &code);
	if (code.byte_count)
		map_entry(&keeper->copies, mapping->id)->pointer =
			memcpy(memory_zeroed(1, sizeof(copy)), &copy, sizeof(copy));
	return run;
}

/* Deals with the first of the visits, and returns the others that this settles too. */
static struct visit_run visit_cover(struct code_keeper *keeper, struct runtime *runtime,
                                    struct visit_run rest)
{
	const struct mapping *mapping =
		tasks_mapping(runtime->context->tasks, runtime->process, rest.first->ip);
	struct code_copy *copy = mapping ? map_get_pointer(&keeper->copies, mapping->id) : NULL;
	if (!copy)
		return code_keep(keeper, runtime, rest, NULL);
	struct visit_run run = {rest.first, rest.first + 1};
	while (run.end < rest.end &&
	       tasks_mapping(runtime->context->tasks, runtime->process, run.end->ip) == mapping)
		run.end++;
	if (!bytes_remain(runtime, mapping_kept_code(mapping), run) ||
	    (runtime->vm && !hotspot_code_remains(runtime->vm, &copy->origin)))
		return code_keep(keeper, runtime, rest, copy);
	copy->checked_round = keeper->round;
	return run;
}

void code_keeper_visit(struct code_keeper *keeper, struct runtime *runtime,
                       const struct code_visit *visits, size_t count)
{
	for (struct visit_run rest = {visits, visits + count}; rest.first < rest.end;)
		rest.first = visit_cover(keeper, runtime, rest).end;
}

void code_keeper_free(struct code_keeper *keeper)
{
	map_for_each(entry, &keeper->copies)
		free(entry->pointer);
	map_free(&keeper->copies);
}
