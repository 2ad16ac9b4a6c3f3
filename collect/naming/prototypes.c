/* What BTF declares: functions' prototypes, and the types of per-CPU variables. */
#include "collect/naming/btf/type_reader.h"
#include "collect/naming/declarations.h"

enum {
	REGISTER_BYTES = 8
};

static const struct btf_type *prototype_at(struct binary *binary, uint64_t address,
                                           struct btf_unit **unit)
{
	const struct symbol *symbol = symbols_find(&binary_symbols(binary)->functions, address);
	const struct btf_type *function =
		symbol && symbol->address == address
			? btf_declaration_of(binary, symbol, BTF_KIND_FUNC, unit)
			: NULL;
	const struct btf_type *prototype =
		function ? btf__type_by_id((*unit)->btf, function->type) : NULL;
	return prototype && btf_is_func_proto(prototype) ? prototype : NULL;
}

static void places_read(struct binary *binary, uint64_t address, variable_places *places)
{
	const struct architecture *architecture = binary_architecture(binary);
	struct btf_unit *unit = NULL;
	const struct btf_type *prototype = prototype_at(binary, address, &unit);
	const struct type *result = prototype ? btf_type_read(unit, prototype->type) : NULL;
	/* A large result is returned through a hidden first argument. */
	if (!prototype || (result && result->size > 2 * (uint64_t)REGISTER_BYTES))
		return;
	for (size_t i = 0; i < MINIMUM(btf_vlen(prototype), architecture->argument_register_count);
	     i++) {
		const struct type *type = btf_type_read(unit, btf_params(prototype)[i].type);
		if (!type || !type->size || type->size > REGISTER_BYTES)
			return;
		vector_push(places, {.start = address,
		                     .end = address + 1,
		                     .storage.base = architecture->argument_registers[i],
		                     .size = SIZE_UNBOUNDED,
		                     .variable = (void *)type});
	}
}

static const struct type *variable_type_read(struct binary *binary __attribute__((unused)),
                                             void *variable)
{
	return variable;
}

static const struct type *global_type_read(struct binary *binary, const struct symbol *symbol)
{
	struct btf_unit *unit = NULL;
	const struct btf_type *variable = btf_declaration_of(binary, symbol, BTF_KIND_VAR, &unit);
	const struct type *type = variable ? btf_type_read(unit, variable->type) : NULL;
	return type && type->size <= symbol->size ? type : NULL;
}

static const struct type *result_type_read(struct binary *binary, uint64_t address)
{
	struct btf_unit *unit = NULL;
	const struct btf_type *prototype = prototype_at(binary, address, &unit);
	return prototype ? btf_type_read(unit, prototype->type) : NULL;
}

static const struct declarations btf_declarations = {places_read, variable_type_read,
                                                     global_type_read, result_type_read};

const struct declarations *binary_declarations(struct binary *binary)
{
	return binary->kernel_files && !binary_dwarf(binary) ? &btf_declarations
	                                                     : &dwarf_declarations;
}
