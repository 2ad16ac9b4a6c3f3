#include "collect/naming/pointer_trace.h"

#include "collect/naming/definitions.h"
#include "collect/naming/linkage.h"
#include "collect/naming/per_cpu.h"

enum {
	DEFINITION_DEPTH_LIMIT = 24, /* in one function */
	TOTAL_DEPTH_LIMIT = 128,
	ACCESSOR_INSTRUCTIONS = 100, /* a longer function's result is known only by its type */
	COPY_DISTANCE = 16,          /* instructions from a value's arrival to its variable */
};

/* An instruction whose result is being worked out, and which a loop can lead back to. */
struct open_definition {
	size_t index;
	bool reached, has_guess;
	struct pointer guess;
};

/*
 * The value of a copy of an open definition that has no guess yet, such as a reload in a loop of
 * what was spilled there. It says nothing of what enters the loop. Arithmetic makes it unknown.
 */
#define POINTER_PENDING ((struct pointer){.stride = 1, .spread = SIZE_UNBOUNDED})

/* Spent on one access, in all functions together. */
struct effort {
	size_t work, depth;
};

struct trace {
	const struct traced_function *function;
	struct effort *effort;
	struct trace *caller; /* NULL if unknown */
	size_t call;          /* the index of the caller's instruction */
	bool for_result;      /* the caller wants to know what is returned */
	struct open_definition open[DEFINITION_DEPTH_LIMIT];
	size_t depth;
};

static struct pointer trace_storage(struct trace *trace, size_t index, struct storage storage);

static const struct flow_instruction *instruction_at(const struct trace *trace, size_t index)
{
	return traced_instruction(trace->function, index);
}

static struct pointer trace_register(struct trace *trace, size_t index, uint8_t reg)
{
	if (reg == NO_REGISTER)
		return pointer_constant(0);
	return trace_storage(trace, index, (struct storage){.base = reg});
}

/* In code that is not position independent, a global's address is a plain constant. */
static struct pointer constant_or_global(const struct trace *trace, int64_t number)
{
	struct pointer global = trace->function->binary->is_fixed
	                                ? pointer_to_global(trace->function, (uint64_t)number)
	                                : POINTER_UNKNOWN;
	return global.type ? global : pointer_constant(number);
}

static struct pointer trace_address(struct trace *trace, size_t index)
{
	const struct flow_instruction *instruction = instruction_at(trace, index);
	const struct memory_operand *memory = &instruction->memory;
	struct storage slot;
	if (memory->opaque)
		return POINTER_UNKNOWN;
	struct pointer base;
	if (memory->base == BASE_BINARY)
		base = pointer_to_global(trace->function, (uint64_t)memory->displacement);
	else if (memory->base == BASE_THREAD)
		base = pointer_to_thread_local(trace->function, memory->displacement);
	else if (instruction_slot(trace->function, instruction, &slot))
		base = pointer_to_local(trace->function, instruction->address, slot);
	else
		base = pointer_add(trace_register(trace, index, memory->base),
		                   constant_or_global(trace, memory->displacement));
	if (memory->index == NO_REGISTER && memory->base >= BASE_BINARY)
		return base;
	struct pointer scaled =
		pointer_scale(trace_register(trace, index, memory->index), memory->scale);
	return per_cpu_resolve(trace->function, per_cpu_add(base, scaled));
}

static struct pointer trace_operand(struct trace *trace, size_t index,
                                    const struct operand *operand);

/* Unoptimized code reads back what it has just put in an object, as std::lock_guard does. */
static struct pointer trace_just_stored(struct trace *trace, size_t index)
{
	const struct memory_operand *load = &instruction_at(trace, index)->memory;
	for (size_t at = index; at && index - at < COPY_DISTANCE; at--) {
		const struct flow_instruction *store = instruction_at(trace, at - 1);
		if (trace->function->code.entries[at].count != 1 || store->flow != FLOW_NEXT)
			break;
		if (!(store->memory.op & OP_STORE))
			continue;
		if (store->effect != EFFECT_COPY || store->memory.size != POINTER_BYTES ||
		    store->memory.displacement != load->displacement ||
		    store->memory.index != NO_REGISTER || load->index != NO_REGISTER)
			break;
		struct pointer written = trace_register(trace, at - 1, store->memory.base);
		struct pointer read = trace_register(trace, index, load->base);
		if (read.type && !read.stride && !memcmp(&read, &written, sizeof(read)))
			return trace_operand(trace, at - 1, &store->left);
		break;
	}
	return POINTER_UNKNOWN;
}

