#include "collect/resolve/access_types.h"

#include "collect/resolve/linkage.h"
#include "collect/resolve/units.h"

void access_types_free(struct access_types *cache)
{
	map_for_each(entry, &cache->functions) {
		struct traced_function *function = entry->pointer;
		if (function->code)
			x86_function_free(function->code);
		vector_free(&function->places);
		free(function);
	}
	vector_for_each(target, &cache->targets) {
		free((*target)->path);
		free(*target);
	}
	map_free(&cache->functions);
	vector_free(&cache->targets);
	dictionary_free(&cache->keys);
}

static const uint8_t *constants_read(const void *binary, uint64_t address, size_t size)
{
	return binary_constant_bytes(binary, address, size);
}

static struct traced_function *function_read(const struct function_code *code)
{
	struct traced_function *function = memory_zeroed(1, sizeof(*function));
	function->binary = code->binary;
	uint64_t start = code->start - code->bias;
	function->code = x86_function_decode(code->bytes, code->size, start,
	                                     &(struct x86_constants){constants_read, code->binary});
	struct scopes scopes;
	units_scopes(binary_units(code->binary), start, &scopes);
	if (!scopes.count)
		return function;
	/* A part that the compiler split off as cold is not entered with the arguments. */
	Dwarf_Addr base = 0, entry = 0, end = 0;
	dwarf_ranges(scopes.entries, 0, &base, &entry, &end);
	variable_places_read(scopes.entries, entry, &function->places);
	return function;
}

/* Finds the instruction that has the byte at PLACE; false if its function cannot be decoded. */
static bool frame_find(struct access_types *cache, const struct code_place *place,
                       struct traced_frame *frame)
{
	struct function_code code;
	if (!binaries_function_code(cache->binaries, place, &code))
		return false;
	struct map_entry *entry = map_entry(&cache->functions, (uintptr_t)code.bytes);
	if (!entry->pointer)
		entry->pointer = function_read(&code);
	*frame = (struct traced_frame){.function = entry->pointer};
	for (uint64_t back = 0; frame->function->code && back < X86_INSTRUCTION_BYTES; back++)
		if (x86_function_find(frame->function->code, place->ip - code.bias - back,
		                      &frame->index))
			return true;
	return false;
}

static void frames_add_callers(struct access_types *cache, const struct line_touch *touch,
                               struct traced_frame *frames)
{
	for (size_t i = 0; i < touch->caller_count; i++) {
		struct traced_frame *caller = &frames[i + 1];
		if (!frame_find(cache, &touch->callers[i], caller) ||
		    !link_call_enters(caller->function, caller->index, frames[i].function))
			return;
		frames[i].caller = caller;
	}
}

/* A push, a call or a string instruction makes two accesses, and a sample may be of either. */
static bool instruction_has_one_access(const struct x86_instruction *instruction)
{
	return instruction->memory.op != OP_UNKNOWN && instruction->flow != X86_FLOW_CALL &&
	       instruction->operation != X86_PUSH && instruction->operation != X86_POP &&
	       instruction->operation != X86_STRING;
}

/* An access must start in a member, and one through a pointer to a scalar must be of all of it. */
static bool target_takes(const struct target *target, uint64_t size)
{
	static const struct type byte = {.name = "", .size = 1};
	if (!target->type->members.count && target->type->kind != TYPE_ARRAY)
		return target->outer || type_has_leaf(target->type, target->offset, size);
	return type_contains(target->type, target->offset, &byte);
}

static struct target target_find(struct access_types *cache, const struct line_touch *touch)
{
	struct traced_frame frames[1 + TOUCH_CALLER_LIMIT];
	if (!frame_find(cache, &touch->code, frames))
		return (struct target){0};
	const struct x86_instruction *access =
		&frames->function->code->instructions.items[frames->index];
	if (!instruction_has_one_access(access))
		return (struct target){0};
	frames_add_callers(cache, touch, frames);
	struct target target = pointer_target(trace_memory_operand(frames));
	if (target.type && !target_takes(&target, access->memory.size))
		target.type = NULL;
	return target;
}

const struct target *access_types_find(struct access_types *cache, const struct line_touch *touch)
{
	const uint8_t *key[1 + TOUCH_CALLER_LIMIT];
	size_t length = 0;
	bool has_dwarf = false;
	for (; length <= touch->caller_count; length++) {
		const struct code_place *place =
			length ? &touch->callers[length - 1] : &touch->code;
		uint64_t bias = 0;
		struct binary *binary = binaries_peek_at(cache->binaries, place, &bias);
		key[length] = binary ? binary_constant_bytes(binary, place->ip - bias, 1) : NULL;
		if (!key[length])
			break;
		has_dwarf |= binary->is_x86_64 && binary_dwarf(binary);
	}
	if (!has_dwarf)
		return NULL;
	uint32_t number = dictionary_number(&cache->keys, key, length * sizeof(*key), NULL);
	if (number == cache->targets.count) {
		vector_push(&cache->targets, memory_zeroed(1, sizeof(struct target)));
		*cache->targets.items[number] = target_find(cache, touch);
	}
	return cache->targets.items[number]->type ? cache->targets.items[number] : NULL;
}
