#include "collect/naming/traced_function.h"

#include "collect/binary/binaries.h"
#include "collect/binary/units.h"

static const uint8_t *constants_read(const void *binary, uint64_t address, size_t size)
{
	return binary_constant_bytes(binary, address, size);
}

static void function_read_places(struct traced_function *function, uint64_t start)
{
	struct scopes scopes;
	units_scopes(binary_units(function->binary), start, &scopes);
	if (!scopes.count)
		return;
	/* A part that the compiler split off as cold is not entered with the arguments. */
	Dwarf_Addr base = 0, entry = 0, end = 0;
	dwarf_ranges(scopes.entries, 0, &base, &entry, &end);
	variable_places_read(scopes.entries, entry, &function->places);
}

const struct traced_function *traced_function_at(struct map *known, struct binary *binary,
                                                 uint64_t address)
{
	uint64_t start = 0, size = 0;
	if (!binary->is_x86_64 || !binary_function_range(binary, address, &start, &size))
		return NULL;
	const uint8_t *bytes = binary_constant_bytes(binary, start, size);
	if (!bytes)
		return NULL;
	struct traced_function *function = map_get_pointer(known, (uintptr_t)bytes);
	if (!function) {
		function = memory_zeroed(1, sizeof(*function));
		map_entry(known, (uintptr_t)bytes)->pointer = function;
		function->binary = binary;
		function->known = known;
		function->code = x86_function_decode(
			bytes, size, start, &(struct x86_constants){constants_read, binary});
		function_read_places(function, start);
	}
	return function->code ? function : NULL;
}

void traced_functions_free(struct map *known)
{
	map_for_each(entry, known) {
		struct traced_function *function = entry->pointer;
		x86_function_free_at_exit(&function->code);
		vector_free(&function->places);
		free(function);
	}
	map_free(known);
}