static struct pointer trace_operand(struct trace *trace, size_t index,
                                    const struct operand *operand)
{
	const struct flow_instruction *instruction = instruction_at(trace, index);
	struct storage slot;
	if (operand->kind == OPERAND_CONSTANT)
		return constant_or_global(trace, operand->constant);
	if (operand_is(operand, trace->function->architecture->stack_pointer.dwarf))
		return pointer_to_local(
			trace->function, instruction->address,
			storage_at_stack_top(trace->function, instruction->address));
	if (operand->kind == OPERAND_REGISTER && operand->size >= 4) {
		struct pointer value = trace_register(trace, index, operand->reg);
		return value.type && operand->size < POINTER_BYTES ? POINTER_UNKNOWN : value;
	}
	if (operand->kind != OPERAND_MEMORY || operand->size != POINTER_BYTES)
		return POINTER_UNKNOWN;
	if (instruction->memory.index == NO_REGISTER &&
	    instruction_slot(trace->function, instruction, &slot))
		return trace_storage(trace, index, slot);
	struct pointer cpu_offset;
	if (per_cpu_offset_load(trace->function, &instruction->memory, &cpu_offset))
		return cpu_offset;
	if (instruction->memory.base == BASE_BINARY && instruction->memory.index == NO_REGISTER)
		return pointer_in_global(trace->function,
		                         (uint64_t)instruction->memory.displacement);
	struct pointer loaded = pointer_load(trace_address(trace, index));
	if (loaded.type)
		pointer_widest(trace_just_stored(trace, index), loaded, &loaded);
	return loaded;
}

/* Whether STORAGE, which the instruction changes, is all of its first operand. */
static bool instruction_sets(const struct trace *trace, const struct flow_instruction *instruction,
                             struct storage storage)
{
	const struct operand *result = &instruction->result;
	struct storage slot;
	if (!storage.in_memory)
		return operand_is(result, storage.base) && result->size >= 4;
	return result->kind == OPERAND_MEMORY && result->size == POINTER_BYTES &&
	       instruction->memory.index == NO_REGISTER &&
	       instruction_slot(trace->function, instruction, &slot) &&
	       slot.offset == storage.offset;
}

/* Whether the instruction leaves the function for another, which then gives the result. */
static bool instruction_is_tail_call(const struct trace *trace, size_t index)
{
	const struct flow_instruction *jump = instruction_at(trace, index);
	return jump->flow == FLOW_JUMP &&
	       !flow_graph_find(&trace->function->code, jump->target, &index);
}

static struct pointer trace_returns(struct trace *trace)
{
	struct pointer result = POINTER_UNKNOWN;
	for (size_t i = 0; i < trace->function->code.instructions.count; i++) {
		if (instruction_is_tail_call(trace, i))
			return POINTER_UNKNOWN;
		if (instruction_at(trace, i)->flow != FLOW_RETURN)
			continue;
		struct pointer value =
			trace_register(trace, i, trace->function->architecture->result_register);
		result = result.type ? pointer_either(result, value) : value;
		if (!result.type)
			return POINTER_UNKNOWN;
	}
	result.unknown = 0;
	return result;
}

/* Unoptimized code calls operator[] and its like, whose result says more than their type does. */
static struct pointer trace_call(struct trace *trace, size_t index)
{
	const struct traced_function *function = trace->function;
	uint64_t address = link_call_target(function, index).address;
	struct pointer result = pointer_returned(function, address);
	const struct traced_function *callee =
		traced_function_at(function->known, function->binary, address);
	if (callee && callee->code.instructions.count <= ACCESSOR_INSTRUCTIONS &&
	    traced_instruction(callee, 0)->address == address) {
		struct trace inner = {callee, trace->effort, trace, index, .for_result = true};
		pointer_widest(trace_returns(&inner), result, &result);
	}
	return result;
}

static struct pointer trace_result(struct trace *trace, size_t index, struct storage storage)
{
	const struct flow_instruction *instruction = instruction_at(trace, index);
	const struct operand *left = &instruction->left, *right = &instruction->right;
	if (instruction->flow == FLOW_CALL &&
	    storage.base == trace->function->architecture->result_register)
		return trace_call(trace, index);
	if (!instruction_sets(trace, instruction, storage))
		return POINTER_UNKNOWN;
	switch (instruction->effect) {
	case EFFECT_COPY:
		return trace_operand(trace, index, left);
	case EFFECT_ADDRESS:
		return trace_address(trace, index);
	case EFFECT_ADD:
		return per_cpu_resolve(trace->function,
		                       per_cpu_add(trace_operand(trace, index, left),
		                                   trace_operand(trace, index, right)));
	case EFFECT_SUBTRACT:
		return pointer_add(trace_operand(trace, index, left),
		                   pointer_scale(trace_operand(trace, index, right), -1));
	case EFFECT_SCALE:
		return pointer_scale(trace_operand(trace, index, left), right->constant);
	default:
		return POINTER_UNKNOWN;
	}
}

