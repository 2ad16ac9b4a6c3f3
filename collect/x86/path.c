#include "collect/x86/path.h"

enum {
	ENTRY_BLOCK_LIMIT = 32,
	GAP_LIMIT = 512,
};

typedef VECTOR(uint32_t) index_list;

const uint32_t *x86_path_sources(const struct x86_path *path, size_t *count)
{
	const struct x86_function *function = path->function;
	uint32_t oldest = path->steps[path->count - 1];
	const uint32_t *sources = x86_function_predecessors(function, oldest, count);
	if (function->entries[oldest].open || path->count == X86_PATH_LIMIT)
		*count = 0;
	for (size_t source = 0; source < *count; source++)
		if (function->instructions.items[sources[source]].flow == X86_FLOW_CALL)
			*count = 0;
	return sources;
}

void x86_path_extend(struct x86_path *path)
{
	for (;;) {
		size_t count = 0;
		const uint32_t *sources = x86_path_sources(path, &count);
		if (count != 1)
			return;
		path->steps[path->count++] = *sources;
	}
}

/* Lists the instructions from FIRST on that lead to START, nearest first; false past LIMIT. */
static bool list_leading_to(const struct x86_function *function, uint32_t start, size_t first,
                            size_t limit, index_list *list)
{
	AUTO_MAP struct map seen = {0};
	for (size_t done = 0; done <= list->count && list->count < limit; done++) {
		size_t count = 0;
		const uint32_t *sources = x86_function_predecessors(
			function, done ? list->items[done - 1] : start, &count);
		for (size_t source = 0; source < count; source++)
			if (sources[source] >= first && !map_entry(&seen, sources[source])->value++)
				vector_push(list, sources[source]);
	}
	return list->count < limit;
}

static size_t entry_block_length(const struct x86_function *function)
{
	size_t limit = MINIMUM(function->instructions.count - 1, ENTRY_BLOCK_LIMIT), length = 0;
	while (length < limit && function->instructions.items[length].flow == X86_FLOW_NEXT &&
	       function->entries[length].count == (length > 0) &&
	       function->entries[length].open == !length)
		length++;
	return length;
}

/*
 * Unoptimized code keeps its arguments in frame slots, which a sample may not reach. Those that
 * nothing has changed still equal the registers that they came in.
 */
static void trace_entry_block(const struct x86_function *function, uint32_t start,
                              struct x86_trace *trace)
{
	size_t length = entry_block_length(function);
	AUTO_VECTOR index_list gap = {0};
	if (!function->frame_start || function->frame_escapes || length < function->frame_start ||
	    start < length || function->entries[start].open ||
	    !list_leading_to(function, start, length, GAP_LIMIT, &gap))
		return;
	vector_for_each(index, &gap)
		if (function->entries[*index].open)
			return;
	trace->starts_at_entry = true;
	for (size_t index = 0; index < length; index++)
		x86_trace_run(trace, &function->instructions.items[index], 0);
	vector_for_each(index, &gap)
		x86_trace_forget(trace, &function->instructions.items[*index]);
}

void x86_path_trace(const struct x86_path *path, struct x86_trace *trace)
{
	x86_trace_start(trace, path->function);
	uint32_t oldest = path->steps[path->count - 1];
	trace->starts_at_entry = !oldest && !path->function->entries[0].count;
	trace_entry_block(path->function, oldest, trace);
	trace->recent_from = trace->accesses.count;
	for (size_t step = path->count - 1; step > 0; step--)
		x86_trace_run(trace, x86_path_step(path, step),
		              x86_path_step(path, step - 1)->address);
	/* These two can be interrupted half done, with the ip still at their start. */
	const struct x86_instruction *current = x86_path_step(path, 0);
	if (current->repeated || current->operation == X86_SYSCALL)
		x86_trace_forget(trace, current);
	x86_trace_sample(trace, path->lost);
}

/* Of a branch's two ways, the one that is sooner back at START; else straight on. */
static size_t choose_way(const index_list *leading_back, size_t start, size_t next, size_t target)
{
	if (next == start || target == start)
		return start;
	vector_for_each(index, leading_back)
		if (*index == next || *index == target)
			return *index;
	return next;
}

struct x86_way x86_way_from(const struct x86_function *function, size_t start)
{
	AUTO_VECTOR index_list leading_back = {0};
	struct x86_way way = {.steps = {(uint32_t)start}};
	list_leading_to(function, way.steps[0], 0, X86_AHEAD_LIMIT, &leading_back);
	while (way.count < X86_AHEAD_LIMIT) {
		const struct x86_instruction *instruction =
			&function->instructions.items[way.steps[way.count]];
		size_t next = way.steps[way.count] + 1, target = 0;
		bool jumps_inside = x86_function_find(function, instruction->target, &target);
		if (instruction->flow == X86_FLOW_BRANCH && jumps_inside)
			next = choose_way(&leading_back, start, next, target);
		else if (instruction->flow == X86_FLOW_JUMP && jumps_inside)
			next = target;
		else if (instruction->flow >= X86_FLOW_JUMP)
			break;
		if (next == function->instructions.count)
			break;
		way.steps[++way.count] = (uint32_t)next;
		if (next == start || instruction->repeated)
			break;
	}
	return way;
}

void x86_way_trace(const struct x86_way *way, struct x86_trace *trace)
{
	const struct x86_instruction *instructions = trace->function->instructions.items;
	for (size_t step = 0; step < way->count; step++)
		x86_trace_run(trace, &instructions[way->steps[step]],
		              instructions[way->steps[step + 1]].address);
}

bool x86_jump_enters_loop(const struct x86_function *function, size_t from, size_t to)
{
	const struct x86_instruction *instructions = function->instructions.items;
	if (instructions[from].flow != X86_FLOW_JUMP || !instructions[from].target || from >= to)
		return false;
	size_t body = from + 1, count = 0;
	while (body < to && !function->entries[body].count)
		body++;
	/* What calls is often no loop at heart, but a retry after an error. */
	for (size_t index = body; index < to; index++)
		if (instructions[index].flow == X86_FLOW_CALL)
			return false;
	const uint32_t *sources = x86_function_predecessors(function, body, &count);
	for (size_t source = 0; source < count; source++)
		if (sources[source] >= to)
			return true;
	return false;
}
