#include "collect/naming/per_cpu.h"

#include "collect/naming/known_pointers.h"

static const struct type cpu_area = {.name = "", .size = 1, .alignment = 1};

bool per_cpu_offset_load(const struct traced_function *function,
                         const struct memory_operand *memory, struct pointer *value)
{
	if (!function->binary->kernel_files || memory->opaque ||
	    (memory->base != BASE_BINARY && memory->base != BASE_THREAD))
		return false;
	const struct symbol *symbol = symbols_find(&binary_symbols(function->binary)->variables,
	                                           (uint64_t)memory->displacement);
	*value = pointer_to(&cpu_area, 0);
	return symbol &&
	       (!strcmp(symbol->name, "__per_cpu_offset") || !strcmp(symbol->name, "this_cpu_off"));
}

struct pointer per_cpu_add(struct pointer a, struct pointer b)
{
	if (b.type == &cpu_area && a.type != &cpu_area)
		return per_cpu_add(b, a);
	if (a.type == &cpu_area && b.type && b.type != &cpu_area) {
		a.type = NULL;
		b.holder = b.holder ?: &cpu_area;
	}
	return pointer_add(a, b);
}

struct pointer pointer_to_per_cpu(const struct traced_function *function, uint64_t address)
{
	struct pointer pointer = pointer_to_global(function, address);
	pointer.holder = pointer.type ? &cpu_area : NULL;
	return pointer;
}

const char *per_cpu_variable_name(struct pointer pointer)
{
	return pointer.holder == &cpu_area ? pointer.variable : NULL;
}

struct pointer per_cpu_resolve(const struct traced_function *function, struct pointer pointer)
{
	if (pointer.type != &cpu_area)
		return pointer;
	/* With a number of any value in the sum, the constant is just a member's offset. */
	if (pointer.stride == 1 || pointer.offset < PAGE_BYTES)
		return POINTER_UNKNOWN;
	struct pointer variable = pointer_to_per_cpu(function, (uint64_t)pointer.offset);
	pointer.type = NULL;
	pointer.offset = 0;
	return variable.type ? pointer_add(variable, pointer) : POINTER_UNKNOWN;
}