/*
 * False if the definition, or what it copies, is being worked out and has no guess yet. A loop is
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
	if (trace->depth == DEFINITION_DEPTH_LIMIT || trace->effort->depth == TOTAL_DEPTH_LIMIT ||
	    trace->effort->work >= WORK_LIMIT)
		return true;
	trace->effort->depth++;
	struct open_definition *open = &trace->open[trace->depth++];
	*open = (struct open_definition){.index = index};
	*value = trace_result(trace, index, storage);
	if (open->reached) {
		*open = (struct open_definition){index, true, true, *value};
		*value = pointer_either(*value, trace_result(trace, index, storage));
	}
	trace->depth--;
	trace->effort->depth--;
	return value->spread != POINTER_PENDING.spread;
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

/* Unoptimized code goes on using a temporary after copying its value into a variable. */
static void testimony_hear_copies(struct testimony *testimony, const struct trace *trace,
                                  size_t first, uint8_t reg)
{
	size_t end = MINIMUM(first + COPY_DISTANCE, trace->function->code.instructions.count);
	for (size_t i = first; i < end; i++) {
		const struct flow_instruction *copy = instruction_at(trace, i);
		struct storage slot;
		if (copy->flow != FLOW_NEXT || instruction_changes(copy, reg))
			return;
		if (copy->effect == EFFECT_COPY && operand_is(&copy->left, reg) &&
		    copy->memory.size == POINTER_BYTES && copy->memory.index == NO_REGISTER &&
		    instruction_slot(trace->function, copy, &slot))
			testimony_hear(testimony, trace->function, copy->address + copy->length,
			               slot);
	}
}

/* TRACED is the value that STORAGE has been given just before the instruction with that index. */
static struct pointer confirmed_at(const struct trace *trace, size_t index, struct storage storage,
                                   struct pointer traced)
{
	struct testimony testimony = {0};
	if (index < trace->function->code.instructions.count)
		testimony_hear(&testimony, trace->function, instruction_at(trace, index)->address,
		               storage);
	if (!traced.type && !testimony.pointer.type && !storage.in_memory)
		testimony_hear_copies(&testimony, trace, index, storage.base);
	return pointer_confirmed(traced, &testimony);
}

/* The value that STORAGE has as the function starts. */
static struct pointer trace_argument(struct trace *trace, struct storage storage)
{
	struct pointer passed = POINTER_UNKNOWN;
	if (trace->caller && !storage.in_memory)
		passed = trace_storage(trace->caller, trace->call, storage);
	/* An index is best left unknown: a constant one would not show that there is an array. */
	if (!passed.type && !trace->for_result)
		passed = POINTER_UNKNOWN;
	return confirmed_at(trace, 0, storage, passed);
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

static bool pointer_is_null(struct pointer pointer)
{
	return !pointer.type && !pointer.offset && !pointer.stride;
}

/* No variable says what the kernel's registers hold, so it helps that NULL is never followed. */
static struct pointer pointer_merge(const struct trace *trace, struct pointer a, struct pointer b)
{
	if (trace->function->binary->kernel_files && (a.type || b.type) &&
	    (pointer_is_null(a) || pointer_is_null(b)))
		return a.type ? a : b;
	return pointer_either(a, b);
}

/* The value in STORAGE just before the instruction with that index. */
static struct pointer trace_storage(struct trace *trace, size_t index, struct storage storage)
{
	struct definitions found = {0};
	definitions_find(trace->function, index, storage, &trace->effort->work, &found);
	bool any = found.from_entry || found.from_unknown;
	struct pointer value = POINTER_UNKNOWN;
	if (found.from_entry && !found.from_unknown)
		value = trace_argument(trace, storage);
	for (size_t i = 0; i < found.count && !found.from_unknown; i++) {
		struct pointer defined;
		if (!trace_definition(trace, found.indexes[i], storage, &defined))
			continue;
		defined = confirmed_at(trace, found.indexes[i] + 1, storage, defined);
		value = any ? pointer_merge(trace, value, defined) : defined;
		any = true;
	}
	if (!any && found.count)
		value = POINTER_PENDING;
	bool one_source = !found.from_unknown && found.count + found.from_entry == 1;
	value = pointer_confirmed(
		value, one_source && !found.anywhere.contradictory ? &found.anywhere : &found.near);
	if (!value.unknown)
		value.unknown = definitions_identity(trace, &found, storage);
	return value;
}

static struct trace *traces_link(const struct traced_frame *frames, size_t count,
                                 struct effort *effort)
{
	struct trace *traces = memory_zeroed(count, sizeof(*traces));
	traces[0] = (struct trace){.function = frames[0].function, .effort = effort};
	for (size_t i = 1; i < count; i++) {
		traces[i] = (struct trace){.function = frames[i].function, .effort = effort};
		traces[i - 1].caller = &traces[i];
		traces[i - 1].call = frames[i].index;
	}
	return traces;
}

struct pointer trace_first_argument(const struct traced_frame *frames, size_t count)
{
	struct effort effort = {0};
	AUTO_FREE struct trace *traces = traces_link(frames, count, &effort);
	return trace_register(traces, frames->index,
	                      frames->function->architecture->argument_registers[0]);
}

struct pointer trace_memory_operand(const struct traced_frame *frames, size_t count)
{
	struct effort effort = {0};
	AUTO_FREE struct trace *traces = traces_link(frames, count, &effort);
	return trace_address(traces, frames->index);
}
