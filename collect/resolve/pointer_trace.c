#include "collect/resolve/pointer_trace.h"

#include "collect/resolve/known_pointers.h"

enum {
	DEFINITION_DEPTH_LIMIT = 24,
	DEFINITION_LIMIT = 8, /* that reach one use */
	WORK_LIMIT = 4 << 20, /* variable places looked at for one access, give or take */
	POINTER_BYTES = 8,
};

/* An instruction whose result is being worked out, and which a loop can lead back to. */
struct open_definition {
	size_t index;
	bool reached, has_guess;
	struct pointer guess;
};

struct trace {
	const struct traced_function *function;
	const struct traced_frame *caller;
	struct open_definition open[DEFINITION_DEPTH_LIMIT];
	size_t depth;
	size_t work;
};

/* The instructions that may last have set a register or a slot of the frame. */
struct definitions {
	size_t indexes[DEFINITION_LIMIT];
	size_t count;
	bool from_entry, from_unknown;
	/* What variables say on the one way into the use, and on any way. */
	struct testimony near, anywhere;
};

static struct pointer trace_storage(struct trace *trace, size_t index, struct storage storage);

static const struct x86_instruction *instruction_at(const struct trace *trace, size_t index)
{
	return &trace->function->code->instructions.items[index];
}

static bool instruction_slot(const struct trace *trace, const struct x86_instruction *instruction,
                             struct storage *slot)
{
	const struct x86_memory *memory = &instruction->memory;
	if (memory->opaque || !x86_function_is_frame_access(trace->function->code, instruction))
		return false;
	*slot = storage_in_memory(trace->function->binary, instruction->address, memory->base,
	                          memory->displacement);
	return true;
}

/* Whether the function lets others change the slot: it takes its address or its variable's. */
static bool slot_escapes(struct trace *trace, size_t index, struct storage slot)
{
	const struct x86_function *code = trace->function->code;
	struct pointer local =
		pointer_to_local(trace->function, instruction_at(trace, index)->address, slot);
	trace->work += code->instructions.count;
	vector_for_each(instruction, &code->instructions) {
		struct storage taken = {0};
		if (instruction->operation == X86_MOVE &&
		    x86_operand_is(&instruction->operands[1], X86_RSP) &&
		    !x86_operand_is(&instruction->operands[0], X86_RBP))
			taken = storage_in_memory(trace->function->binary, instruction->address,
			                          X86_RSP, 0);
		else if (instruction->operation != X86_LEA ||
		         !instruction_slot(trace, instruction, &taken))
			continue;
		if (taken.base == slot.base && taken.offset <= slot.offset &&
		    taken.offset >= slot.offset - local.offset)
			return true;
	}
	return false;
}

