#include "collect/naming/definitions.h"

bool instruction_slot(const struct traced_function *function,
                      const struct flow_instruction *instruction, struct storage *slot)
{
	const struct memory_operand *memory = &instruction->memory;
	if (!memory->in_frame)
		return false;
	*slot = storage_in_memory(function, instruction->address, memory->base,
	                          memory->displacement);
	return true;
}

/* Whether the function lets others change the slot: it takes its address or its variable's. */
static bool slot_escapes(const struct traced_function *function, size_t index, struct storage slot)
{
	const struct architecture *architecture = function->architecture;
	struct pointer local =
		pointer_to_local(function, traced_instruction(function, index)->address, slot);
	vector_for_each(instruction, &function->code.instructions) {
		struct storage taken = {0};
		if (instruction->effect == EFFECT_COPY &&
		    operand_is(&instruction->left, architecture->stack_pointer.dwarf) &&
		    !operand_is(&instruction->result, architecture->frame_pointer.dwarf))
			taken = storage_at_stack_top(function, instruction->address);
		else if (instruction->effect != EFFECT_ADDRESS ||
		         !instruction_slot(function, instruction, &taken))
			continue;
		if (taken.base == slot.base && taken.offset <= slot.offset &&
		    taken.offset >= slot.offset - local.offset)
			return true;
	}
	return false;
}

static bool instruction_writes(const struct traced_function *function,
                               const struct flow_instruction *instruction, struct storage storage,
                               bool escapes)
{
	if (instruction_changes(instruction, storage.base))
		return true;
	if (!storage.in_memory)
		return false;
	struct storage slot;
	if (instruction->flow == FLOW_CALL)
		return escapes;
	if (!(instruction->memory.op & OP_STORE))
		return false;
	if (!instruction_slot(function, instruction, &slot) ||
	    instruction->memory.index != NO_REGISTER)
		return escapes;
	return slot.base == storage.base && slot.offset < storage.offset + POINTER_BYTES &&
	       storage.offset < slot.offset + instruction->memory.size;
}

static void definitions_add(struct definitions *found, size_t index)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->indexes[i] == index)
			return;
	if (found->count < DEFINITION_LIMIT)
		found->indexes[found->count++] = index;
	else
		found->from_unknown = true;
}

void definitions_find(const struct traced_function *function, size_t use, struct storage storage,
                      size_t *work, struct definitions *found)
{
	bool escapes = storage.in_memory && slot_escapes(function, use, storage), one_way = true;
	*work += storage.in_memory ? function->code.instructions.count : 0;
	AUTO_MAP struct map seen = {0};
	AUTO_VECTOR VECTOR(size_t) pending = {0};
	vector_push(&pending, use);
	map_entry(&seen, use)->value = true;
	while (pending.count && *work < WORK_LIMIT) {
		size_t index = pending.items[--pending.count], count = 0;
		*work += function->places.count + 100;
		testimony_hear(&found->anywhere, function,
		               traced_instruction(function, index)->address, storage);
		if (one_way)
			found->near = found->anywhere;
		bool open = function->code.entries[index].open;
		found->from_entry |= !index;
		found->from_unknown |= open && index;
		const uint32_t *before = flow_graph_predecessors(&function->code, index, &count);
		one_way &= count == 1 && !open;
		for (size_t i = 0; i < count; i++) {
			if (instruction_writes(function, traced_instruction(function, before[i]),
			                       storage, escapes)) {
				definitions_add(found, before[i]);
			} else if (!map_get(&seen, before[i])) {
				map_entry(&seen, before[i])->value = true;
				vector_push(&pending, before[i]);
			}
		}
	}
	found->from_unknown |= pending.count > 0;
}
