#include "collect/resolve/access_types.h"

#include "collect/resolve/pointer_trace.h"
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
	map_for_each(entry, &cache->targets) {
		free(((struct target *)entry->pointer)->path);
		free(entry->pointer);
	}
	map_free(&cache->functions);
	map_free(&cache->targets);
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
	struct scopes scopes;
	units_scopes(binary_units(code->binary), start, &scopes);
	if (!scopes.count)
		return function;
	function->code = x86_function_decode(code->bytes, code->size, start,
	                                     &(struct x86_constants){constants_read, code->binary});
	/* A part that the compiler split off as cold is not entered with the arguments. */
	Dwarf_Addr base = 0, entry = 0, end = 0;
	dwarf_ranges(scopes.entries, 0, &base, &entry, &end);
	variable_places_read(scopes.entries, entry, &function->places);
	return function;
}

/* The instruction of PLACE in its function; NULL if that cannot be decoded or has no DWARF. */
static const struct traced_function *function_find(struct access_types *cache,
                                                   const struct code_place *place, size_t *index)
{
	struct function_code code;
	if (!binaries_function_code(cache->binaries, place, &code) || !binary_units(code.binary))
		return NULL;
	struct map_entry *entry = map_entry(&cache->functions, (uintptr_t)code.bytes);
	if (!entry->pointer)
		entry->pointer = function_read(&code);
	const struct traced_function *function = entry->pointer;
	return function->code && x86_function_find(function->code, place->ip - code.bias, index)
	               ? function
	               : NULL;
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
	static const struct type byte = {.size = 1};
	if (!target->type->members.count && target->type->kind != TYPE_ARRAY)
		return target->outer || type_has_leaf(target->type, target->offset, size);
	return type_contains(target->type, target->offset, &byte);
}

static struct target target_find(struct access_types *cache, const struct code_place *place)
{
	size_t index = 0;
	const struct traced_function *function = function_find(cache, place, &index);
	if (!function || !instruction_has_one_access(&function->code->instructions.items[index]))
		return (struct target){0};
	struct target target = pointer_target(trace_memory_operand(function, index));
	if (target.type &&
	    !target_takes(&target, function->code->instructions.items[index].memory.size))
		target.type = NULL;
	return target;
}

const struct target *access_types_find(struct access_types *cache, const struct line_touch *touch)
{
	uint64_t bias = 0;
	struct binary *binary = binaries_peek_at(cache->binaries, &touch->code, &bias);
	const uint8_t *bytes =
		binary ? binary_constant_bytes(binary, touch->code.ip - bias, 1) : NULL;
	if (!bytes)
		return NULL;
	struct target *target = map_get_pointer(&cache->targets, (uintptr_t)bytes);
	if (!target) {
		target = memory_zeroed(1, sizeof(*target));
		*target = target_find(cache, &touch->code);
		map_entry(&cache->targets, (uintptr_t)bytes)->pointer = target;
	}
	return target->type ? target : NULL;
}