static bool instruction_writes(const struct trace *trace, const struct x86_instruction *instruction,
                               struct storage storage, bool escapes)
{
	if (storage.base != BASE_FRAME && instruction->written & X86_BIT(storage.base))
		return true;
	if (!storage.in_memory)
		return false;
	struct storage slot;
	if (instruction->flow == X86_FLOW_CALL)
		return escapes;
	if (!(instruction->memory.op & OP_STORE))
		return false;
	if (!instruction_slot(trace, instruction, &slot) ||
	    instruction->memory.index != X86_NO_REGISTER)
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

static void definitions_find(struct trace *trace, size_t use, struct storage storage,
                             struct definitions *found)
{
	const struct traced_function *function = trace->function;
	bool escapes = storage.in_memory && slot_escapes(trace, use, storage), one_way = true;
	AUTO_MAP struct map seen = {0};
	AUTO_VECTOR VECTOR(size_t) pending = {0};
	vector_push(&pending, use);
	map_entry(&seen, use)->value = true;
	while (pending.count && trace->work < WORK_LIMIT) {
		size_t index = pending.items[--pending.count], count = 0;
		trace->work += function->places.count + 100;
		testimony_hear(&found->anywhere, function, instruction_at(trace, index)->address,
		               storage);
		if (one_way)
			found->near = found->anywhere;
		bool open = function->code->entries[index].open;
		found->from_entry |= !index;
		found->from_unknown |= open && index;
		const uint32_t *before = x86_function_predecessors(function->code, index, &count);
		one_way &= count == 1 && !open;
		for (size_t i = 0; i < count; i++) {
			if (instruction_writes(trace, instruction_at(trace, before[i]), storage,
			                       escapes)) {
				definitions_add(found, before[i]);
			} else if (!map_get(&seen, before[i])) {
				map_entry(&seen, before[i])->value = true;
				vector_push(&pending, before[i]);
			}
		}
	}
	found->from_unknown |= pending.count > 0;
}

static struct pointer trace_register(struct trace *trace, size_t index, uint8_t reg)
{
	if (reg == X86_NO_REGISTER)
		return pointer_constant(0);
	return trace_storage(trace, index, (struct storage){.base = reg});
}

/* In code that is not position independent, a global's address is a plain constant. */
static struct pointer constant_or_global(const struct trace *trace, int64_t number)
{
	struct binary *binary = trace->function->binary;
	struct pointer global =
		binary->is_fixed ? pointer_to_global(binary, (uint64_t)number) : POINTER_UNKNOWN;
	return global.type ? global : pointer_constant(number);
}

static struct pointer trace_address(struct trace *trace, size_t index)
{
	const struct x86_instruction *instruction = instruction_at(trace, index);
	const struct x86_memory *memory = &instruction->memory;
	struct storage slot;
	if (memory->opaque)
		return POINTER_UNKNOWN;
	if (memory->base == X86_BIAS)
		return pointer_to_global(trace->function->binary, (uint64_t)memory->displacement);
	struct pointer displacement = constant_or_global(trace, memory->displacement);
	struct pointer base =
		instruction_slot(trace, instruction, &slot)
			? pointer_to_local(trace->function, instruction->address, slot)
			: pointer_add(trace_register(trace, index, memory->base), displacement);
	return pointer_add(
		base, pointer_scale(trace_register(trace, index, memory->index), memory->scale));
}

static struct pointer trace_operand(struct trace *trace, size_t index, size_t number)
{
	const struct x86_instruction *instruction = instruction_at(trace, index);
	const struct x86_operand *operand = &instruction->operands[number];
	struct storage slot;
	if (operand->kind == X86_OPERAND_IMMEDIATE)
		return constant_or_global(trace, instruction->immediate);
	if (x86_operand_is(operand, X86_RSP))
		return pointer_to_local(trace->function, instruction->address,
		                        storage_in_memory(trace->function->binary,
		                                          instruction->address, X86_RSP, 0));
	if (operand->kind == X86_OPERAND_REGISTER && operand->size >= 4) {
		struct pointer value = trace_register(trace, index, operand->reg);
		return value.type && operand->size < POINTER_BYTES ? POINTER_UNKNOWN : value;
	}
	if (operand->kind != X86_OPERAND_MEMORY || operand->size != POINTER_BYTES)
		return POINTER_UNKNOWN;
	if (instruction->memory.index == X86_NO_REGISTER &&
	    instruction_slot(trace, instruction, &slot))
		return trace_storage(trace, index, slot);
	if (instruction->memory.base == X86_BIAS)
		return pointer_in_global(trace->function->binary,
		                         (uint64_t)instruction->memory.displacement);
	return pointer_load(trace_address(trace, index));
}

/* Whether STORAGE, which the instruction changes, is all of its first operand. */
static bool instruction_sets(const struct trace *trace, const struct x86_instruction *instruction,
                             struct storage storage)
{
	const struct x86_operand *result = &instruction->operands[0];
	struct storage slot;
	if (!storage.in_memory)
		return x86_operand_is(result, storage.base) && result->size >= 4;
	return result->kind == X86_OPERAND_MEMORY && result->size == POINTER_BYTES &&
	       instruction->memory.index == X86_NO_REGISTER &&
	       instruction_slot(trace, instruction, &slot) && slot.offset == storage.offset;
}

static struct pointer trace_result(struct trace *trace, size_t index, struct storage storage)
{
	const struct x86_instruction *instruction = instruction_at(trace, index);
	const struct x86_operand *operands = instruction->operands;
	if (instruction->flow == X86_FLOW_CALL && instruction->target && storage.base == X86_RAX)
		return pointer_returned(trace->function->binary, instruction->target);
	if (!instruction_sets(trace, instruction, storage))
		return POINTER_UNKNOWN;
	switch (instruction->operation) {
	case X86_MOVE:
	case X86_MOVE_SIGNED:
		return trace_operand(trace, index, 1);
	case X86_LEA:
		return trace_address(trace, index);
	case X86_ADD:
		return pointer_add(trace_operand(trace, index, 0), trace_operand(trace, index, 1));
	case X86_SUBTRACT:
		return pointer_add(trace_operand(trace, index, 0),
		                   pointer_scale(trace_operand(trace, index, 1), -1));
	case X86_MULTIPLY:
		return operands[2].kind == X86_OPERAND_IMMEDIATE
		               ? pointer_scale(trace_operand(trace, index, 1),
		                               instruction->immediate)
		               : POINTER_UNKNOWN;
	case X86_SHIFT_LEFT:
		return operands[1].kind == X86_OPERAND_IMMEDIATE &&
		                       (uint64_t)instruction->immediate < 32
		               ? pointer_scale(trace_operand(trace, index, 0),
		                               INT64_C(1) << instruction->immediate)
		               : POINTER_UNKNOWN;
	case X86_XOR:
		return x86_operand_is(&operands[1], storage.base) ? pointer_constant(0)
		                                                  : POINTER_UNKNOWN;
	default:
		return POINTER_UNKNOWN;
	}
}

/*
 * False if the definition is already being worked out and there is no guess yet. A loop is
 * followed twice: first as if it did not run, then with that as the guess, which shows its step.
 */
static bool trace_definition(struct trace *trace, size_t index, struct storage storage,
                             struct pointer *value)
{
	for (struct open_definition *open = trace->open; open < trace->open + trace->depth;
	     open++) {
		if (open->index == index) {
			open->reached = true;
			*value = open->guess;
			return open->has_guess;
		}
	}
	*value = POINTER_UNKNOWN;
	if (trace->depth == DEFINITION_DEPTH_LIMIT || trace->work >= WORK_LIMIT)
		return true;
	struct open_definition *open = &trace->open[trace->depth++];
	*open = (struct open_definition){.index = index};
	*value = trace_result(trace, index, storage);
	if (open->reached) {
		*open = (struct open_definition){index, true, true, *value};
		*value = pointer_either(*value, trace_result(trace, index, storage));
	}
	trace->depth--;
	return true;
}

/* Where the code's account and the variables' differ, the program made a cast. */
static struct pointer pointer_confirmed(struct pointer traced, const struct testimony *testimony)
{
	struct pointer widest = testimony->pointer;
	if (testimony->contradictory)
		return POINTER_UNKNOWN;
	if (!widest.type)
		return traced;
	pointer_widest(traced, testimony->pointer, &widest);
	return widest;
}

static struct pointer confirmed_at(const struct trace *trace, uint64_t address,
                                   struct storage storage, struct pointer traced)
{
	struct testimony testimony = {0};
	testimony_hear(&testimony, trace->function, address, storage);
	return pointer_confirmed(traced, &testimony);
}

/* The value that STORAGE has as the function starts. */
static struct pointer trace_argument(struct trace *trace, struct storage storage)
{
	const struct traced_frame *frame = trace->caller;
	struct pointer passed = POINTER_UNKNOWN;
	if (frame && !storage.in_memory) {
		struct trace outer = {
			.function = frame->function, .caller = frame->caller, .work = trace->work};
		passed = trace_storage(&outer, frame->index, storage);
		trace->work = outer.work;
	}
	/* An index is best left unknown: a constant one would not show that there is an array. */
	if (!passed.type)
		passed = POINTER_UNKNOWN;
	return confirmed_at(trace, instruction_at(trace, 0)->address, storage, passed);
}

/* The same for uses that the same definitions reach. */
static uint64_t definitions_identity(const struct trace *trace, const struct definitions *found,
                                     struct storage storage)
{
	uint64_t identity =
		hash_mix((uintptr_t)trace->function + storage.base) + (uint64_t)storage.offset;
	for (size_t i = 0; i < found->count; i++)
		identity += hash_mix(found->indexes[i] + 1);
	return identity;
}

/* The value in STORAGE just before the instruction with that index. */
static struct pointer trace_storage(struct trace *trace, size_t index, struct storage storage)
{
	struct definitions found = {0};
	definitions_find(trace, index, storage, &found);
	bool any = found.from_entry || found.from_unknown;
	struct pointer value = POINTER_UNKNOWN;
	if (found.from_entry && !found.from_unknown)
		value = trace_argument(trace, storage);
	for (size_t i = 0; i < found.count && !found.from_unknown; i++) {
		struct pointer defined;
		if (!trace_definition(trace, found.indexes[i], storage, &defined))
			continue;
		defined = confirmed_at(trace,
		                       x86_instruction_end(instruction_at(trace, found.indexes[i])),
		                       storage, defined);
		value = any ? pointer_either(value, defined) : defined;
		any = true;
	}
	bool one_source = !found.from_unknown && found.count + found.from_entry == 1;
	value = pointer_confirmed(
		value, one_source && !found.anywhere.contradictory ? &found.anywhere : &found.near);
	if (!value.unknown)
		value.unknown = definitions_identity(trace, &found, storage);
	return value;
}

struct pointer trace_memory_operand(const struct traced_frame *frame)
{
	struct trace trace = {.function = frame->function, .caller = frame->caller};
	return trace_address(&trace, frame->index);
}
