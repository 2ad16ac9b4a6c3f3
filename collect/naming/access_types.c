#include "collect/naming/access_types.h"

#include "collect/naming/linkage.h"
#include "collect/naming/per_cpu.h"
#include "collect/naming/pointer_trace.h"

void access_types_free(struct access_types *cache)
{
	vector_for_each(target, &cache->targets) {
		free((*target)->path);
		free(*target);
	}
	traced_functions_free(&cache->functions);
	vector_free(&cache->targets);
	dictionary_free(&cache->keys);
}

/* Finds the instruction that has the byte at PLACE; false if its function cannot be decoded. */
static bool frame_find(struct access_types *cache, const struct code_place *place,
                       struct traced_frame *frame)
{
	uint64_t bias = 0;
	struct binary *binary = binaries_peek_at(cache->binaries, place, &bias);
	uint64_t address = place->ip - bias;
	frame->function = binary ? traced_function_at(&cache->functions, binary, address) : NULL;
	return frame->function && flow_graph_find(&frame->function->code, address, &frame->index);
}

/* Returns how many frames there are then. */
static size_t frames_add_callers(struct access_types *cache, const struct line_touch *touch,
                                 struct traced_frame *frames)
{
	size_t added = 0;
	for (; added < touch->caller_count; added++) {
		struct traced_frame *caller = &frames[added + 1];
		if (!frame_find(cache, &touch->callers[added], caller) ||
		    !link_call_enters(caller->function, caller->index, frames[added].function))
			break;
	}
	return 1 + added;
}

/* An access must start in a member, and one through a pointer to a scalar must be of all of it. */
static bool target_takes(const struct target *target, uint64_t size)
{
	static const struct type byte = {.name = "", .size = 1};
	if (!target->type->ranges.count && target->type->kind != TYPE_ARRAY)
		return target->outer || type_has_leaf(target->type, target->offset, size);
	return type_contains(target->type, target->offset, &byte);
}

/* A thread that sleeps in a call from pthread_mutex_lock waits on the mutex's first word. */
static bool touch_is_mutex_wait(const struct line_touch *touch, const struct traced_frame *frame)
{
	const struct flow_instruction *call = traced_instruction(frame->function, frame->index);
	if (call->flow != FLOW_CALL || touch->size != sizeof(uint32_t))
		return false;
	const struct symbol *symbol =
		symbols_find(&binary_symbols(frame->function->binary)->functions, call->address);
	return symbol && strstr(symbol->name, "pthread_mutex_lock");
}

/* A lock's type tells nothing of which lock it is. */
static struct target target_of(struct pointer pointer)
{
	struct target target = pointer_target(pointer);
	if (per_cpu_variable_name(pointer)) {
		if (target.type == pointer.type && !target.is_element)
			target.path = string_copy(per_cpu_variable_name(pointer));
		return target;
	}
	if (!target.type || !target.type->is_lock || target.outer || !pointer.variable ||
	    !type_same(pointer.type, target.type))
		return target;
	target.path = pointer.holder
	                      ? string_format("%s.%s", pointer.holder->name, pointer.variable)
	                      : symbol_readable_name(pointer.variable);
	return target;
}

static struct target target_find(struct access_types *cache, const struct line_touch *touch)
{
	struct traced_frame frames[1 + TOUCH_CALLER_LIMIT];
	if (!frame_find(cache, &touch->code, frames))
		return (struct target){0};
	const struct flow_instruction *access = traced_instruction(frames->function, frames->index);
	size_t count = frames_add_callers(cache, touch, frames);
	if (count > 1 && touch_is_mutex_wait(touch, frames))
		return target_of(trace_first_argument(frames + 1, count - 1));
	if (!access->has_one_access)
		return (struct target){0};
	struct target target = target_of(trace_memory_operand(frames, count));
	if (target.type && !target_takes(&target, access->memory.size))
		target.type = NULL;
	return target;
}

const struct target *access_types_find(struct access_types *cache, const struct line_touch *touch)
{
	const uint8_t *key[1 + TOUCH_CALLER_LIMIT];
	size_t length = 0;
	bool has_types = false;
	for (; length <= touch->caller_count; length++) {
		const struct code_place *place =
			length ? &touch->callers[length - 1] : &touch->code;
		uint64_t bias = 0;
		struct binary *binary = binaries_peek_at(cache->binaries, place, &bias);
		key[length] = binary ? binary_constant_bytes(binary, place->ip - bias, 1) : NULL;
		if (!key[length])
			break;
		has_types |=
			binary_decoder(binary) && (binary->kernel_files || binary_dwarf(binary));
	}
	if (!has_types)
		return NULL;
	uint32_t number = dictionary_number(&cache->keys, key, length * sizeof(*key), NULL);
	if (number == cache->targets.count) {
		vector_push(&cache->targets, memory_zeroed(1, sizeof(struct target)));
		*cache->targets.items[number] = target_find(cache, touch);
	}
	return cache->targets.items[number]->type ? cache->targets.items[number] : NULL;
}
