#include "collect/naming/kernel_function.h"

#include "collect/naming/definitions.h"

static void mark_reachable(const struct flow_graph *code, bool *reachable)
{
	reachable[0] = true;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t index = 1; index < code->instructions.count; index++) {
			size_t count = 0;
			const uint32_t *before = flow_graph_predecessors(code, index, &count);
			for (size_t i = 0; i < count && !reachable[index]; i++)
				changed |= reachable[index] = reachable[before[i]];
		}
	}
}

/*
 * Tracepoints that are off, fixups and cold parts join the code from places that cannot be seen.
 * They bring the same variables as the ways that can.
 */
static void unseen_ways_drop(struct flow_graph *code)
{
	AUTO_FREE bool *reachable = memory_zeroed(code->instructions.count, sizeof(bool));
	mark_reachable(code, reachable);
	for (size_t index = 1; index < code->instructions.count; index++) {
		struct flow_entry *entry = &code->entries[index];
		uint32_t *before = code->predecessors + entry->first, kept = 0;
		if (!reachable[index])
			continue;
		for (uint32_t i = 0; i < entry->count; i++)
			if (reachable[before[i]])
				before[kept++] = before[i];
		*entry = (struct flow_entry){entry->first, kept, .open = false};
	}
}

/* PLACE holds just before the instruction at INDEX. So it did since it was set, and in its source.
 */
static void place_spread_back(struct traced_function *function, size_t index,
                              struct variable_place place)
{
	const struct flow_graph *code = &function->code;
	place.start = traced_instruction(function, index)->address;
	place.end = place.start + 1;
	for (; index; index--) {
		size_t count = 0;
		const uint32_t *before = flow_graph_predecessors(code, index, &count);
		const struct flow_instruction *earlier = traced_instruction(function, index - 1);
		/* Before a branch, the pointer may yet turn out to be of another type. */
		if (count != 1 || *before != index - 1 || earlier->flow == FLOW_JUMP)
			break;
		if (instruction_changes(earlier, place.storage.base)) {
			if (earlier->effect != EFFECT_COPY ||
			    earlier->left.kind != OPERAND_REGISTER ||
			    earlier->left.size != POINTER_BYTES)
				break;
			vector_push(&function->places, place);
			place.storage.base = earlier->left.reg;
			place.end = earlier->address + earlier->length + 1;
		}
		place.start = earlier->address;
	}
	vector_push(&function->places, place);
}

/* What is passed to a function has the type of its parameter. */
static void arguments_place(struct traced_function *function, size_t call)
{
	AUTO_VECTOR variable_places parameters = {0};
	function->declarations->read_places(
		function->binary, traced_instruction(function, call)->target, &parameters);
	vector_for_each(parameter, &parameters) {
		const struct type *pointee =
			type_pointee_at(function->declarations->variable_type(function->binary,
		                                                              parameter->variable),
		                        0);
		if (pointee && !type_is_leaf(pointee))
			place_spread_back(function, call, *parameter);
	}
}

void kernel_function_complete(struct traced_function *function)
{
	if (!function->code.instructions.count)
		return;
	unseen_ways_drop(&function->code);
	for (size_t index = 0, inside = 0; index < function->code.instructions.count; index++) {
		uint64_t target = traced_instruction(function, index)->target;
		if (target && !flow_graph_find(&function->code, target, &inside))
			arguments_place(function, index);
	}
}
