#include "collect/naming/known_pointers.h"

#include "collect/binary/units.h"
#include "collect/naming/linkage.h"
#include "collect/naming/per_cpu.h"

static const struct type *place_type(const struct traced_function *function,
                                     const struct variable_place *place)
{
	return function->declarations->variable_type(function->binary, place->variable);
}

static bool place_holds_at(const struct variable_place *place, uint64_t address)
{
	return address >= place->start && address < place->end;
}

static void testimony_add(struct testimony *testimony, struct pointer pointer)
{
	if (pointer.type && !pointer_widest(testimony->pointer, pointer, &testimony->pointer))
		testimony->contradictory = true;
}

struct pointer pointer_to_local(const struct traced_function *function, uint64_t address,
                                struct storage memory)
{
	/* Variables are described by BASE_FRAME or by either pointer: find each distance once. */
	struct storage origins[BASE_FRAME + 1] = {[BASE_FRAME] = {true, BASE_FRAME, 0}};
	uint8_t frame_pointer = function->architecture->frame_pointer.dwarf;
	origins[function->architecture->stack_pointer.dwarf] =
		storage_at_stack_top(function, address);
	origins[frame_pointer] = storage_in_memory(function, address, frame_pointer, 0);
	struct testimony testimony = {0};
	vector_for_each(place, &function->places) {
		const struct storage *origin = &origins[place->storage.base];
		if (!place->storage.in_memory || !origin->in_memory ||
		    origin->base != memory.base || !place_holds_at(place, address))
			continue;
		uint64_t into = (uint64_t)memory.offset - (uint64_t)origin->offset -
		                (uint64_t)place->storage.offset;
		const struct type *type = into < place->size ? place_type(function, place) : NULL;
		if (type && place->piece + into < type->size)
			testimony_add(&testimony, pointer_to(type, (int64_t)(place->piece + into)));
	}
	return pointer_to(testimony.contradictory ? NULL : testimony.pointer.type,
	                  testimony.pointer.offset);
}

/* A variable is in the register, or in memory that the register points to. */
static struct pointer register_by_place(const struct traced_function *function,
                                        const struct variable_place *place)
{
	const struct type *type = place_type(function, place);
	int64_t back = (int64_t) - (uint64_t)place->storage.offset;
	if (!type || (place->storage.in_memory && (back || place->size != SIZE_UNBOUNDED)))
		return POINTER_UNKNOWN;
	if (place->storage.in_memory)
		return pointer_to(type, 0);
	return pointer_add(pointer_to(type_pointee_at(type, place->piece), 0),
	                   pointer_constant(back));
}

void testimony_hear(struct testimony *testimony, const struct traced_function *function,
                    uint64_t address, struct storage storage)
{
	if (storage.in_memory) {
		testimony_add(testimony,
		              pointer_load(pointer_to_local(function, address, storage)));
		return;
	}
	vector_for_each(place, &function->places) {
		if (place->storage.base != storage.base || !place_holds_at(place, address))
			continue;
		/* A variable described as the register plus 64 may point to the next object. */
		struct pointer pointer = register_by_place(function, place);
		if (pointer.type && (uint64_t)pointer.offset < pointer.type->size)
			testimony_add(testimony, pointer);
	}
}

struct pointer pointer_to_global(const struct traced_function *function, uint64_t address)
{
	struct binary *binary = function->binary;
	const struct symbol *symbol = symbols_find(&binary_symbols(binary)->variables, address);
	if (!symbol)
		return POINTER_UNKNOWN;
	struct pointer pointer = pointer_to(function->declarations->global_type(binary, symbol),
	                                    (int64_t)(address - symbol->address));
	pointer.variable = pointer.type ? symbol->name : NULL;
	return pointer;
}

struct pointer pointer_in_global(const struct traced_function *function, uint64_t address)
{
	uint64_t global = link_slot_target(function->binary, address).address;
	return global ? pointer_to_global(function, global)
	              : pointer_load(pointer_to_global(function, address));
}

/* The program's own thread-local variables end where the thread pointer starts. */
struct pointer pointer_to_thread_local(const struct traced_function *function, int64_t offset)
{
	if (function->binary->kernel_files)
		return pointer_to_per_cpu(function, (uint64_t)offset);
	vector_for_each(segment, &function->binary->segments) {
		uint64_t alignment = MAXIMUM(segment->p_align, 1);
		uint64_t size = (segment->p_memsz + alignment - 1) / alignment * alignment;
		if (segment->p_type == PT_TLS && offset < 0 && -(uint64_t)offset <= size)
			return pointer_to_global(function, THREAD_LOCALS + size + (uint64_t)offset);
	}
	return POINTER_UNKNOWN;
}

struct pointer pointer_returned(const struct traced_function *function, uint64_t address)
{
	const struct type *result = function->declarations->result_type(function->binary, address);
	/* A struct, however small, may be returned through memory. */
	return pointer_to(
		result && result->kind == TYPE_POINTER ? type_pointee_at(result, 0) : NULL, 0);
}
